use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);
#[index(key = Pos)]
struct Tiles;

fn find(tiles: Lookup<Tiles>) {
    tiles.find(Health(1));
}

fn main() {}
