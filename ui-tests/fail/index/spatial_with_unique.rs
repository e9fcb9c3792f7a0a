use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos, unique, spatial)]
struct Broken;

fn main() {}
