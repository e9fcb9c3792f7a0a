//! Saving to files, and which types a file or a snapshot covers.

#[cfg(feature = "serde")]
mod checksum;
mod columns;
mod error;
#[cfg(feature = "serde")]
mod file;
#[cfg(feature = "rollback")]
mod transient;

#[cfg(feature = "serde")]
pub(crate) use checksum::Checksum;
#[cfg(feature = "serde")]
pub use checksum::Difference;
pub use error::SaveError;
#[cfg(feature = "serde")]
pub use file::Format;
#[cfg(feature = "serde")]
pub(crate) use file::{ChunkOutline, ListedChunk, ListedEntity, ListedScene, SceneOutline};

use crate::component::{ComponentIdx, Descriptor};
use crate::entity::ArchetypeIdx;
use crate::support::sort_seldom;
use crate::world::World;

/// Which types one way of saving covers.
#[derive(Clone, Copy)]
pub(crate) struct Coverage {
    /// The option that marks them.
    option: &'static str,
    pub covers: fn(&Descriptor) -> bool,
}

impl Coverage {
    pub const SNAPSHOT: Self =
        Self { option: "clone", covers: |descriptor| descriptor.clone.is_some() };
    #[cfg(feature = "serde")]
    const FILE: Self = Self { option: "save", covers: |descriptor| descriptor.codec.is_some() };
}

impl World {
    /// Refuses a world in which something would be lost without a word.
    pub(crate) fn check_coverage(&self, coverage: Coverage) -> Result<(), SaveError> {
        let storage = self.storage();
        if storage.entities.is_replica() {
            return Err(SaveError::Replica);
        }
        let commands = self.shared.queue.borrow().len();
        if self.lending.count() > 0 {
            return Err(SaveError::LentResource);
        }
        if commands > 0 {
            return Err(SaveError::WaitingCommands(commands));
        }
        let is_held = |component| {
            let holds = |&at: &ArchetypeIdx| {
                let archetype = storage.archetype(at);
                let has_values =
                    archetype.column(component).is_some_and(|column| !column.is_empty());
                has_values && archetype.len() > 0 && !archetype.is_transient
            };
            storage.resource(component).is_some()
                || storage.archetypes_having(component).iter().any(holds)
        };
        let unmarked = storage.components.iter().filter(|(component, info)| {
            !(coverage.covers)(&info.descriptor)
                && !info.descriptor.transient
                && is_held(*component)
        });
        let infos = Vec::from_iter(unmarked.map(|(_, info)| info));
        SaveError::check_marks(coverage.option, infos.iter().map(|info| &**info), coverage.covers)
    }

    /// An archetype's components, or the resources.
    fn held_in(&self, at: ArchetypeIdx) -> Vec<ComponentIdx> {
        match at {
            ArchetypeIdx::RESOURCES => {
                self.storage().resources().map(|resource| resource.0).collect()
            }
            _ => {
                let archetype = self.storage().archetype(at);
                let held = archetype.all_columns().filter(|column| !column.is_empty());
                held.map(|column| column.component).collect()
            }
        }
    }

    /// Those of them that are covered, in the order of their saved names.
    pub(crate) fn covered(&self, at: ArchetypeIdx, coverage: Coverage) -> Vec<ComponentIdx> {
        let info = |component| self.storage().components.info(component);
        let mut covered = self.held_in(at);
        covered.retain(|&held| (coverage.covers)(&info(held).descriptor));
        sort_seldom(&mut covered, |&one, &other| {
            info(one).saved_name().cmp(info(other).saved_name())
        });
        covered
    }
}
