use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn bury(pos: &Pos, cause: Cause) {}

fn main() {}
