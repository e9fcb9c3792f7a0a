use ecs::prelude::*;

#[derive(Component)]
#[relation]
struct Targets<T>(#[target] Entity, T);

fn main() {}
