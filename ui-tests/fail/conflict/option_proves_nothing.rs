use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;

#[system]
fn chase(a: Query<&mut Pos, Without<Alive>>, b: Query<(&mut Pos, Option<&Alive>)>) {}

fn main() {}
