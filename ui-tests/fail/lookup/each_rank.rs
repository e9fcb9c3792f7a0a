use ecs::prelude::*;

#[derive(Component)]
struct Tags(Vec<u8>);

#[index(key = each(Tags), sorted)]
struct Tagged;

fn main() {
    let world = World::new();
    world.lookup::<Tagged, Entity>().rank(world.resource_entity());
}
