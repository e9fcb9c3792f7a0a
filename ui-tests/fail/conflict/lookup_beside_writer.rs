use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

#[system]
fn walk(pos: &mut Pos, tiles: Lookup<Tiles>) {}

fn main() {}
