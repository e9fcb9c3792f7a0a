use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

fn find(tiles: Lookup<Tiles>) {
    tiles.find(1);
}

fn main() {}
