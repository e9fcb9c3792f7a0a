use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;

#[index(key = (Pos, Alive))]
struct Broken;

fn main() {}
