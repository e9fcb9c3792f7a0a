use ecs::prelude::*;

#[derive(Component)]
#[relation]
#[index(sorted)]
struct Targets(Entity);

fn main() {}
