//! Reads the layout of a scene.

use super::collect::Count;
use super::layout::Columns;
use super::listing::check_columns;
use super::reading::{Entry, Fields, Reading};
use crate::component::{ComponentIdx, Kind};
use crate::entity::Entity;
use crate::save::SaveError;
use crate::support::Values;
use serde::de::MapAccess;

/// One entity of a scene's file. It needs an id only if something points at it.
#[derive(Default)]
pub(crate) struct ListedEntity {
    pub id: Option<Entity>,
    pub parent: Option<Entity>,
    /// One value of each.
    pub components: Vec<(ComponentIdx, Values)>,
}

impl Fields for ListedEntity {
    const WHAT: &str = "an entity";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        match entry.key {
            "id" => self.id = Some(entry.map.next_value()?),
            "parent" => self.parent = Some(entry.map.next_value()?),
            "components" => {
                let columns = Columns::new(Kind::Component, Count::One);
                self.components = Columns::all(Some(entry.fields(columns)?));
            }
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }

    fn check(&self, reading: &Reading<'_>) -> Result<(), SaveError> {
        if self.components.iter().any(|own| own.0 == ComponentIdx::PARENT) {
            return Err(SaveError::Invalid(
                "a parent goes in `parent`, beside `components`".into(),
            ));
        }
        check_columns(reading.world, &self.components, 1)
    }
}
