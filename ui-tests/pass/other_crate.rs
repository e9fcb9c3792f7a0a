//! Another crate's systems, whose options name types that are private to it.

use ecs::prelude::*;

fn main() {
    let mut world = World::new();
    world.add_systems(plugin::burn);
    world.add_finalizer(plugin::go_out);
    let fire = plugin::light(&mut world);
    world.spawn(plugin::Heat(0));
    world.tick().unwrap();
    assert_eq!(world.query::<&plugin::Heat>().iter().map(|heat| heat.0).sum::<u32>(), 1);
    world.despawn(fire).unwrap();
    assert!(world.tick().unwrap_err().to_string().contains("went out at 1"));
}
