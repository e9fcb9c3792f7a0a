use ecs::prelude::*;

fn read(world: &mut World, root: Entity) -> usize {
    let scope = world.scope(root).unwrap();
    world.despawn(root).unwrap();
    scope.query::<Entity>().len()
}

fn main() {}
