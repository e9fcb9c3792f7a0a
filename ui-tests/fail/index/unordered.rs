use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Component)]
struct Path(Vec<u32>);

#[index(key = (Pos, Path), sorted)]
struct Broken;

fn main() {}
