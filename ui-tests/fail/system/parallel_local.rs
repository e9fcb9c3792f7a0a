use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system(parallel)]
fn walk(pos: &mut Pos, steps: Local<u32>) {}

fn main() {}
