use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

#[system]
fn walk(tiles: Rekey<Tiles>, places: Query<&Pos>) {}

fn main() {}
