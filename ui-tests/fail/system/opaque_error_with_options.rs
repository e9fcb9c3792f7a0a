use ecs::prelude::*;

#[system(not = Global)]
fn walk(_: Entity) -> Result<(), impl std::fmt::Display> {
    Err("stuck")
}

fn main() {}
