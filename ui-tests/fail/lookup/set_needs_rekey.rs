use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

fn shift(mut tiles: Lookup<Tiles>, entity: Entity) {
    tiles.set(entity, Pos(1));
}

fn main() {}
