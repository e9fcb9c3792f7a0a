use ecs::prelude::*;

#[derive(Component)]
#[component(clone)]
struct Broken(u8);

fn main() {}
