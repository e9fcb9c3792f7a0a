use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Row)]
struct Broken {
    pos: &'static Pos,
}

fn main() {}
