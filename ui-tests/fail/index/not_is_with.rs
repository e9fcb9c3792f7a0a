use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;
#[derive(Component)]
struct Dead;

#[index(key = Pos, with = Alive, not = (Dead, Alive))]
struct Broken;

fn main() {}
