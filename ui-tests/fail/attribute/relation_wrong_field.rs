use ecs::prelude::*;

#[derive(Component)]
#[relation]
struct Targets(Box<[Entity]>);

fn main() {}
