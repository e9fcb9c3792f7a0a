//! Reads the layout of a world in version 2.

use super::column::{Count, read_entry};
use super::ids::{Unsaid, count};
use super::listing::{Listing, check_columns};
use super::reading::{Fields, Map, Maps, Reading, required, unknown};
use crate::component::{ComponentIdx, Kind};
use crate::entity::IdRun;
use crate::save::SaveError;
use crate::storage::RowBatch;
use crate::support::Values;
use serde::de::MapAccess;

#[derive(Default)]
pub(super) struct FileWorld {
    resources: Option<Columns>,
    tables: Option<Vec<FileTable>>,
    free: Option<Vec<IdRun>>,
    retired: Option<Vec<IdRun>>,
    ids: Option<u32>,
}

impl Fields for FileWorld {
    const WHAT: &str = "a world";

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        match key {
            "resources" => {
                let columns = Columns::new(Kind::Resource, Count::List(1));
                let columns = map.next_value_seed(Map(reading, columns))?;
                check_columns(reading.world, &columns.all, 1)
                    .map_err(|error| reading.fail::<A::Error>(error))?;
                self.resources = Some(columns);
            }
            "tables" => self.tables = Some(map.next_value_seed(Maps::new(reading))?),
            "free" => self.free = Some(map.next_value()?),
            "retired" => self.retired = Some(map.next_value()?),
            "ids" => self.ids = Some(map.next_value()?),
            _ => return Err(reading.fail(unknown::<Self>(key))),
        }
        Ok(())
    }

    /// The total catches a wrong run before any memory is taken for it.
    fn check(&self, _: &Reading<'_>) -> Result<(), SaveError> {
        required(self.resources.as_ref(), "resources")?;
        let live = required(self.tables.as_ref(), "tables")?.iter().map(FileTable::rows);
        let listed = live.sum::<u64>()
            + count(required(self.free.as_ref(), "free")?)
            + count(required(self.retired.as_ref(), "retired")?);
        match required(self.ids, "ids")? {
            ids if u64::from(ids) == listed => Ok(()),
            ids => Err(SaveError::Invalid(format!(
                "`ids` is {ids}, but `tables`, `free` and `retired` list {listed}"
            ))),
        }
    }
}

impl FileWorld {
    pub fn into_listing(self) -> Result<Listing, SaveError> {
        let mut unsaid = Unsaid::new();
        let mut ids = |runs: Option<Vec<IdRun>>| unsaid.ids(&runs.unwrap_or_default());
        let (free, retired) = (ids(self.free)?, ids(self.retired)?);
        let table = |table: FileTable| {
            Ok(RowBatch {
                origin: None,
                entities: ids(table.entities)?,
                columns: Columns::all(table.values),
            })
        };
        let tables =
            self.tables.into_iter().flatten().map(table).collect::<Result<_, SaveError>>()?;
        let retired = retired.iter().map(|id| id.index()).collect();
        Ok(Listing { tables, resources: Columns::all(self.resources), free, retired })
    }
}

#[derive(Default)]
struct FileTable {
    entities: Option<Vec<IdRun>>,
    values: Option<Columns>,
}

impl FileTable {
    fn rows(&self) -> u64 {
        self.entities.as_deref().map_or(0, count)
    }
}

impl Fields for FileTable {
    const WHAT: &str = "a table";

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        match key {
            "entities" => self.entities = Some(map.next_value()?),
            "values" => {
                let columns = Columns::new(Kind::Component, Count::List(self.rows() as usize));
                self.values = Some(map.next_value_seed(Map(reading, columns))?);
            }
            _ => return Err(reading.fail(unknown::<Self>(key))),
        }
        Ok(())
    }

    fn check(&self, reading: &Reading<'_>) -> Result<(), SaveError> {
        required(self.entities.as_ref(), "entities")?;
        check_columns(reading.world, &required(self.values.as_ref(), "values")?.all, self.rows())
    }
}

pub(super) struct Columns {
    kind: Kind,
    count: Count,
    all: Vec<(ComponentIdx, Values)>,
}

impl Columns {
    pub fn new(kind: Kind, count: Count) -> Self {
        Self { kind, count, all: Vec::new() }
    }

    pub fn all(columns: Option<Self>) -> Vec<(ComponentIdx, Values)> {
        columns.map(|columns| columns.all).unwrap_or_default()
    }
}

impl Fields for Columns {
    const WHAT: &str = "a map from types' names to their values";

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        heading: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        self.all.extend(read_entry(reading, heading, self.kind, self.count, map)?);
        Ok(())
    }
}
