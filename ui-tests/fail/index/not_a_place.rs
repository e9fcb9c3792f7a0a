use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[derive(Component)]
struct Team(u8);

#[index(key = (Pos, Team), spatial)]
struct Broken;

fn main() {}
