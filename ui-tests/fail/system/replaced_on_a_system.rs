use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system(replaced)]
fn place(_: &mut Pos) {}

fn main() {}
