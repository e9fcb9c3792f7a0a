//! Reads a file into an state, and checks all of it before the world is touched.

use super::write::{codec, count_delicate};
use super::{Coverage, FORMAT_VERSION, SaveError};
use crate::component::{Codec, ComponentIdx, Dynamic, Kind, Parent};
use crate::entity::{Entities, Entity};
use crate::storage::{Hierarchy, RowBatch, WorldState};
use crate::support::Values;
use crate::world::World;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::cell::Cell;
use std::fmt;

impl World {
    /// Replaces the world's state with a saved one: its handles, hierarchy, future ids and values.
    /// Indexes answer for the loaded state, and to change filters everything is new.
    ///
    /// Types are matched by name, and must be [registered](Self::register) or in use. No finalizer
    /// runs. Unread events and removals are dropped, and `Local`s and transient resources stay.
    ///
    /// # Errors
    /// If the file is bad, or for what [`save`](Self::save) would refuse. The world is then as it
    /// was.
    #[track_caller]
    pub fn load<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), SaveError> {
        self.exclusive();
        self.check_coverage(Coverage::FILE)?;
        let human_readable = deserializer.is_human_readable();
        let reading = Reading {
            world: self,
            types: self.saved_types()?,
            human_readable,
            error: Cell::new(None),
        };
        let file = Map(&reading, File::default()).deserialize(deserializer).map_err(|error| {
            reading.error.take().unwrap_or_else(|| {
                SaveError::Format(format!("the file is malformed or cut short: {error}"))
            })
        })?;
        let state = file.into_state(self)?;
        self.rewind(state, Coverage::FILE, false);
        Ok(())
    }
}

struct Reading<'w> {
    world: &'w World,
    types: foldhash::HashMap<String, ComponentIdx>,
    human_readable: bool,
    /// Kept here, as some formats drop the text of a custom error.
    error: Cell<Option<SaveError>>,
}

impl Reading<'_> {
    fn fail<E: de::Error>(&self, error: SaveError) -> E {
        let message = E::custom(&error);
        self.error.set(Some(error));
        message
    }

    fn invalid<E: de::Error>(&self, why: String) -> E {
        self.fail(SaveError::Invalid(why))
    }
}

/// Something that is read from a map, a field at a time.
trait Fields {
    const WHAT: &str;

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error>;
}

struct Map<'a, F>(&'a Reading<'a>, F);

impl<'de, F: Fields> DeserializeSeed<'de> for Map<'_, F> {
    type Value = F;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<F, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, F: Fields> Visitor<'de> for Map<'_, F> {
    type Value = F;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(F::WHAT)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<F, A::Error> {
        let mut seen = foldhash::HashSet::default();
        while let Some(key) = map.next_key::<String>()? {
            if seen.contains(&key) {
                return Err(self.0.invalid(format!("{} has `{key}` twice", F::WHAT)));
            }
            self.1.read(self.0, &key, &mut map)?;
            seen.insert(key);
        }
        Ok(self.1)
    }
}

#[derive(Default)]
struct File {
    version: Option<u32>,
    tables: Option<Vec<FileTable>>,
    resources: Option<Columns>,
    free: Option<Vec<Entity>>,
    retired: Option<Vec<u32>>,
    delicate: Option<u64>,
}

impl Fields for File {
    const WHAT: &str = "a saved world";

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        match key {
            "version" => match map.next_value()? {
                FORMAT_VERSION => self.version = Some(FORMAT_VERSION),
                found => {
                    return Err(reading.fail(SaveError::Version { found, newest: FORMAT_VERSION }));
                }
            },
            "tables" => self.tables = Some(map.next_value_seed(Tables(reading))?),
            "resources" => {
                self.resources =
                    Some(map.next_value_seed(Map(reading, Columns::new(Kind::Resource, Some(1))))?)
            }
            "free" => self.free = Some(map.next_value()?),
            "retired" => self.retired = Some(map.next_value()?),
            "delicate" => self.delicate = Some(map.next_value()?),
            _ => return Err(reading.invalid(format!("it has the unknown field `{key}`"))),
        }
        Ok(())
    }
}

struct Tables<'a>(&'a Reading<'a>);

impl<'de> DeserializeSeed<'de> for Tables<'_> {
    type Value = Vec<FileTable>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Tables<'_> {
    type Value = Vec<FileTable>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of tables")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tables: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| {
            tables.next_element_seed(Map(self.0, FileTable::default())).transpose()
        })
        .collect()
    }
}

#[derive(Default)]
struct FileTable {
    entities: Option<Vec<Entity>>,
    values: Option<Columns>,
}

impl Fields for FileTable {
    const WHAT: &str = "a table";

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        let rows = self.entities.as_ref().map(Vec::len);
        match key {
            "entities" => self.entities = Some(map.next_value()?),
            // In text every value takes room, so the file's size bounds their number.
            "values" if rows.is_some() || reading.human_readable => {
                self.values =
                    Some(map.next_value_seed(Map(reading, Columns::new(Kind::Component, rows)))?);
            }
            _ => {
                return Err(
                    reading.invalid(format!("a table has the unknown or misplaced field `{key}`"))
                );
            }
        }
        Ok(())
    }
}

