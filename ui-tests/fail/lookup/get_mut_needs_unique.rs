use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

fn find(mut tiles: Lookup<Tiles>) {
    tiles.get_mut(Pos(1));
}

fn main() {}
