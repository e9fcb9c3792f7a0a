use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = "Pos")]
struct Broken;

fn main() {}
