//! Saved games.

use crate::Result;
use crate::rules::economy::Stock;
use crate::rules::empty_world;
use ecs::Tick;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// Where a platform keeps the saved game.
pub trait SaveSlot {
    /// Replaces it, or fails and leaves it as it was.
    fn write(&self, file: &[u8]) -> Result;
    /// What was written last.
    fn read(&self) -> Result<Vec<u8>>;
}

/// Writes a game to a slot.
pub fn save(world: &World, slot: &dyn SaveSlot) -> Result {
    let mut file = Vec::new();
    world.save_as(Format::Binary, &mut file)?;
    slot.write(&file)
}

/// Puts a slot's game in a world, which keeps its systems and transient resources. A file that holds no game
/// changes nothing.
pub fn load(world: &mut World, slot: &dyn SaveSlot) -> Result {
    let (file, mut trial) = (slot.read()?, empty_world()?);
    read(&mut trial, &file)?;
    if trial.resource::<Tick>().is_none() || trial.resource::<Stock>().is_none() {
        return Err("the saved world is no game of colony".into());
    }
    read(world, &file)
}

/// What an older file has in place of `Tick`.
#[derive(Resource, Serialize, Deserialize)]
#[resource(save)]
struct Clock(u32);

fn read(world: &mut World, file: &[u8]) -> Result {
    world.load_as(Format::Binary, file)?;
    if let Some(Clock(step)) = world.remove_resource() {
        world.insert_resource(Tick(step.into()));
    }
    Ok(())
}
