use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;

#[system(with = Alive)]
fn count(pos: &Pos) -> i32 {
    pos.0
}

fn main() {}
