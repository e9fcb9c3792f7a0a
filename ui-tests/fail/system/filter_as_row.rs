use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;

#[system]
fn walk(movers: Query<(&mut Pos, With<Alive>)>) {}

fn main() {}
