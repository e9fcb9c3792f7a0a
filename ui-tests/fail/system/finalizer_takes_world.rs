use ecs::prelude::*;

#[finalizer]
fn bury(world: &mut World) {}

fn main() {}
