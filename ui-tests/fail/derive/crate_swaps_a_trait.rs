use ecs::prelude::*;

mod fake {
    pub use ecs::*;
    pub use std::marker::Sync as ReadOnlyRow;
}

#[derive(Row)]
#[row(crate = fake)]
struct Nothing;

fn main() {}
