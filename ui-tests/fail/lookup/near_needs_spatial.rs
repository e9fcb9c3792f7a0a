use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos)]
struct Tiles;

fn main() {
    let world = World::new();
    world.lookup::<Tiles, Entity>().near([0.0, 0.0], 1.0);
}
