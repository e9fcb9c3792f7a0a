use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[derive(Component)]
struct Pos([f32; 2]);

#[index(key = Pos, spatial, sum = Gold)]
struct Near;

fn main() {}
