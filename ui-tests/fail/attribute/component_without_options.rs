use ecs::prelude::*;

#[derive(Component)]
#[component]
struct Broken;

fn main() {}
