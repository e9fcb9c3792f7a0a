//! Reads the layout of a scene.

use super::collection::Count;
use super::collector::place;
use super::format::Format;
use super::layout::Columns;
use super::listing::check_columns;
use super::reading::{Entry, Fields, FileKind, Reading, required};
use crate::component::{ComponentIdx, Kind};
use crate::entity::{Entity, Words};
use crate::save::SaveError;
use crate::support::Values;
use crate::world::World;
use serde::de::MapAccess;
use std::io::Read;

/// A scene's file, whose links are yet to be checked.
pub(crate) struct ListedScene {
    pub entities: Vec<ListedEntity>,
    text: String,
    words: Words,
}

impl ListedScene {
    pub fn read(world: &World, format: Format, from: &mut dyn Read) -> Result<Self, SaveError> {
        let (mut file, mut words) = (format.open(from)?, Words::default());
        let text = file.text().to_owned();
        let mut parse =
            || required(file.parse(Reading::new(world, FileKind::Scene)?)?.scene, "scene");
        if text.is_empty() {
            return Ok(Self { entities: parse()?, text, words });
        }
        let mut entities = words.lend(&mut parse)?;
        // A word that is no id is a mistake, or was meant for a later variant of an `untagged` enum.
        if words.keep_only(entities.iter().filter_map(|entity| entity.id)) {
            entities = words.lend(parse)?;
        }
        Ok(Self { entities, text, words })
    }

    /// `why` is told how the file spells the handle. The error has the place of its first mention.
    pub fn invalid(&self, handle: Entity, why: fn(&str) -> String) -> SaveError {
        let (text, spelled) = (&self.text, format!("\"{}\"", self.words.spelling(handle)));
        let mention = text.matches(&spelled).next();
        let place = mention.map(|mention| place(text, mention.as_ptr().addr()));
        SaveError::Invalid(why(&spelled) + &place.unwrap_or_default())
    }
}

/// One entity of a scene's file. It needs an id only if something points at it.
#[derive(Default)]
pub(crate) struct ListedEntity {
    pub id: Option<Entity>,
    pub parent: Option<Entity>,
    /// Siblings, and roots, come in the order of their ranks, and else as they are listed.
    pub rank: u32,
    /// What it requires, and is not to be given.
    pub without: Vec<ComponentIdx>,
    without_names: Vec<String>,
    /// One value of each.
    pub components: Vec<(ComponentIdx, Values)>,
}

impl Fields for ListedEntity {
    const WHAT: &str = "an entity";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        match entry.key {
            "id" => self.id = Some(entry.map.next_value()?),
            "parent" => {
                let wrong = |error| entry.reading.invalid(format!("a `parent` is wrong: {error}"));
                self.parent = Some(entry.map.next_value().map_err(wrong)?);
            }
            "rank" => self.rank = entry.map.next_value()?,
            "without" => self.without_names = entry.map.next_value()?,
            "components" => {
                let columns = Columns::new(Kind::Component, Count::One);
                self.components = entry.fields(columns)?.all;
            }
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }

    fn check(&mut self, reading: &Reading<'_>) -> Result<(), SaveError> {
        let registry = &reading.world.storage().components;
        let mut implied = Vec::from_iter(self.components.iter().map(|column| column.0));
        for &component in &implied {
            let info = registry.info(component);
            if component == ComponentIdx::PARENT {
                let why = "a parent goes in `parent`, beside `components`";
                return Err(SaveError::Invalid(why.into()));
            } else if info.descriptor.clone.is_none() {
                return Err(SaveError::Invalid(format!(
                    "it has `{}`, which must be marked `clone` to be in a scene",
                    info.saved_name()
                )));
            }
        }
        let mut visited = 0;
        while let Some(&requirer) = implied.get(visited).filter(|_| !self.without_names.is_empty())
        {
            for required in &registry.info(requirer).requires {
                let required = registry.required(required);
                implied.extend((!implied.contains(&required)).then_some(required));
            }
            visited += 1;
        }
        for name in &self.without_names {
            match implied.iter().find(|&&required| registry.info(required).saved_name() == name) {
                Some(&required) => self.without.push(required),
                // It need not be required any more, but must not be misspelt.
                None => _ = reading.types.find(name)?,
            }
        }
        check_columns(reading.world, &self.components, 1)
    }
}
