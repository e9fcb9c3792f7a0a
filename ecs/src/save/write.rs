//! Writes the layout that `docs/saving.md` describes.

use super::snapshot::on_thread_of;
use super::{Coverage, FORMAT_VERSION, SaveError};
use crate::component::{Codec, ComponentIdx, ComponentInfo};
use crate::entity::ArchetypeIdx;
use crate::support::{NamedThreads, Values};
use crate::world::World;
use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};
use std::cell::Cell;

pub(super) fn codec(info: &ComponentInfo) -> Codec {
    info.descriptor.codec.expect("a file holds only what is marked `save`")
}

impl World {
    /// Writes the entities, the hierarchy, and the components and resources marked `save`, in any
    /// serde format. The same world gives the same bytes.
    ///
    /// # Errors
    /// Before anything is written, if the world holds a type that is marked neither `save` nor
    /// `transient`, has waiting commands, or has two saved types of one name. Also if the
    /// serializer fails.
    ///
    /// # Panics
    /// If a holder is writing one of the saved types.
    pub fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, SaveError> {
        self.savable()?.serialize(serializer).map_err(|error| SaveError::Format(error.to_string()))
    }

    /// What [`save`](Self::save) writes, as a value: for calls such as `serde_json::to_string`, or
    /// as a field of a larger file.
    pub fn savable(&self) -> Result<impl Serialize, SaveError> {
        self.check_coverage(Coverage::FILE)?;
        self.saved_types()?;
        Ok(File { world: self, delicate: Cell::new(0) })
    }

    /// The known types that are marked `save`, by name.
    pub(super) fn saved_types(&self) -> Result<foldhash::HashMap<String, ComponentIdx>, SaveError> {
        let mut types = foldhash::HashMap::default();
        for (component, info) in
            self.storage().components.iter().filter(|(_, info)| info.descriptor.codec.is_some())
        {
            if types.insert(info.saved_name().into(), component).is_some() {
                return Err(SaveError::NameClash(info.saved_name().into()));
            }
        }
        Ok(types)
    }
}

struct File<'w> {
    world: &'w World,
    delicate: Cell<u64>,
}

/// One archetype.
struct Table<'a, 'w>(&'a File<'w>, ArchetypeIdx);

/// The saved columns of one archetype, or the resources.
struct Columns<'a, 'w>(&'a File<'w>, ArchetypeIdx);

impl Serialize for File<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (free, retired) = self.world.storage().entities.vacancies();
        let tables: Vec<_> =
            self.world.storage().occupied().into_iter().map(|at| Table(self, at)).collect();
        let mut file = serializer.serialize_map(Some(6))?;
        file.serialize_entry("version", &FORMAT_VERSION)?;
        file.serialize_entry("tables", &tables)?;
        file.serialize_entry("resources", &Columns(self, ArchetypeIdx::RESOURCES))?;
        file.serialize_entry("free", &free)?;
        file.serialize_entry("retired", &retired)?;
        file.serialize_entry("delicate", &self.delicate.take())?;
        file.end()
    }
}

impl Serialize for Table<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = serializer.serialize_map(Some(2))?;
        table.serialize_entry("entities", self.0.world.storage().archetype(self.1).entities())?;
        table.serialize_entry("values", &Columns(self.0, self.1))?;
        table.end()
    }
}

impl Serialize for Columns<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self(File { world, delicate }, at), human_readable) =
            (self, serializer.is_human_readable());
        let (components, threads) =
            (world.covered(at, Coverage::FILE), &world.shared.named_threads);
        let mut columns = serializer.serialize_map(Some(components.len()))?;
        for component in components {
            let info = world.storage().components.info(component);
            let (Codec { write, count_delicate, .. }, name) = (codec(&info), info.saved_name());
            world.read_column(at, component, |values| {
                if Codec::is_postcard::<S::Error>() {
                    return columns.serialize_entry(name, &Packed { info: &info, threads, values });
                }
                delicate.set(delicate.get() + on_thread_of(&info, threads, values, count_delicate));
                if info.thread.is_none() || info.is_local() {
                    let mut written = Ok(());
                    write(values, &mut |values| written = columns.serialize_entry(name, values));
                    return written;
                }
                // The serializer cannot go to the named thread, so its calls are recorded there.
                let recorded = on_thread_of(&info, threads, values, |values| {
                    let (recorder, mut recorded) =
                        (|| serde_save::Serializer::new().human_readable(human_readable), None);
                    write(values, &mut |values| recorded = Some(values.serialize(recorder())));
                    recorded.expect("the codec writes once")
                });
                columns.serialize_entry(name, &recorded.map_err(Error::custom)?)
            })?;
        }
        columns.end()
    }
}

/// A column for postcard, as byte strings that are short enough to stay in the cache.
struct Packed<'a> {
    info: &'a ComponentInfo,
    threads: &'a NamedThreads,
    values: &'a Values,
}

struct Chunk<'a>(&'a [u8]);

impl Serialize for Packed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const ROWS: usize = 1024;
        let (pack, len, mut bytes) = (codec(self.info).pack, self.values.len(), Vec::new());
        let mut chunks = serializer.serialize_seq(Some(len.div_ceil(ROWS)))?;
        for first in (0..len).step_by(ROWS) {
            let pack = |values: &Values| pack(values, first..len.min(first + ROWS), bytes);
            bytes =
                on_thread_of(self.info, self.threads, self.values, pack).map_err(Error::custom)?;
            chunks.serialize_element(&Chunk(&bytes))?;
            bytes.clear();
        }
        chunks.end()
    }
}

impl Serialize for Chunk<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}
