use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Param)]
struct Broken<'w> {
    pos: &'w Pos,
}

fn main() {}
