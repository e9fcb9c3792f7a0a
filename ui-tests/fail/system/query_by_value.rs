use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn walk(movers: Query<Pos>) {}

fn main() {}
