//! Reads format version 1, which is no longer written.

use super::collection::{Collection, Count, List};
use super::collector::Strictness;
use super::layout::Columns;
use super::listing::{Listing, check_columns};
use super::reading::{Entry, Fields, required};
use super::summary::Summary;
use crate::component::Kind;
use crate::entity::Entity;
use crate::save::SaveError;
use crate::storage::RowBatch;
use crate::world::World;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess};

/// The fields beside `version`.
#[derive(Default)]
pub(super) struct Version1 {
    tables: Option<Vec<FileTable>>,
    resources: Option<Columns>,
    free: Option<Vec<Entity>>,
    retired: Option<Vec<u32>>,
    /// How many of its values JSON would turn into null. If fewer come back, the format has spoiled some.
    delicate: Option<u64>,
}

impl Fields for Version1 {
    const WHAT: &str = "a saved world";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        entry.reading.strictness.set(Strictness::Lenient);
        match entry.key {
            "tables" => self.tables = Some(entry.list()?),
            "resources" => {
                self.resources =
                    Some(entry.fields(Columns::new(Kind::Resource, Count::Version1(Some(1))))?);
            }
            "free" => self.free = Some(entry.map.next_value()?),
            "retired" => self.retired = Some(entry.map.next_value()?),
            "delicate" => self.delicate = Some(entry.map.next_value()?),
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }
}

impl Version1 {
    /// If types were skipped or upgraded, `delicate` no longer applies.
    pub fn into_listing(self, world: &World, is_as_saved: bool) -> Result<Listing, SaveError> {
        let (resources, mut tables) = (required(self.resources, "resources")?.all, Vec::new());
        check_columns(world, &resources, 1)?;
        for table in required(self.tables, "tables")? {
            let entities = required(table.entities, "entities")?;
            let columns = required(table.values, "values")?.all;
            check_columns(world, &columns, entities.len() as u64)?;
            tables.push(RowBatch { origin: None, entities, columns, partial: Vec::new() });
        }
        let saved = required(self.delicate, "delicate")?;
        if saved > 0 && is_as_saved {
            let columns = tables.iter().flat_map(|table| &table.columns).chain(&resources);
            let read: Option<u64> =
                columns.map(|column| Some(Summary::of_loaded(world, column)?.nulls)).sum();
            if let Some(read) = read.filter(|&read| read < saved) {
                return Err(SaveError::ValuesChanged { saved, read });
            }
        }
        let (free, retired) = (required(self.free, "free")?, required(self.retired, "retired")?);
        Ok(Listing { tables, resources, free, retired, ..Listing::default() })
    }
}

#[derive(Default)]
struct FileTable {
    entities: Option<Vec<Entity>>,
    values: Option<Columns>,
}

impl Fields for FileTable {
    const WHAT: &str = "a table";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        match entry.key {
            "entities" => self.entities = Some(entry.map.next_value()?),
            "values" => {
                let count = Count::Version1(self.entities.as_ref().map(Vec::len));
                self.values = Some(entry.fields(Columns::new(Kind::Component, count))?);
            }
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }
}

/// One type's values, and how many there should be. Without a column they are skipped.
pub(super) struct ValueList<'c, 'a>(pub Option<&'c mut Collection<'a>>, pub Option<usize>);

impl<'de> DeserializeSeed<'de> for ValueList<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self(column, rows) = self;
        // The writer knew postcard by its error type, and cut the list into byte strings.
        if typeid::of::<D::Error>() == typeid::of::<postcard::Error>() {
            let chunks = Vec::<&[u8]>::deserialize(from)?;
            let Some(column) = column else { return Ok(()) };
            return chunks
                .into_iter()
                .try_for_each(|chunk| read_chunk(chunk, List(column, rows)))
                .map_err(Error::custom);
        }
        match column {
            Some(column) => List(column, rows).deserialize(from),
            None => IgnoredAny::deserialize(from).map(drop).map_err(|error| {
                Error::custom(format_args!(
                    "{error}. If this format cannot skip a value, keep the type until the file has \
                     been saved again"
                ))
            }),
        }
    }
}

fn read_chunk(chunk: &[u8], list: List<'_, '_>) -> postcard::Result<()> {
    let mut from = postcard::Deserializer::from_bytes(chunk);
    list.deserialize(&mut from)?;
    if from.finalize()?.is_empty() { Ok(()) } else { Err(postcard::Error::DeserializeBadEncoding) }
}
