use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = Pos, not = u32)]
struct Broken;

fn main() {}
