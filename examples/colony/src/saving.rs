//! Saved games.

use crate::Result;
use crate::rules::economy::Stock;
use crate::rules::empty_world;
use ecs::Tick;
use ecs::prelude::*;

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
    trial.load_as(Format::Binary, &file[..])?;
    if trial.resource::<Tick>().is_none() || trial.resource::<Stock>().is_none() {
        return Err("the saved world is no game of colony".into());
    }
    Ok(world.load_as(Format::Binary, &file[..])?)
}
