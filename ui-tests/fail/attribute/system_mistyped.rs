use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system(paralel)]
fn walk(_: &mut Pos) {}

fn main() {}
