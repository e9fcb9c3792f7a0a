use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

#[system(order = Tiles)]
fn walk(pos: &mut Pos) {}

fn main() {}
