use ecs::prelude::*;

#[derive(Component)]
#[component(was = u8)]
struct Health(u32);

fn main() {}
