use ecs::prelude::*;

#[derive(Component, Resource)]
struct Broken(u8);

fn main() {}
