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
    /// Each has a value for every row.
    pub columns: Vec<(ComponentIdx, Values)>,
    /// Other components, which only some rows have. Either list may hold sparse components and others.
    pub partial: Vec<PartialColumn>,
}

pub(crate) struct PartialColumn {
    pub component: ComponentIdx,
    /// The entity of each value.
    pub owners: Vec<Entity>,
    pub values: Values,
}

impl RowBatch {
    pub fn into_values(self) -> impl Iterator<Item = (ComponentIdx, Values)> {
        self.columns
            .into_iter()
            .chain(self.partial.into_iter().map(|own| (own.component, own.values)))
    }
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
            for PartialColumn { component, owners, mut values } in table.partial {
                self.directory.log_losses(component, &owners, self.backlog);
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
        let partial = state.tables.iter().flat_map(|table| &table.partial).map(|own| own.component);
        for component in
            arriving.map(|column| column.0).chain(partial).chain(leaving.iter().copied())
        {
            let info = self.components.info(component);
            if info.is_local() {
                self.home.settle_here(&info.name);
            }
        }

        let old_tables = self.evacuate();
        (self.entities, self.hierarchy) = (state.entities, state.hierarchy);
        let partial: Vec<_> =
            state.tables.into_iter().flat_map(|table| self.settle(table)).collect();
        partial.into_iter().for_each(|column| self.give(column, panics));
        self.mark_all_under_global();
        for mut table in old_tables {
            for column in table
                .partial
                .extract_if(.., |own| keep_transient && transient(self, own.component))
                .collect::<Vec<_>>()
            {
                self.give(column, panics);
            }
            table.into_values().for_each(|(_, mut values)| values.clear(panics));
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
