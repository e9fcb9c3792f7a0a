use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Bundle)]
struct Broken {
    pos: Pos,
    speed: f32,
}

fn main() {}
