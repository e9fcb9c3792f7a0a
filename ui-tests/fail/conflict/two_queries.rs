use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn chase(hunters: Query<&mut Pos>, prey: Query<&Pos>) {}

fn main() {}
