use ecs::prelude::*;

struct Forged;

impl Param for Forged {
    type Item<'a> = Self;
    type Row = ();
    const ACCESS: ecs::__private::Access = ecs::__private::Access::NONE;

    unsafe fn fetch<'a>(_: &mut ecs::__private::Source<'a>) -> Self::Item<'a> {
        Self
    }
}

fn main() {}
