use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos, cell = 1.0)]
struct Broken;

fn main() {}
