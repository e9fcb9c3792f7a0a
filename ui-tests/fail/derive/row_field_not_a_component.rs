use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Row)]
struct Broken<'a> {
    pos: &'a Pos,
    speed: &'a f32,
}

fn main() {}
