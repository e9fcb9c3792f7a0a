use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn walk(pos: Res<Pos>) {}

fn main() {}
