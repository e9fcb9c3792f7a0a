use ecs::prelude::*;

fn orphan(world: &mut World, child: Entity) {
    let _ = world.remove::<Parent>(child);
}

fn main() {}
