use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[finalizer]
fn bury(pos: &mut Pos) {}

fn main() {}
