//! Replacing everything at once: `clear`, and the last step of a load or a restore.

use super::{Hierarchy, Storage};
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{ArchetypeIdx, Entities, Entity};
use crate::support::{Panics, Values};

/// An archetype's rows, outside any world.
pub(crate) struct RowBatch {
    /// The archetype in which the entity table puts these rows, from row 0 on.
    pub origin: Option<ArchetypeIdx>,
    pub entities: Vec<Entity>,
    pub columns: Vec<(ComponentIdx, Values)>,
}

/// A whole state. Each live entity is in exactly one table.
pub(crate) struct WorldState {
    pub entities: Entities,
    pub hierarchy: Hierarchy,
    pub tables: Vec<RowBatch>,
    pub resources: Vec<(ComponentIdx, Values)>,
}

impl Storage {
    /// Despawns every entity.
    #[track_caller]
    pub(super) fn clear(&mut self, panics: &mut Panics) {
        self.check_all_threads();
        self.hierarchy = Hierarchy::default();
        // Last first, so that the next spawns get ascending ids.
        for table in self.evacuate().into_iter().rev() {
            table.entities.iter().rev().for_each(|&entity| self.entities.free(entity));
            for (component, mut values) in table.columns {
                self.directory.log_losses(component, &table.entities, self.backlog);
                values.clear(panics);
            }
        }
    }

    /// Resources of types that the state does not cover stay, and with `keep_transient` so do such
    /// components of the entities that survive.
    #[track_caller]
    pub fn rewind(
        &mut self,
        state: WorldState,
        covers: fn(&Descriptor) -> bool,
        keep_transient: bool,
        panics: &mut Panics,
    ) {
        self.check_all_threads();
        let arriving = state.tables.iter().flat_map(|table| &table.columns).chain(&state.resources);
        let transient =
            |storage: &Self, component| !covers(&storage.components.info(component).descriptor);
        let resources = self.resources().map(|resource| resource.0);
        let leaving: Vec<_> = resources.filter(|&own| !transient(self, own)).collect();
        for component in arriving.map(|column| column.0).chain(leaving.iter().copied()) {
            let info = self.components.info(component);
            if info.is_local() {
                self.home.settle_here(&info.name);
            }
        }

        let old_tables = self.evacuate();
        (self.entities, self.hierarchy) = (state.entities, state.hierarchy);
        state.tables.into_iter().for_each(|table| self.settle(table));
        self.mark_all_under_global();
        for table in old_tables {
            for (component, mut values) in table.columns {
                if keep_transient && transient(self, component) {
                    self.give_back(component, values, &table.entities, panics);
                } else {
                    values.clear(panics);
                }
            }
        }
        let leaving = leaving.into_iter().map(|component| (component, None));
        let arriving =
            state.resources.into_iter().map(|(component, value)| (component, Some(value)));
        for (component, value) in leaving.chain(arriving) {
            if let Some(mut old) = self.replace_resource(component, value) {
                old.clear(panics);
            }
        }
        for entry in self.directory.entries() {
            if let Some(readers) = &mut entry.readers {
                readers.removals.clear();
            }
            *entry.version.get_mut() += 1;
        }
        self.rewinds += 1;
    }
}
