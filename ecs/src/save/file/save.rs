//! Saving a world.

use super::checks::Checks;
use super::column::Column;
use super::document::Node;
use super::format::{Format, write_binary};
use super::names::Stored;
use super::summary::{Summary, is_plain};
use crate::binary::Encoded;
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
        self.write_file(format, &mut writer)
    }

    fn write_file(&self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        #[cfg(any(feature = "json", feature = "ron"))]
        if let Some(syntax) = format.syntax() {
            let world = self.outline(|column| {
                let depth = column.depth;
                Ok((Stored::Natively, column.try_with(|trial| syntax.spell(&trial, depth))?))
            })?;
            return syntax.write(&Node::file([("world", world)]), to).map_err(SaveError::io);
        }
        debug_assert_eq!(format, Format::Binary);
        write_binary(&self.encoded_file()?, to).map_err(SaveError::io)
    }

    /// [`save_as`](Self::save_as) in any other serde format. A human-readable one gets the values
    /// as their types write them, except for those that such formats are known to spoil. These,
    /// and in other formats all values, are written as in [`Format::Binary`].
    pub fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, SaveError> {
        let failed = Cell::new(None);
        self.serialize_file(serializer, &failed)?.map_err(|error| match failed.get() {
            Some(column) => column.refusal(error),
            None => SaveError::Format(error.to_string()),
        })
    }

    /// What [`save`](Self::save) writes, as a value: for calls such as `serde_json::to_string`, or
    /// as a field of a larger file.
    pub fn savable(&self) -> Result<impl Serialize, SaveError> {
        // Refusals come now, as some formats drop the text of an error.
        self.outline(|column| column.encoded().map(|(stored, _)| (stored, ())))?;
        Ok(Savable(self))
    }

    fn encoded_file(&self) -> Result<Node<Encoded>, SaveError> {
        Ok(Node::file([("world", self.outline(Column::encoded)?)]))
    }

    /// `failed` is told which column the serializer fails in. Its error is passed on untouched, as
    /// some serializers steer by their errors.
    fn serialize_file<'w, S: Serializer>(
        &'w self,
        serializer: S,
        failed: &Cell<Option<Column<'w>>>,
    ) -> Result<Result<S::Ok, S::Error>, SaveError> {
        if !serializer.is_human_readable() {
            return Ok(self.encoded_file()?.serialize(serializer));
        }
        let mut checks = Checks::new();
        let world = self.outline(|column| {
            let (summary, encoded) = column.try_with(|trial| {
                let is_native = !trial.try_encoded()? && is_plain(&trial.encoded);
                Ok((is_native.then(|| Summary::of(&trial.encoded)).transpose()?, trial.encoded))
            })?;
            let Some(summary) = summary else {
                return Ok((Stored::Encoded, Readable::Encoded(encoded)));
            };
            checks.add(column.heading(Stored::Natively), summary);
            Ok((Stored::Natively, Readable::Native(column, failed)))
        })?;
        let checks = Node::Values(Readable::Checks(checks));
        Ok(Node::file([("world", world), ("checks", checks)]).serialize(serializer))
    }
}

struct Savable<'w>(&'w World);

impl Serialize for Savable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_file(serializer, &Cell::new(None)).map_err(Error::custom)?
    }
}

/// What a human-readable serializer is given.
enum Readable<'a, 'w> {
    Native(Column<'w>, &'a Cell<Option<Column<'w>>>),
    Encoded(Encoded),
    Checks(Checks),
}

impl Serialize for Readable<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Native(column, failed) => {
                let written = column.serialize(serializer);
                failed.set(written.is_err().then_some(*column));
                written
            }
            Self::Encoded(encoded) => encoded.serialize(serializer),
            Self::Checks(checks) => checks.serialize(serializer),
        }
    }
}
