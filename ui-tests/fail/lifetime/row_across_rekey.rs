use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[index(key = Pos)]
struct Tiles;

fn shift(mut tiles: Rekey<Tiles, &Pos>) {
    for pos in tiles.find(Pos(1)) {
        let _ = tiles.set(Entity::from_bits(1).unwrap(), Pos(pos.0 + 1));
    }
}

fn main() {}
