use ecs::prelude::*;

#[derive(Component)]
#[relation]
#[index(sorted)]
struct Targets(Entity);

#[derive(Component)]
#[index(sorted)]
#[relation]
struct Follows(Entity);

fn main() {}
