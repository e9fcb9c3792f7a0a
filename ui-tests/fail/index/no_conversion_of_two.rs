use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[derive(Component)]
struct Team(u8);

#[derive(Key)]
struct Zone(u8);

#[index(key = (Pos, Team) as Zone)]
struct Broken;

fn main() {}
