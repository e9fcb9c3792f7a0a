//! Loading.

use super::contents::Contents;
use super::format::Format;
use super::reading::{FileKind, Reading};
use crate::save::{Coverage, SaveError};
use crate::world::World;
use serde::Deserializer;
use std::io::Read;

impl World {
    /// Replaces the world's state with a saved one: its handles, hierarchy, future ids and values.
    /// Indexes answer for the loaded state, and to change filters everything is new. The reader
    /// needs no buffer, and is read to its end.
    ///
    /// Types are matched by name. A generic or dynamic one must be [registered](Self::register) or in
    /// use, and one that is gone must be [ignored](Self::ignore_saved). Transient resources stay.
    /// [`save_as`](Self::save_as) has an example.
    ///
    /// # Errors
    /// If the file is bad, or the world holds what [`save_as`](Self::save_as) would lose. The world
    /// is then as it was.
    #[track_caller]
    pub fn load_as(&mut self, format: Format, mut reader: impl Read) -> Result<(), SaveError> {
        let mut file = format.open(&mut reader)?;
        self.load_with(|reading| file.parse(reading))
    }

    /// [`load_as`](Self::load_as) for what [`save`](Self::save) wrote, in any serde format.
    ///
    /// # Errors
    /// Also if it cannot be sure that the deserializer gives the values that were saved.
    #[track_caller]
    pub fn load<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), SaveError> {
        self.load_with(|reading| Contents::read(reading, deserializer))
    }

    #[track_caller]
    fn load_with(
        &mut self,
        read: impl FnOnce(Reading<'_>) -> Result<Contents, SaveError>,
    ) -> Result<(), SaveError> {
        self.exclusive();
        self.check_coverage(Coverage::FILE)?;
        let state = read(Reading::new(self, FileKind::World)?)?.into_listing(self)?.into_state()?;
        self.rewind(state.into(), Coverage::FILE, None);
        Ok(())
    }
}
