use ecs::prelude::*;

fn adopt(world: &World) {
    world.query::<&mut Parent>();
}

fn main() {}
