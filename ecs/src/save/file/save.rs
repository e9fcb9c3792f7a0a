//! Saving a world.

use super::checks::Checks;
use super::document::{Node, Stored};
use super::format::Format;
use super::names::Heading;
use super::summary::{Summary, is_plain};
use crate::component::ComponentIdx;
use crate::save::SaveError;
use crate::world::World;
use serde::ser::{Error, Serialize, Serializer};
use std::cell::Cell;
use std::io::Write;

impl World {
    /// Writes the entities, the hierarchy, and the components and resources marked `save`. The same
    /// world gives the same bytes. The writer needs no buffer, and is flushed.
    ///
    /// To be sure that the file will load, this reads every value back.
    ///
    /// ```standalone_crate
    /// # use ecs::prelude::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save)] struct Gold(u32);
    ///
    /// let (mut world, mut file) = (World::new(), Vec::new());
    /// let chest = world.spawn(Gold(7));
    /// world.save_as(Format::Binary, &mut file)?;
    ///
    /// let mut loaded = World::new();
    /// # loaded.register::<Gold>();
    /// loaded.load_as(Format::Binary, &file[..])?;
    /// assert_eq!(loaded.get::<Gold>(chest).unwrap().0, 7);
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// Before anything is written: if the world holds a type that is marked neither `save` nor
    /// `transient`, has waiting commands or two saved types of one name, or has a value that would
    /// not load as it is. Afterwards, if the writer fails.
    ///
    /// # Panics
    /// If a holder is writing one of the saved types.
    pub fn save_as(&self, format: Format, mut writer: impl Write) -> Result<(), SaveError> {
        format.write(&self.file(format)?, &mut writer)
    }

    /// [`save_as`](Self::save_as) in any other serde format. A human-readable one gets the values
    /// as their types write them, except for those that such formats are known to spoil. These,
    /// and in other formats all values, are written as in [`Format::Binary`].
    pub fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, SaveError> {
        let failed = Cell::new(None);
        self.serialize_file(serializer, &failed)?.map_err(|error| match failed.get() {
            Some(component) => {
                let name = self.storage().components.info(component).saved_name().into();
                SaveError::Unsavable { name, why: error.to_string() }
            }
            None => SaveError::Format(error.to_string()),
        })
    }

    /// What [`save`](Self::save) writes, as a value: for calls such as `serde_json::to_string`, or
    /// as a field of a larger file.
    pub fn savable(&self) -> Result<impl Serialize, SaveError> {
        // Refusals come now, as some formats drop the text of an error.
        self.file(Format::Binary).map(|_| Savable(self))
    }

    fn file(&self, format: Format) -> Result<Node<'_>, SaveError> {
        let world = self.outline(|column, depth| {
            column.try_with(|trial| format.store(trial, depth)).map(Node::Stored)
        })?;
        Ok(Node::file([("world", world)]))
    }

    /// `failed` is told which column the serializer fails in. Its error is passed on untouched, as
    /// some serializers steer by their errors.
    fn serialize_file<S: Serializer>(
        &self,
        serializer: S,
        failed: &Cell<Option<ComponentIdx>>,
    ) -> Result<Result<S::Ok, S::Error>, SaveError> {
        if !serializer.is_human_readable() {
            return Ok(self.file(Format::Binary)?.serialize(serializer));
        }
        let mut checks = Checks::new();
        let world = self.outline(|column, _| {
            let (summary, encoded) = column.try_with(|trial| {
                let is_native = !trial.try_encoded()? && is_plain(&trial.encoded);
                Ok((is_native.then(|| Summary::of(&trial.encoded)).transpose()?, trial.encoded))
            })?;
            let Some(summary) = summary else { return Ok(Node::Stored(Stored::Encoded(encoded))) };
            checks.add(Heading::of(&column.info(), false).to_string(), summary);
            Ok(Node::Native(column, failed))
        })?;
        Ok(Node::file([("world", world), ("checks", Node::Checks(checks))]).serialize(serializer))
    }
}

struct Savable<'w>(&'w World);

impl Serialize for Savable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_file(serializer, &Cell::new(None)).map_err(Error::custom)?
    }
}
