use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos, spatial, cell = "1")]
struct Broken;

fn main() {}
