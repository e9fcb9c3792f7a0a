use ecs::prelude::*;

#[derive(Component)]
struct Alive;

#[index(unique, with = Alive)]
struct Broken;

fn main() {}
