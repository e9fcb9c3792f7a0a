use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[derive(Component)]
struct Tags(Vec<u8>);

#[index(key = (each(Tags), Pos), spatial)]
struct Broken;

fn main() {}
