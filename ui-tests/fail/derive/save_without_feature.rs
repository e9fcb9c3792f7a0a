use ecs::prelude::*;

#[derive(Component)]
#[component(save)]
struct Broken(u8);

fn main() {}
