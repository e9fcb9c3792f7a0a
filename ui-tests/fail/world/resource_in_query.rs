use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

fn read(world: &World) {
    world.query::<&Time>();
}

fn main() {}
