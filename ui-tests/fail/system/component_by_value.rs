use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn walk(pos: Pos) {}

fn main() {}
