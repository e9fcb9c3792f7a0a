use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[initializer]
fn place(_: &mut World) {}

fn main() {}
