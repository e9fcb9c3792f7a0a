//! Writes the layout that `docs/saving.md` describes.

use super::columns::on_thread_of;
use super::{Coverage, FORMAT_VERSION, SaveError};
use crate::component::{Codec, ComponentIdx, ComponentInfo};
use crate::entity::ArchetypeIdx;
use crate::support::{NamedThreads, Values};
use crate::world::World;
use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

pub(super) fn codec(info: &ComponentInfo) -> Codec {
    info.descriptor.codec.expect("a file holds only what is marked `save`")
}

/// How many values in a column some formats spoil.
pub(super) fn count_delicate(world: &World, info: &ComponentInfo, values: &Values) -> u64 {
    on_thread_of(info, &world.shared.named_threads, values, codec(info).count_delicate)
}

impl World {
    /// Writes the entities, the hierarchy, and the components and resources marked `save`, in any
    /// serde format. The same world gives the same bytes.
    ///
    /// # Errors
    /// Before anything is written, if the world holds a type that is marked neither `save` nor
    /// `transient`, has waiting commands, or has two saved types of one name. Also if the
    /// format is JSON and a value is one that it cannot hold, or if the serializer fails.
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
        Ok(File(self))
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

struct File<'w>(&'w World);

/// One archetype.
struct Table<'w>(&'w World, ArchetypeIdx);

/// The saved columns of one archetype, or the resources.
struct Columns<'w>(&'w World, ArchetypeIdx);

impl File<'_> {
    /// Counts the values that some formats spoil, and refuses them where the format is known to.
    fn count_delicate<E: Error>(&self) -> Result<u64, E> {
        let (world, mut total) = (self.0, 0);
        for at in world.storage().occupied().into_iter().chain([ArchetypeIdx::RESOURCES]) {
            for component in world.covered(at, Coverage::FILE) {
                let info = world.storage().components.info(component);
                total +=
                    world.read_column(at, component, |values| count_delicate(world, &info, values));
                // A serializer cannot be asked what it holds, so this one is known by name.
                if total > 0 && std::any::type_name::<E>().starts_with("serde_json::") {
                    return Err(E::custom(format_args!(
                        "a `{}` holds NaN, an infinity or `Some` of an empty value, which JSON would \
                         turn into null: correct the value, or save as RON or postcard",
                        info.name
                    )));
                }
            }
        }
        Ok(total)
    }
}

impl Serialize for File<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let world = self.0;
        let delicate = if Codec::is_postcard::<S::Error>() { 0 } else { self.count_delicate()? };
        let (free, retired) = world.storage().entities.vacancies();
        let tables: Vec<_> =
            world.storage().occupied().into_iter().map(|at| Table(world, at)).collect();
        let mut file = serializer.serialize_map(Some(6))?;
        file.serialize_entry("version", &FORMAT_VERSION)?;
        file.serialize_entry("tables", &tables)?;
        file.serialize_entry("resources", &Columns(world, ArchetypeIdx::RESOURCES))?;
        file.serialize_entry("free", &free)?;
        file.serialize_entry("retired", &retired)?;
        file.serialize_entry("delicate", &delicate)?;
        file.end()
    }
}

impl Serialize for Table<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(world, at) = self;
        let mut table = serializer.serialize_map(Some(2))?;
        table.serialize_entry("entities", world.storage().archetype(at).entities())?;
        table.serialize_entry("values", &Columns(world, at))?;
        table.end()
    }
}

impl Serialize for Columns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(world, at) = self;
        let components = world.covered(at, Coverage::FILE);
        let mut columns = serializer.serialize_map(Some(components.len()))?;
        for component in components {
            let info = world.storage().components.info(component);
            world.read_column(at, component, |values| {
                let column = Column { info: &info, threads: &world.shared.named_threads, values };
                columns.serialize_entry(info.saved_name(), &column)
            })?;
        }
        columns.end()
    }
}

struct Column<'a> {
    info: &'a ComponentInfo,
    threads: &'a NamedThreads,
    values: &'a Values,
}

impl Serialize for Column<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { info, threads, values } = *self;
        if Codec::is_postcard::<S::Error>() {
            return self.pack(serializer);
        }
        let erase = codec(info).erase;
        if info.named_thread().is_none() {
            return erase(values).serialize(serializer);
        }
        // The serializer cannot go to the named thread, so its calls are recorded there.
        let human_readable = serializer.is_human_readable();
        let recorded = on_thread_of(info, threads, values, |values| {
            erase(values).serialize(serde_save::Serializer::new().human_readable(human_readable))
        });
        recorded.map_err(Error::custom)?.serialize(serializer)
    }
}

impl Column<'_> {
    /// For postcard: byte strings that are short enough to stay in the cache.
    fn pack<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const ROWS: usize = 1024;
        let pack = codec(self.info).pack;
        let len = self.values.len();
        let mut bytes = Vec::new();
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

struct Chunk<'a>(&'a [u8]);

impl Serialize for Chunk<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}
