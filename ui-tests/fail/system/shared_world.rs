use ecs::prelude::*;

#[system]
fn count(world: &World) {}

fn main() {}
