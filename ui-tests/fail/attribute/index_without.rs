use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Dead;

#[index(key = Pos, without = Dead)]
struct Broken;

fn main() {}
