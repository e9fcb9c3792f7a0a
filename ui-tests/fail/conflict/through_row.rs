use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Row)]
struct Mover<'a>(&'a mut Pos);

#[system]
fn chase(hunters: Query<Mover>, prey: Query<&Pos>) {}

fn main() {}
