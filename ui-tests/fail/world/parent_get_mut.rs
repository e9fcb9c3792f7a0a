use ecs::prelude::*;

fn adopt(world: &World, child: Entity) {
    let _ = world.get_mut::<Parent>(child);
}

fn main() {}
