//! The game itself. Each module brings its own components, indexes and schedule, and one
//! [`tick`](World::tick) is one step.

pub mod combat;
pub mod economy;
pub mod map;
pub mod movement;
mod opening;
pub mod prefabs;
pub mod status;
pub mod units;

use crate::Result;
use ecs::Tick;
use ecs::prelude::*;
use map::{Footprint, Kind, Pos, Team};
use prefabs::Prefabs;

/// The pace of the game, whatever that of the screen.
pub const STEPS_PER_SECOND: f32 = 30.0;

/// A world with the rules, and nobody in it.
pub fn empty_world() -> Result<World> {
    let mut world = World::new();
    world.register_bundle::<(Pos, Team, Kind, Footprint, units::Health)>();
    world.init_resource::<Tick>();
    status::add_to(&mut world);
    economy::add_to(&mut world);
    combat::add_to(&mut world);
    movement::add_to(&mut world);
    world.add_systems((
        status::Recovery,
        economy::Economy,
        combat::Combat,
        movement::Movement,
        Tick::advance,
    ));

    let prefabs = Prefabs::load(&mut world)?;
    world.insert_resource(prefabs);
    Ok(world)
}

/// Two colonies of 10,000 units. The same seed gives the same game.
pub fn new_game(seed: u64) -> Result<World> {
    let mut world = empty_world()?;
    let prefabs = world.resource::<Prefabs>().ok_or("the prefabs are missing")?.clone();
    opening::settle(&mut world, &prefabs, &mut fastrand::Rng::with_seed(seed));
    Ok(world)
}
