//! The suite has every feature on. This has the defaults, under which the derives write less.

use ecs::prelude::*;

#[derive(Component)]
struct Target(Entity);

#[derive(MapEntities)]
struct Order {
    target: Target,
}

fn main() {
    let mut world = World::new();
    let (old, new) = (world.spawn(()), world.spawn(()));
    let mut order = Order { target: Target(old) };
    order.map_entities(&mut |_| new);
    assert_eq!(order.target.0, new);
}