struct Columns {
    kind: Kind,
    rows: Option<usize>,
    all: Vec<(ComponentIdx, Values)>,
}

impl Columns {
    fn new(kind: Kind, rows: Option<usize>) -> Self {
        Self { kind, rows, all: Vec::new() }
    }
}

impl Fields for Columns {
    const WHAT: &str = "a map from types' names to their values";

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        reading: &Reading<'_>,
        name: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        let &component = reading
            .types
            .get(name)
            .ok_or_else(|| reading.fail(SaveError::UnknownType(name.into())))?;
        let info = reading.world.storage().components.info(component);
        if info.descriptor.kind != self.kind {
            let kinds = format!(
                "it has `{name}` as a {:?}, but this world has it as a {:?}",
                self.kind, info.descriptor.kind
            );
            return Err(reading.invalid(kinds));
        }
        let values = map.next_value_seed(Column(codec(&info), self.rows)).map_err(|error| {
            reading
                .fail(SaveError::Format(format!("the values of `{name}` cannot be read: {error}")))
        })?;
        self.all.push((component, values));
        Ok(())
    }
}

struct Column(Codec, Option<usize>);

impl<'de> DeserializeSeed<'de> for Column {
    type Value = Values;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Values, D::Error> {
        if Codec::is_postcard::<D::Error>() {
            let chunks: Vec<&[u8]> = de::Deserialize::deserialize(deserializer)?;
            return (self.0.unpack)(&chunks, self.1).map_err(de::Error::custom);
        }
        (self.0.read)(&mut <dyn erased_serde::Deserializer<'_>>::erase(deserializer), self.1)
            .map_err(de::Error::custom)
    }
}

fn required<T>(field: Option<T>, name: &str) -> Result<T, SaveError> {
    field.ok_or_else(|| SaveError::Invalid(format!("the field `{name}` is missing")))
}

impl File {
    fn into_state(self, world: &World) -> Result<WorldState, SaveError> {
        required(self.version, "version")?;
        let table = |table: FileTable| {
            Ok(RowBatch {
                origin: None,
                partial: Vec::new(),
                entities: required(table.entities, "entities")?,
                columns: required(table.values, "values")?.all,
            })
        };
        let mut tables = required(self.tables, "tables")?
            .into_iter()
            .map(table)
            .collect::<Result<Vec<_>, SaveError>>()?;
        let resources = required(self.resources, "resources")?.all;
        let saved = required(self.delicate, "delicate")?;

        let columns = tables
            .iter()
            .flat_map(|table| table.columns.iter().map(|column| (column, table.entities.len())));
        let mut read = 0;
        for ((component, values), rows) in
            columns.chain(resources.iter().map(|resource| (resource, 1)))
        {
            check_column(world, *component, values, rows)?;
            if saved > 0 {
                let info = world.storage().components.info(*component);
                read += count_delicate(world, &info, values);
            }
        }
        if read < saved {
            return Err(SaveError::ValuesChanged { saved, read });
        }

        tables.retain(|table| !table.entities.is_empty());
        let live = tables.iter().map(|table| &table.entities[..]);
        let entities = Entities::rebuild(
            live,
            &required(self.free, "free")?,
            &required(self.retired, "retired")?,
        );
        let entities = entities.map_err(SaveError::Invalid)?;
        Ok(WorldState { hierarchy: link(&tables, &entities)?, entities, tables, resources })
    }
}

fn check_column(
    world: &World,
    component: ComponentIdx,
    values: &Values,
    rows: usize,
) -> Result<(), SaveError> {
    let info = world.storage().components.info(component);
    let invalid = |why: String| SaveError::Invalid(format!("`{}` {why}", info.saved_name()));
    if values.len() != rows {
        return Err(invalid(format!("has {} values where {rows} are needed", values.len())));
    }
    let Some(schema) = &info.schema else { return Ok(()) };
    let checked = values.as_slice::<Dynamic>().iter().try_for_each(|value| schema.check(&value.0));
    checked.map_err(|error| invalid(format!("has a wrong value: {error}")))
}

fn link(tables: &[RowBatch], entities: &Entities) -> Result<Hierarchy, SaveError> {
    let mut hierarchy = Hierarchy::default();
    for table in tables {
        let parents = table.columns.iter().filter(|column| column.0 == ComponentIdx::PARENT);
        for (&Parent(parent), child) in
            parents.flat_map(|column| column.1.as_slice()).zip(&table.entities)
        {
            if entities.locate_ordinary(parent).is_err() {
                return Err(SaveError::Invalid(format!(
                    "the parent of entity {child}, {parent}, is not in it"
                )));
            }
            if hierarchy.would_cycle(child.index(), parent.index()) {
                return Err(SaveError::Invalid(format!(
                    "entities {child} and {parent} are in a cycle of parents"
                )));
            }
            hierarchy.link(child.index(), parent.index());
        }
    }
    Ok(hierarchy)
}
