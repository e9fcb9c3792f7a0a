use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system(parallel)]
fn walk(movers: Query<&mut Pos>) {}

fn main() {}
