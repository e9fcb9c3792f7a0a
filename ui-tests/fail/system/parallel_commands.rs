use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system(parallel)]
fn walk(pos: &mut Pos, commands: Commands) {}

fn main() {}
