use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn walk(movers: Query<(&mut Pos, Option<&Pos>)>) {}

fn main() {}
