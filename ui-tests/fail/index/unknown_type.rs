use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = (Pos, Missing))]
struct Broken;

fn main() {}
