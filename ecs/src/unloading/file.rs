//! Chunks in files.

use super::chunk::{Column, Contents, Unloaded};
use crate::component::{ComponentIdx, Parent};
use crate::save::{ChunkOutline, Format, ListedChunk, SaveError};
use crate::storage::{HomeThread, Receipt};
use crate::world::World;
use std::io::{Read, Write};
use std::sync::Arc;

impl Unloaded {
    /// Writes the chunk, whose types must be marked `save`. Then it can be dropped, and its world can
    /// be saved. [`World::reload_from`] reads it, in this world or in one that was loaded from such a save.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save)] struct Gold(u32);
    ///
    /// let (mut world, mut file) = (World::new(), Vec::new());
    /// let chest = world.spawn(Gold(7));
    /// world.unload([chest])?.save_as(Format::Binary, &mut file)?;
    ///
    /// world.reload_from(Format::Binary, &file[..])?;
    /// assert_eq!(world.get::<Gold>(chest).unwrap().0, 7);
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`World::save_as`]. The chunk can then still be reloaded.
    #[track_caller]
    pub fn save_as(&self, format: Format, mut writer: impl Write) -> Result<(), SaveError> {
        self.lock().write(format, &mut writer)
    }
}

impl Contents {
    #[track_caller]
    fn write(&self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        let types = self.columns.iter().map(|column| &column.info);
        SaveError::check_marks("save", types, |descriptor| descriptor.is_saved())?;
        for column in &self.columns {
            self.home.check(&column.info);
        }
        let columns = self.columns.iter().map(|one| (&one.info, &one.owners[..], &one.values));
        ChunkOutline {
            receipt: &self.receipt,
            entities: &self.entities,
            columns: columns.collect(),
        }
        .write(format, to)
    }
}

impl World {
    /// [`reload`](Self::reload) for a chunk that [`Unloaded::save_as`] wrote, which has an example.
    ///
    /// # Errors
    /// If the file is cut short or was edited, or is not of the chunk that last took its entities from
    /// this world. Nothing has then changed.
    #[track_caller]
    pub fn reload_from(&mut self, format: Format, mut reader: impl Read) -> Result<(), SaveError> {
        let chunk = self.chunk_from(ListedChunk::read(self, format, &mut reader)?)?;
        Ok(self.reload(chunk)?)
    }

    fn chunk_from(&self, file: ListedChunk) -> Result<Unloaded, SaveError> {
        let (storage, ListedChunk { id, entities, columns }) = (self.storage(), file);
        let mut parents = vec![None; entities.len()];
        for (_, children, values) in columns.iter().filter(|one| one.0 == ComponentIdx::PARENT) {
            for (&child, parent) in children.iter().zip(values.as_slice::<Parent>()) {
                parents[child as usize] = Some(parent.0);
            }
        }
        for (&entity, parent) in entities.iter().zip(parents) {
            let actual = || Some(storage.entities.id_at(storage.hierarchy.parent(entity.index())?));
            if storage.entities.exists(entity) && parent != actual() {
                let why = format!("it gives entity {entity} another parent than this world does");
                return Err(SaveError::Invalid(why));
            }
        }
        let home = HomeThread::default();
        let column = |(component, owners, values)| {
            let info = (*storage.components.info(component)).clone();
            home.admit(&info);
            Column { info, owners, values }
        };
        let columns = columns.into_iter().map(column).collect();
        let receipt =
            Arc::new(Receipt { id, fingerprint: Default::default(), dependents: Vec::new() });
        Ok(Unloaded::new(Contents { receipt, entities, columns, home }))
    }
}
