use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = Pos, sorted = true)]
struct Broken;

fn main() {}
