use ecs::prelude::*;
use ecs::__private::{Access, Columns};

struct Forged;

impl Row for Forged {
    type Item<'a> = ();
    type ReadOnly = ();
    type Cursor = ();
    const ACCESS: Access = Access::NONE;
    const TERMS: usize = 0;

    fn plan(_: &mut ecs::PlanBuilder<'_>) {}
    unsafe fn is_in(_: &mut Columns<'_>) -> bool {
        true
    }
    unsafe fn enter(_: &mut Columns<'_>) {}
    unsafe fn item<'a>(_: (), _: usize) -> Self::Item<'a> {}
}

fn main() {}
