//! Replacing everything at once: `clear`, and the last step of a load or a restore.

use super::{Hierarchy, Restoring, Storage, Turnover};
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{ArchetypeIdx, Entities, Entity, Location, Role};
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
    /// Despawns every entity.
    #[track_caller]
    pub(super) fn clear(&mut self, panics: &mut Panics) {
        self.check_all_threads();
        self.hierarchy = Hierarchy::default();
        if !self.chunks.is_empty() {
            let unloaded = Vec::from_iter(self.entities.unloaded());
            unloaded.into_iter().rev().for_each(|(entity, _)| self.entities.abandon(entity));
        }
        // Last first, so that the next spawns get ascending ids.
        for table in self.evacuate(self.occupied()).into_iter().rev() {
            table.entities.iter().rev().for_each(|&entity| self.entities.free(entity));
            let origin = &self.archetypes[table.origin.expect("it is this storage's").get()];
            let column = |component| &**origin.column(component).expect("it held the values");
            for (component, mut values) in table.columns {
                self.directory.log_losses(column(component).heard(), &table.entities, self.backlog);
                values.clear(panics);
            }
            for PartialColumn { component, owners, mut values } in table.partial {
                self.directory.log_losses(column(component).heard(), &owners, self.backlog);
                values.clear(panics);
            }
        }
        if self.entities.is_replica() {
            self.forget_ordinary(Role::Joining);
        }
    }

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
