use ecs::prelude::*;

#[derive(Component)]
struct Broken(#[component(transient)] u8);

fn main() {}
