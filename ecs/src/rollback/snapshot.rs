//! Copies of a world in memory.
#![allow(unsafe_code, reason = "a snapshot is `Send`")]

use super::rewind::Memories;
use crate::component::{ComponentIdx, ComponentInfo, Descriptor, WORLD_THREAD};
use crate::entity::{ArchetypeIdx, Entities};
use crate::key::Schema;
use crate::save::{Coverage, SaveError, on_thread_of};
use crate::storage::{Hierarchy, HomeThread, PartialColumn, RowBatch, WorldState};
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
    hierarchy: Hierarchy,
    tables: Vec<RowBatch>,
    resources: Vec<(ComponentIdx, Values)>,
    memories: Memories,
    /// What each of the state's component numbers stands for, so that another world can restore it.
    types: foldhash::HashMap<ComponentIdx, ComponentInfo>,
}

// SAFETY: its values are `Send`, except those of `thread = "world"`, which `home` lets no other
// thread clone or drop. What it shares with its world is behind `Arc`s, and is only read or dropped.
unsafe impl Send for Frozen {}

impl Drop for Frozen {
    fn drop(&mut self) {
        let Self { tables, resources, .. } = self;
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
    /// Copies the entities, the hierarchy, the components and resources marked `clone`, and all that
    /// systems remember: `Local`s, unread events and removals, and what their filters have seen. It
    /// changes nothing that a later call can see.
    ///
    /// # Errors
    /// Inside a run, or if the world holds a type that is marked neither `clone` nor `transient`.
    ///
    /// # Panics
    /// If a holder is writing one of them.
    #[track_caller]
    pub fn snapshot(&self) -> Result<Snapshot, SaveError> {
        self.check_rollback()?;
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
        let memories = Memories {
            systems: self.scheduler.remember(&self.shared),
            indexes: self.shared.indexes.remember(&self.scheduler.has_seen(&self.shared)),
            transient: self.transient_entities(Coverage::SNAPSHOT).into_iter().collect(),
            bookmark: storage.timeline.borrow_mut().mark(&storage.entities),
        };
        Ok(Snapshot(Arc::new(Mutex::new(Frozen {
            world: self.shared.data.serial,
            home: storage.home.clone(),
            hierarchy: storage.hierarchy.clone(),
            tables,
            resources,
            memories,
            types,
        }))))
    }

    fn check_rollback(&self) -> Result<(), SaveError> {
        if self.scheduler.is_running() || self.hooks.nested_calls() > 0 {
            return Err(SaveError::InsideRun);
        }
        self.check_coverage(Coverage::SNAPSHOT)
    }

    /// Returns to a snapshot. The same calls then give the same world, ids, order and errors as they
    /// would have given right after it was taken. A system that it does not know starts afresh.
    ///
    /// What is `transient` stays outside, and takes this as an ordinary change: resources, schedules,
    /// and the components of the entities that survive. The finalizers of the transient values that
    /// are dropped are called with [`Cause::Rewound`](crate::Cause::Rewound), and afterwards the
    /// initializers whose `not` names a transient component. No other hook is called.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot), or if the snapshot is of another world and has a
    /// dynamic component that this one lacks.
    #[track_caller]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SaveError> {
        self.exclusive();
        self.check_rollback()?;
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
            tables: frozen.tables.iter().map(table).collect::<Result<_, SaveError>>()?,
            resources: frozen.resources.iter().map(copy).collect::<Result<_, _>>()?,
            entities: Entities::clone(frozen.memories.bookmark.moment.entities()),
            hierarchy: frozen.hierarchy.clone(),
        };
        let memories = frozen.memories.clone();
        drop(frozen);
        self.rewind(state, Coverage::SNAPSHOT, Some(memories));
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
        let frozen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        f.debug_struct("Snapshot")
            .field("entities", &frozen.memories.bookmark.moment.entities().len())
            .field("resources", &frozen.resources.len())
            .finish()
    }
}
