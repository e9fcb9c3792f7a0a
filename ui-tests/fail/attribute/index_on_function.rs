use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = Pos)]
fn broken() {}

fn main() {}
