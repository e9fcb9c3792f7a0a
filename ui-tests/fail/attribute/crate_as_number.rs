use ecs::prelude::*;

#[derive(Component)]
#[component(crate = 1)]
struct Broken;

fn main() {}
