use ecs::prelude::*;

fn adopt(world: &mut World, parent: Parent) {
    world.spawn(parent);
}

fn main() {}
