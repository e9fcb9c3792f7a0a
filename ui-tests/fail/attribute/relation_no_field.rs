use ecs::prelude::*;

#[derive(Component)]
#[relation]
struct Targets;

fn main() {}
