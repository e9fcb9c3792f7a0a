use ecs::prelude::*;

#[derive(Component)]
#[component(thread = "")]
struct Broken;

fn main() {}
