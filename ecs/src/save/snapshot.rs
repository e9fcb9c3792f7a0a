//! Copies of a world in memory.
#![allow(unsafe_code, reason = "a snapshot is `Send`")]

use super::columns::on_thread_of;
use super::{Coverage, SaveError};
use crate::component::{ComponentIdx, ComponentInfo, Descriptor, WORLD_THREAD};
use crate::entity::{ArchetypeIdx, Entities};
use crate::key::Schema;
use crate::storage::{HomeThread, PartialColumn, RowBatch, WorldState};
use crate::support::{Panics, Values, copied};
use crate::world::World;
use std::sync::{Arc, Mutex, PoisonError};

/// A copy of a world's entities, and of its components and resources that are marked `clone`.
/// Cloning it is cheap, and shares the copy.
#[derive(Clone)]
pub struct Snapshot(Arc<Mutex<Frozen>>);

struct Frozen {
    world: u64,
    home: HomeThread,
    state: WorldState,
    /// What each of the state's component numbers stands for, so that another world can restore it.
    types: foldhash::HashMap<ComponentIdx, ComponentInfo>,
}

// SAFETY: its values are `Send`, except those of `thread = "world"`, which `home` lets no other
// thread clone or drop.
unsafe impl Send for Frozen {}

impl Drop for Frozen {
    fn drop(&mut self) {
        let WorldState { tables, resources, .. } = &mut self.state;
        let mut panics = Panics::default();
        for (component, values) in
            tables.drain(..).flat_map(RowBatch::into_values).chain(resources.drain(..))
        {
            self.home.dispose(&self.types[&component], values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}

fn cloner(descriptor: &Descriptor) -> fn(&Values) -> Values {
    descriptor.clone.expect("a snapshot holds only what is marked `clone`")
}

impl World {
    /// Copies the entities, the hierarchy, and the components and resources marked `clone`.
    ///
    /// # Errors
    /// If the world holds a type that is marked neither `clone` nor `transient`, or has waiting
    /// commands.
    ///
    /// # Panics
    /// If a holder is writing one of them.
    #[track_caller]
    pub fn snapshot(&self) -> Result<Snapshot, SaveError> {
        self.check_coverage(Coverage::SNAPSHOT)?;
        let mut types = foldhash::HashMap::default();
        let mut tables = Vec::new();
        for at in [ArchetypeIdx::RESOURCES].into_iter().chain(self.storage().occupied()) {
            let (mut columns, mut partial) = (Vec::new(), Vec::new());
            for component in self.covered(at, Coverage::SNAPSHOT) {
                let info = types
                    .entry(component)
                    .or_insert_with(|| (*self.storage().components.info(component)).clone());
                let copy = |values: &Values| {
                    on_thread_of(info, &self.shared.named_threads, values, cloner(&info.descriptor))
                };
                if !component.is_sparse() {
                    columns.push((component, self.read_column(at, component, copy)));
                    continue;
                }
                let (mut owners, mut values) = (Vec::new(), Values::empty(info.descriptor.item));
                self.read_slices(at, component, |slice, entities| {
                    values.extend(copy(slice));
                    owners.extend_from_slice(entities);
                });
                partial.push(PartialColumn { component, owners, values });
            }
            tables.push(RowBatch {
                origin: Some(at),
                entities: copied(self.storage().archetype(at).entities()),
                columns,
                partial,
            });
        }
        let resources = tables.remove(0).columns;
        let storage = self.storage();
        let state = WorldState {
            entities: storage.entities.clone(),
            hierarchy: storage.hierarchy.clone(),
            tables,
            resources,
        };
        Ok(Snapshot(Arc::new(Mutex::new(Frozen {
            world: self.shared.data.serial,
            home: storage.home.clone(),
            state,
            types,
        }))))
    }

    /// Returns to a snapshot: its handles, hierarchy, future ids and values. Indexes answer for the
    /// restored state, and to change filters everything is new.
    ///
    /// No finalizer runs. Unread events and removals are dropped, and `Local`s are not rewound.
    /// Transient resources stay, and so do the transient components of entities that survive.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot), or if the snapshot is of another world and has a
    /// dynamic component that this one lacks.
    #[track_caller]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SaveError> {
        self.exclusive();
        self.check_coverage(Coverage::SNAPSHOT)?;
        let frozen = snapshot.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_own = frozen.world == self.shared.data.serial;
        let copy_values = |component: &ComponentIdx, values: &Values| {
            let info = &frozen.types[component];
            if info.is_local() {
                frozen.home.check_borrow(&info.name, WORLD_THREAD);
            }
            let component = if is_own { *component } else { self.counterpart(info)? };
            Ok((
                component,
                on_thread_of(info, &self.shared.named_threads, values, cloner(&info.descriptor)),
            ))
        };
        let copy = |(component, values): &(ComponentIdx, Values)| copy_values(component, values);
        let copy_partial = |column: &PartialColumn| {
            let (component, values) = copy_values(&column.component, &column.values)?;
            Ok(PartialColumn { component, owners: copied(&column.owners), values })
        };
        let table = |table: &RowBatch| {
            let partial =
                table.partial.iter().map(copy_partial).collect::<Result<_, SaveError>>()?;
            let columns = table.columns.iter().map(copy).collect::<Result<_, _>>()?;
            Ok(RowBatch {
                origin: table.origin.filter(|_| is_own),
                entities: copied(&table.entities),
                columns,
                partial,
            })
        };
        let state = WorldState {
            tables: frozen.state.tables.iter().map(table).collect::<Result<_, SaveError>>()?,
            resources: frozen.state.resources.iter().map(copy).collect::<Result<_, _>>()?,
            entities: Entities::clone(&frozen.state.entities),
            hierarchy: frozen.state.hierarchy.clone(),
        };
        drop(frozen);
        self.rewind(state, Coverage::SNAPSHOT, true);
        Ok(())
    }

    /// This world's number for another world's component.
    fn counterpart(&self, other: &ComponentInfo) -> Result<ComponentIdx, SaveError> {
        let components = &self.storage().components;
        let Some(schema): Option<&Schema> = other.schema.as_ref() else {
            return Ok(components.described(&other.descriptor));
        };
        let same = |&own: &ComponentIdx| {
            components.info(own).schema.as_ref() == Some(schema)
                && components.info(own).descriptor.clone.is_some()
        };
        components
            .named(&other.name)
            .filter(same)
            .ok_or_else(|| SaveError::UnknownType(other.name.to_string()))
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = &self.0.lock().unwrap_or_else(PoisonError::into_inner).state;
        f.debug_struct("Snapshot")
            .field("entities", &state.entities.len())
            .field("resources", &state.resources.len())
            .finish()
    }
}
