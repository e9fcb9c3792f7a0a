use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

fn find(tiles: Lookup<Tiles>) {
    let _ = tiles.get_many([Pos(1)]);
}

fn main() {}
