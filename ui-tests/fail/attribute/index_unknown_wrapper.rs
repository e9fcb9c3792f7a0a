use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = asc(Pos), sorted)]
struct Broken;

fn main() {}
