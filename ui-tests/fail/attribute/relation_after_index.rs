use ecs::prelude::*;

#[derive(Component)]
#[index(sorted)]
#[relation]
struct Follows(Entity);

fn main() {}
