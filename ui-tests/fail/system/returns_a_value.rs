use ecs::prelude::*;

#[system]
fn count() -> u32 {
    1
}

fn main() {}
