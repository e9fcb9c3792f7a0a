//! Reads the outermost map of a file.

use super::VERSION;
use super::checks::Checks;
use super::layout::FileWorld;
use super::listing::Listing;
use super::reading::{Entry, Fields, Map, Reading, required};
use super::scene_layout::ListedEntity;
use super::version1::Version1;
use crate::save::SaveError;
use serde::de::{DeserializeSeed, Deserializer, MapAccess};

/// The versions have no other field in common, so `version` may come last, as in a sorted file.
#[derive(Default)]
pub(super) struct Contents {
    version: Option<u32>,
    world: Option<FileWorld>,
    scene: Option<Vec<ListedEntity>>,
    checks: Option<Checks>,
    version1: Option<Version1>,
}

impl Fields for Contents {
    const WHAT: &str = "a saved file";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        match entry.key {
            "version" => match entry.map.next_value()? {
                version @ 1..=VERSION => self.version = Some(version),
                found => {
                    return Err(entry.reading.fail(SaveError::Version { found, newest: VERSION }));
                }
            },
            "world" => self.world = Some(entry.fields(FileWorld::default())?),
            "scene" => self.scene = Some(entry.list()?),
            "checks" => self.checks = Some(entry.map.next_value()?),
            _ => self.version1.get_or_insert_default().read(entry)?,
        }
        Ok(())
    }

    fn check(&self, _: &Reading<'_>) -> Result<(), SaveError> {
        match (required(self.version, "version")?, &self.world, &self.version1) {
            (1, None, _) | (2.., _, None) => Ok(()),
            (version, ..) => Err(SaveError::Invalid(format!(
                "it says `version` {version}, but has the fields of another"
            ))),
        }
    }
}

impl Contents {
    pub fn read<'de, D: Deserializer<'de>>(
        reading: &Reading<'_>,
        from: D,
    ) -> Result<Self, D::Error> {
        Map(reading, Self::default()).deserialize(from)
    }

    pub fn into_scene(self, reading: &Reading<'_>) -> Result<Vec<ListedEntity>, SaveError> {
        if self.world.is_some() || self.version == Some(1) {
            return Err(SaveError::Invalid("it is a saved world: read it with `load_as`".into()));
        }
        reading.doubts.take().settle(self.checks)?;
        required(self.scene, "scene")
    }

    pub fn into_listing(self, reading: &Reading<'_>) -> Result<Listing, SaveError> {
        if self.scene.is_some() {
            return Err(SaveError::Invalid("it has a scene: read it with `load_scene`".into()));
        }
        if self.version == Some(1) {
            return self.version1.unwrap_or_default().into_listing(reading.world);
        }
        reading.doubts.take().settle(self.checks)?;
        required(self.world, "world")?.into_listing(reading.world)
    }
}
