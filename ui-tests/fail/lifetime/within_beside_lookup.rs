use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);
#[index(key = Pos)]
struct Tiles;

fn heal(mut tiles: Lookup<Tiles, &mut Health>, root: Entity) {
    let mut room = tiles.within(root);
    drop((tiles.row_mut(root), room.row_mut(root)));
}

fn main() {}
