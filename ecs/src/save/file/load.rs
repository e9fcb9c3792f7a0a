//! Loading.

use super::contents::Contents;
use super::format::Format;
use super::reading::Reading;
use super::scene_layout::ListedEntity;
use crate::save::{Coverage, SaveError};
use crate::world::World;
use serde::Deserializer;
use std::io::Read;

impl World {
    /// Replaces the world's state with a saved one: its handles, hierarchy, future ids and values.
    /// Indexes answer for the loaded state, and to change filters everything is new. The reader
    /// needs no buffer, and is read to its end.
    ///
    /// Types are matched by name, and must be [registered](Self::register), in use or
    /// [ignored](Self::ignore_saved). Transient resources stay.
    ///
    /// # Errors
    /// If the file is bad, or the world holds what [`save_as`](Self::save_as) would lose. The world
    /// is then as it was.
    #[track_caller]
    pub fn load_as(&mut self, format: Format, mut reader: impl Read) -> Result<(), SaveError> {
        self.load_with(|reading| format.read(reading, &mut reader))
    }

    /// [`load_as`](Self::load_as) for what [`save`](Self::save) wrote, in any serde format.
    ///
    /// # Errors
    /// Also if it cannot be sure that the deserializer gives the values that were saved.
    #[track_caller]
    pub fn load<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), SaveError> {
        self.load_with(|reading| {
            Contents::read(reading, deserializer).map_err(|error| reading.explain(error))
        })
    }

    pub(crate) fn read_scene(
        &self,
        format: Format,
        from: &mut dyn Read,
    ) -> Result<Vec<ListedEntity>, SaveError> {
        let reading = Reading::new(self)?;
        format.read(&reading, from)?.into_scene(&reading)
    }

    #[track_caller]
    fn load_with(
        &mut self,
        read: impl FnOnce(&Reading<'_>) -> Result<Contents, SaveError>,
    ) -> Result<(), SaveError> {
        self.exclusive();
        self.check_coverage(Coverage::FILE)?;
        let reading = Reading::new(self)?;
        let state = read(&reading)?.into_listing(&reading)?.into_state()?;
        drop(reading);
        self.rewind(state, Coverage::FILE, None);
        Ok(())
    }
}
