//! The last step of a load or a restore: a new state takes the place of the ordinary entities.

use super::{Hierarchy, Restoring, RowBatch, Storage, Turnover};
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{Entities, Location};
use crate::support::{Panics, Values};

/// A whole state. Each live entity is in exactly one table.
pub(crate) struct WorldState {
    pub entities: Entities,
    pub hierarchy: Hierarchy,
    pub tables: Vec<RowBatch>,
    pub resources: Vec<(ComponentIdx, Values)>,
    /// Those that are out, if they are to change too.
    pub chunks: Option<super::Chunks>,
}

/// What takes the place of the ordinary entities, and of the resources.
pub(crate) enum Replacement<'a> {
    Whole(WorldState),
    Blocks(Restoring<'a>, Vec<(ComponentIdx, Values)>),
}

impl From<WorldState> for Replacement<'_> {
    fn from(state: WorldState) -> Self {
        Self::Whole(state)
    }
}

impl Storage {
    /// Panics if a value that comes or goes with a new state may not be touched on this thread.
    #[track_caller]
    pub fn check_threads_for(&self, state: &Replacement<'_>, covers: fn(&Descriptor) -> bool) {
        self.check_all_threads();
        let mut touched = Vec::from_iter(self.resources().map(|resource| resource.0));
        // A snapshot of this world has the same home thread, and has checked it.
        if let Replacement::Whole(WorldState { tables, resources, .. }) = state {
            let whole = tables.iter().flat_map(|table| &table.columns).chain(resources);
            touched.extend(whole.map(|column| column.0));
            touched.extend(tables.iter().flat_map(|table| &table.partial).map(|one| one.component));
        }
        for component in touched {
            let info = self.components.info(component);
            if info.is_local() && covers(&info.descriptor) {
                self.home.settle_here(&info.name);
            }
        }
    }

    /// Transient resources stay, and so do the transient components of the entities that survive.
    /// [`Self::check_threads_for`] has passed the state.
    pub fn rewind(&mut self, state: Replacement<'_>, turnover: &mut Turnover, panics: &mut Panics) {
        let sparse = self.components.iter().map(|own| own.0).filter(|own| own.is_sparse());
        let transient: Vec<_> = sparse.filter(|&own| turnover.is_transient(self, own)).collect();
        let mut carried = Vec::new();
        let mut dropped = Vec::new();
        for &component in &transient {
            let survives = |&at: &Location| turnover.survives(self.entity_at(at));
            let (moving, ending): (Vec<_>, _) =
                turnover.owners(self, component).partition(survives);
            carried.push(self.take_sparse(component, &moving));
            dropped.push(self.take_sparse(component, &ending).values);
        }

        let resources = match state {
            Replacement::Blocks(restoring, resources) => {
                self.restore(restoring, panics);
                resources
            }
            Replacement::Whole(WorldState { entities, hierarchy, tables, resources, chunks }) => {
                dropped.extend(chunks.into_iter().flat_map(|chunks| self.chunks.replace(chunks)));
                let old = self.evacuate(self.occupied_ordinary());
                dropped
                    .extend(old.into_iter().flat_map(RowBatch::into_values).map(|column| column.1));
                self.entities.replace_ordinary(entities);
                self.hierarchy.replace_ordinary(hierarchy);
                let partial =
                    Vec::from_iter(tables.into_iter().flat_map(|table| self.settle(table)));
                partial.into_iter().for_each(|column| self.give(column, panics));
                self.mark_all_under_global();
                resources
            }
        };
        carried.into_iter().for_each(|column| self.give(column, panics));
        dropped.into_iter().for_each(|mut values| values.clear(panics));

        let held = self.resources().map(|resource| (resource.0, None));
        let is_replaced = |resource| resources.iter().any(|new| new.0 == resource);
        let stays = |resource| turnover.is_transient(self, resource) || is_replaced(resource);
        let leaving: Vec<_> = held.filter(|held| !stays(held.0)).collect();
        let arriving = resources.into_iter().map(|(component, value)| (component, Some(value)));
        for (component, value) in leaving.into_iter().chain(arriving) {
            if let Some(mut old) = self.replace_resource(component, value) {
                old.clear(panics);
            }
        }
        turnover.finish(self, panics);
    }
}
