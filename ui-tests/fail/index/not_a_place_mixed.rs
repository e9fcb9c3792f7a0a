use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f64);

#[index(key = Pos, spatial)]
struct Broken;

fn main() {
    let world = World::new();
    world.lookup::<Broken, Entity>().near([0.0, 0.0], 1.0);
}
