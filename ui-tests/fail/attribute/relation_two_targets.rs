use ecs::prelude::*;

#[derive(Component)]
#[relation]
struct Between(#[target] Entity, #[target] Entity);

fn main() {}
