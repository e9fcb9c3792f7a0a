//! Reads the outermost map of a file.

use super::VERSION;
use super::checks::Checks;
use super::chunk::FileChunk;
use super::collector::Strictness;
use super::layout::FileWorld;
use super::listing::Listing;
use super::reading::{Entry, Fields, FileKind, Map, Reading, required};
use super::scene_layout::ListedEntity;
use super::version1::Version1;
use crate::save::SaveError;
use crate::world::World;
use serde::de::{DeserializeSeed, Deserializer, MapAccess};

/// The versions have no other field in common, so `version` may come last, as in a sorted file.
#[derive(Default)]
pub(super) struct Contents {
    version: Option<u32>,
    world: Option<FileWorld>,
    pub scene: Option<Vec<ListedEntity>>,
    pub chunk: Option<FileChunk>,
    checks: Option<Checks>,
    version1: Option<Version1>,
    has_changed_types: bool,
}

impl Fields for Contents {
    const WHAT: &str = "a saved file";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        let reading = entry.reading;
        match entry.key {
            "version" => match entry.map.next_value()? {
                version @ 1..=VERSION => self.version = Some(version),
                found => return Err(reading.fail(SaveError::Version { found, newest: VERSION })),
            },
            "world" => {
                self.begin(reading, FileKind::World).map_err(|error| reading.fail(error))?;
                self.world = Some(entry.fields(FileWorld::default())?);
            }
            "scene" => {
                self.begin(reading, FileKind::Scene).map_err(|error| reading.fail(error))?;
                self.scene = Some(entry.list()?);
            }
            "chunk" => {
                self.begin(reading, FileKind::Chunk).map_err(|error| reading.fail(error))?;
                self.chunk = Some(entry.fields(FileChunk::default())?);
            }
            // It was checked before the file was parsed.
            "checksum" => _ = entry.map.next_value::<u32>()?,
            "checks" => self.checks = Some(entry.map.next_value()?),
            _ => self.version1.get_or_insert_default().read(entry)?,
        }
        Ok(())
    }

    fn check(&mut self, _: &Reading<'_>) -> Result<(), SaveError> {
        match (required(self.version, "version")?, &self.world, &self.version1) {
            (1, ..) if self.scene.is_some() => Err(SaveError::Invalid(format!(
                "it says `version` 1, which had no scenes: write 2 or {VERSION}"
            ))),
            (1, None, _) | (2.., _, None) => Ok(()),
            (version, ..) => Err(SaveError::Invalid(format!(
                "it says `version` {version}, but has the fields of another"
            ))),
        }
    }
}

impl Contents {
    pub fn read<'de, D: Deserializer<'de>>(
        reading: Reading<'_>,
        from: D,
    ) -> Result<Self, SaveError> {
        let contents = Map(&reading, Self::default()).deserialize(from);
        contents.map_err(|error| reading.explain(error))?.settle(reading)
    }

    fn begin(&self, reading: &Reading<'_>, kind: FileKind) -> Result<(), SaveError> {
        reading.strictness.set(match self.version {
            _ if kind == FileKind::Scene && !reading.text.is_empty() => Strictness::Exact,
            Some(..3) => Strictness::Lenient,
            _ => Strictness::NoRenaming,
        });
        let why = match kind {
            _ if kind == reading.expected => return Ok(()),
            FileKind::World => "it is a saved world: read it with `load_as`",
            FileKind::Scene => "it has a scene: read it with `load_scene`",
            FileKind::Chunk => "it has a chunk: read it with `reload_from`",
        };
        Err(SaveError::Invalid(why.into()))
    }

    /// The checks that need the whole file.
    pub fn settle(mut self, reading: Reading<'_>) -> Result<Self, SaveError> {
        if self.version == Some(1) {
            self.begin(&reading, FileKind::World)?;
        }
        self.has_changed_types = reading.has_changed_types.get();
        reading.doubts.take().settle(self.checks.take()).map(|()| self)
    }

    pub fn into_listing(self, world: &World) -> Result<Listing, SaveError> {
        match self.version {
            Some(1) => {
                self.version1.unwrap_or_default().into_listing(world, !self.has_changed_types)
            }
            _ => required(self.world, "world")?.into_listing(world),
        }
    }
}
