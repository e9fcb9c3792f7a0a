//! Reads the layout of a world since version 2.

use super::chunk::FileChunk;
use super::collection::{Count, read_entry};
use super::ids::{Unsaid, count};
use super::listing::{Listing, add_partial, check_columns, invalid};
use super::reading::{Entry, Fields, Reading, required};
use crate::component::{ComponentIdx, Kind};
use crate::entity::{Entity, IdRun};
use crate::save::SaveError;
use crate::storage::{PartialColumn, RowBatch};
use crate::support::Values;
use crate::world::World;
use serde::de::MapAccess;

#[derive(Default)]
pub(super) struct FileWorld {
    resources: Option<Columns>,
    tables: Option<Vec<FileTable>>,
    free: Option<Vec<IdRun>>,
    retired: Option<Vec<IdRun>>,
    ids: Option<u32>,
    children: Vec<IdRun>,
    unloaded: Vec<FileChunk>,
}

impl Fields for FileWorld {
    const WHAT: &str = "a world";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        match entry.key {
            "resources" => {
                self.resources = Some(entry.fields(Columns::new(Kind::Resource, Count::List(1)))?);
            }
            "tables" => self.tables = Some(entry.list()?),
            "free" => self.free = Some(entry.map.next_value()?),
            "retired" => self.retired = Some(entry.map.next_value()?),
            "children" => self.children = entry.map.next_value()?,
            "unloaded" => self.unloaded = entry.list()?,
            "ids" => self.ids = Some(entry.map.next_value()?),
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }

    /// The total catches a wrong run before any memory is taken for it.
    fn check(&mut self, reading: &Reading<'_>) -> Result<(), SaveError> {
        check_columns(reading.world, &required(self.resources.as_ref(), "resources")?.all, 1)?;
        let live = required(self.tables.as_ref(), "tables")?.iter().map(FileTable::rows);
        let listed = live.chain(self.unloaded.iter().map(FileChunk::rows)).sum::<u64>()
            + count(required(self.free.as_ref(), "free")?)
            + count(required(self.retired.as_ref(), "retired")?);
        match required(self.ids, "ids")? {
            ids if u64::from(ids) == listed => Ok(()),
            ids => Err(SaveError::Invalid(format!(
                "`ids` is {ids}, but `tables`, `unloaded`, `free` and `retired` list {listed}"
            ))),
        }
    }
}

impl FileWorld {
    pub fn into_listing(self, world: &World) -> Result<Listing, SaveError> {
        let mut unsaid = Unsaid::new();
        let free = unsaid.ids(&self.free.unwrap_or_default())?;
        let retired = unsaid.ids(&self.retired.unwrap_or_default())?;
        let tables =
            self.tables.into_iter().flatten().map(|table| table.into_rows(world, &mut unsaid));
        let tables = tables.collect::<Result<_, _>>()?;
        let retired = retired.iter().map(|id| id.index()).collect();
        let children = unsaid.ids(&self.children)?;
        let resources = Columns::all(self.resources);
        let absent = |chunk: FileChunk| chunk.into_absent(world, &resources, &mut unsaid);
        let unloaded = self.unloaded.into_iter().map(absent).collect::<Result<_, _>>()?;
        Ok(Listing { tables, resources, free, retired, children, unloaded })
    }
}

/// What only some of its entities have is in its parts, which have none of their own.
#[derive(Default)]
pub(super) struct FileTable<const IS_PART: bool = false> {
    entities: Option<Vec<IdRun>>,
    values: Option<Columns>,
    partial: Vec<Part>,
}

pub(super) type Part = FileTable<true>;

type Lists = Vec<(ComponentIdx, Values)>;

impl<const IS_PART: bool> FileTable<IS_PART> {
    /// Its entities, and a value of each type for each.
    pub fn take_columns(&mut self, unsaid: &mut Unsaid) -> Result<(Vec<Entity>, Lists), SaveError> {
        Ok((
            unsaid.ids(&self.entities.take().unwrap_or_default())?,
            Columns::all(self.values.take()),
        ))
    }

    fn into_rows(mut self, world: &World, unsaid: &mut Unsaid) -> Result<RowBatch, SaveError> {
        let (entities, columns) = self.take_columns(unsaid)?;
        let mut table = RowBatch { origin: None, entities, columns, partial: Vec::new() };
        for mut part in self.partial {
            let (owners, lists) = part.take_columns(unsaid)?;
            for (component, values) in lists {
                let column = PartialColumn { component, owners: owners.clone(), values };
                add_partial(world, &mut table, column)?;
            }
        }
        Ok(table)
    }

    fn rows(&self) -> u64 {
        self.entities.as_deref().map_or(0, count)
    }
}

impl<const IS_PART: bool> Fields for FileTable<IS_PART> {
    const WHAT: &str = if IS_PART { "a part of a table" } else { "a table" };

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        match entry.key {
            "entities" => self.entities = Some(entry.map.next_value()?),
            "values" => {
                let columns = Columns::new(Kind::Component, Count::List(self.rows() as usize));
                self.values = Some(entry.fields(columns)?);
            }
            "partial" if !IS_PART => self.partial = entry.list()?,
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }

    fn check(&mut self, reading: &Reading<'_>) -> Result<(), SaveError> {
        required(self.entities.as_ref(), "entities")?;
        check_columns(reading.world, &required(self.values.as_ref(), "values")?.all, self.rows())
    }
}

pub(super) struct Columns {
    kind: Kind,
    count: Count,
    pub all: Lists,
}

impl Columns {
    pub fn new(kind: Kind, count: Count) -> Self {
        Self { kind, count, all: Vec::new() }
    }

    pub fn all(columns: Option<Self>) -> Lists {
        columns.map(|columns| columns.all).unwrap_or_default()
    }
}

impl Fields for Columns {
    const WHAT: &str = "a map from types' names to their values";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        let reading = entry.reading;
        let Some(column) = read_entry(entry, self.kind, self.count)? else { return Ok(()) };
        // A type has many spellings. A second is refused at once, as each column reserves memory.
        if self.all.iter().any(|other| other.0 == column.0) {
            let why = "is there twice, under two names";
            return Err(reading.fail(invalid(reading.world, column.0, why)));
        }
        self.all.push(column);
        Ok(())
    }
}
