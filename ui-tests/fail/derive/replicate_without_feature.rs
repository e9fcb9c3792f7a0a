use ecs::prelude::*;

#[derive(Component)]
#[component(replicate)]
struct Broken(u8);

fn main() {}
