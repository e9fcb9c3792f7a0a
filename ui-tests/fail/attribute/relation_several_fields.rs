use ecs::prelude::*;

#[derive(Component)]
#[relation]
struct CarriedBy {
    owner: Entity,
    slot: u8,
}

fn main() {}
