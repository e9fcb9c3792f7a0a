use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos, spatial, sorted)]
struct Broken;

fn main() {}
