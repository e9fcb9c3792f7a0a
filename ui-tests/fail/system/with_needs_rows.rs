use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;

#[system(with = Alive)]
fn walk(movers: Query<&mut Pos>) {}

fn main() {}
