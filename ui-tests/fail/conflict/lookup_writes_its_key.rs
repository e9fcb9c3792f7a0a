use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

#[system]
fn walk(tiles: Lookup<Tiles, &mut Pos>) {}

fn main() {}
