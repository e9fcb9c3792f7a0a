use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

type Forever = &'static Pos;

#[derive(Row)]
struct Leak(Forever);

fn main() {}
