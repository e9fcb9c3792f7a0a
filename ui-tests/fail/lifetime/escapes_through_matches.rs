use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);
#[index(key = Pos)]
struct Tiles;

fn all(world: &World) -> Vec<&mut Health> {
    let mut tiles = world.lookup::<Tiles, &mut Health>();
    tiles.find_mut(Pos(1)).collect()
}

fn main() {}
