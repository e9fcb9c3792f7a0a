use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn walk(from: &Pos, to: &mut Pos) {}

fn main() {}
