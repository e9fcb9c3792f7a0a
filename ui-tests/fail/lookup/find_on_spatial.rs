use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos, spatial)]
struct Near;

fn main() {
    let world = World::new();
    world.lookup::<Near, Entity>().find(Pos(0.0, 0.0));
}
