//! Reads format version 1, which is no longer written.

use super::collection::{Collection, List};
use super::collector::Strictness;
use super::listing::{Listing, add_column, check_columns};
use super::names::{Heading, Stored};
use super::reading::{Entry, Fields, required};
use super::summary::Summary;
use super::trial::Trial;
use crate::component::{ComponentIdx, Kind};
use crate::entity::Entity;
use crate::save::SaveError;
use crate::storage::RowBatch;
use crate::support::{Slices, Values};
use crate::world::World;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess};

/// The fields beside `version`.
#[derive(Default)]
pub(super) struct Version1 {
    tables: Option<Vec<FileTable>>,
    resources: Option<Columns>,
    free: Option<Vec<Entity>>,
    retired: Option<Vec<u32>>,
    delicate: Option<u64>,
}

impl Fields for Version1 {
    const WHAT: &str = "a saved world";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        entry.reading.strictness.set(Strictness::Lenient);
        match entry.key {
            "tables" => self.tables = Some(entry.list()?),
            "resources" => {
                self.resources = Some(entry.fields(Columns::new(Kind::Resource, Some(1)))?);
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
    pub fn into_listing(self, world: &World) -> Result<Listing, SaveError> {
        let resources = required(self.resources, "resources")?;
        check_columns(world, &resources.all, 1)?;
        let (mut tables, mut is_as_saved) = (Vec::new(), resources.is_as_saved);
        for table in required(self.tables, "tables")? {
            let entities = required(table.entities, "entities")?;
            let values = required(table.values, "values")?;
            check_columns(world, &values.all, entities.len() as u64)?;
            is_as_saved &= values.is_as_saved;
            tables.push(RowBatch {
                origin: None,
                entities,
                columns: values.all,
                partial: Vec::new(),
            });
        }
        let saved = required(self.delicate, "delicate")?;
        if saved > 0 && is_as_saved {
            let columns = tables.iter().flat_map(|table| &table.columns).chain(&resources.all);
            let read: Option<u64> = columns.map(|column| count_nulls(world, column)).sum();
            if let Some(read) = read.filter(|&read| read < saved) {
                return Err(SaveError::ValuesChanged { saved, read });
            }
        }
        let (free, retired) = (required(self.free, "free")?, required(self.retired, "retired")?);
        Ok(Listing {
            tables,
            resources: resources.all,
            free,
            retired,
            children: Vec::new(),
            unloaded: Vec::new(),
        })
    }
}

/// `delicate` is how many of these the world had. If fewer come back, the format has spoiled some.
fn count_nulls(world: &World, (component, values): &(ComponentIdx, Values)) -> Option<u64> {
    let info = world.storage().components.info(*component);
    let count = |trial: Trial<'_>| Ok(Summary::of(&trial.encoded)?.nulls);
    Trial::run(&info, &world.shared.named_threads, &Slices::of(values), count).ok()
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
                let columns = Columns::new(Kind::Component, self.entities.as_ref().map(Vec::len));
                self.values = Some(entry.fields(columns)?);
            }
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }
}

struct Columns {
    kind: Kind,
    rows: Option<usize>,
    all: Vec<(ComponentIdx, Values)>,
    /// No type was skipped or upgraded, so `delicate` still applies.
    is_as_saved: bool,
}

impl Columns {
    fn new(kind: Kind, rows: Option<usize>) -> Self {
        Self { kind, rows, all: Vec::new(), is_as_saved: true }
    }
}

impl Fields for Columns {
    const WHAT: &str = "a map from types' names to their values";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        let Entry { reading, key: name, map } = entry;
        let fail = |error| reading.fail::<A::Error>(error);
        let heading = Heading { name, form: 1, stored: Stored::Natively };
        let rows = self.rows.unwrap_or(0);
        let mut column = Collection::open(reading, heading, self.kind, rows).map_err(fail)?;
        map.next_value_seed(ValueList(column.as_mut(), self.rows))
            .map_err(|error| reading.unreadable::<A::Error>(name, error))?;
        self.is_as_saved &= column.as_ref().is_some_and(|column| !column.is_outdated());
        let column = column.map(Collection::finish).transpose().map_err(fail)?;
        add_column(reading.world, &mut self.all, column).map_err(fail)
    }
}

/// One type's values, and how many there should be. Without a column they are skipped.
struct ValueList<'c, 'a>(Option<&'c mut Collection<'a>>, Option<usize>);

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
