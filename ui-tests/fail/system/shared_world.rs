use ecs::prelude::*;

#[system]
fn count(world: &World, commands: Commands) {}

fn main() {}
