//! Copies of a world in memory.
#![allow(unsafe_code, reason = "a snapshot is `Send`")]

use super::rewind::Memories;
use crate::component::{ComponentIdx, ComponentInfo, on_thread_of};
use crate::entity::ArchetypeIdx;
use crate::key::Schema;
use crate::save::{Coverage, SaveError};
use crate::storage::{Baseline, HomeThread, Image, Replacement, WorldState};
use crate::support::{NamedThreads, Panics, Values};
use crate::world::World;
use std::sync::{Arc, Mutex, PoisonError};

/// A copy of a world's entities, and of its components and resources that are marked `clone`. It
/// shares with the world's last snapshot whatever has not changed since. Cloning it is cheap.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Clone, Copy)] #[component(clone)] struct Health(u32);
///
/// let mut world = World::new();
/// let ada = world.spawn(Health(10));
/// let before = world.snapshot()?;
/// world.despawn(ada)?;
/// world.restore(&before)?;
/// assert_eq!(world.get::<Health>(ada)?.0, 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Snapshot(Arc<Mutex<Frozen>>);

struct Frozen {
    /// The epoch of its world's chunks, and whether any was out.
    chunks: (u64, bool),
    image: Image,
    baseline: Arc<Baseline>,
    resources: Vec<(ComponentIdx, ComponentInfo, Values)>,
    memories: Memories,
    home: HomeThread,
}

// SAFETY: its values are `Send`, except those of `thread = "world"`, which `home` lets no other
// thread clone or drop. Those that it shares with other snapshots are `Sync` too. What it shares with
// its world is behind `Arc`s, and is only read or dropped.
unsafe impl Send for Frozen {}

impl Drop for Frozen {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        self.image.leak_unless_at(&self.home);
        for (_, info, values) in self.resources.drain(..) {
            self.home.dispose(&info, values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}

#[track_caller]
fn cloned(
    info: &ComponentInfo,
    values: &Values,
    home: &HomeThread,
    threads: &NamedThreads,
) -> Values {
    home.check(info);
    let clone = info.descriptor.clone.expect("a snapshot holds only what is marked `clone`");
    on_thread_of(info, threads, values, |values| values.cloned(clone))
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
        self.check_transient(Coverage::SNAPSHOT)?;
        let (storage, threads) = (self.storage(), &self.shared.named_threads);
        let reading = |component, read: &mut dyn FnMut()| {
            let info = storage.components.info(component);
            self.claiming(ArchetypeIdx::NONE, component, || {
                on_thread_of(&info, threads, read, |read| read())
            });
        };
        // SAFETY: the component is claimed, and is read on its thread.
        let (image, baseline) = unsafe { storage.image(&reading) };
        let resources =
            self.covered(ArchetypeIdx::RESOURCES, Coverage::SNAPSHOT).into_iter().map(|resource| {
                let info = (*storage.components.info(resource)).clone();
                let copy = |value: &Values| cloned(&info, value, &storage.home, threads);
                let value = self.read_column(ArchetypeIdx::RESOURCES, resource, copy);
                (resource, info, value)
            });
        let resources = resources.collect();
        let memories = Memories {
            systems: self.scheduler.remember(&self.shared),
            indexes: self.shared.indexes.remember(&self.scheduler.has_seen(&self.shared)),
            settled: self.relations.is_settled(storage),
            bookmark: storage.timeline.borrow_mut().mark(&image.slots),
        };
        let home = storage.home.clone();
        let chunks = (storage.chunks.epoch, !storage.chunks.is_empty());
        Ok(Snapshot(Arc::new(Mutex::new(Frozen {
            chunks,
            image,
            baseline,
            resources,
            memories,
            home,
        }))))
    }

    fn check_rollback(&self) -> Result<(), SaveError> {
        if self.is_inside_run() {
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
        let (image, home) = (frozen.image.clone(), frozen.home.clone());
        let is_ours = self.storage().has_baseline(&frozen.baseline);
        let ((epoch, were_out), chunks) = (frozen.chunks, &self.storage().chunks);
        if epoch != chunks.epoch && (is_ours || were_out || !chunks.is_empty()) {
            return Err(SaveError::AcrossUnload);
        }
        let threads = &self.shared.named_threads;
        let resources = frozen.resources.iter().map(|(resource, info, value)| {
            let resource = if is_ours { *resource } else { self.counterpart(info)? };
            Ok((resource, cloned(info, value, &home, threads)))
        });
        let resources = resources.collect::<Result<_, SaveError>>()?;
        let clone =
            |component, values: &Values| cloned(&image.types[&component], values, &home, threads);
        let memories = frozen.memories.clone();
        let state = if is_ours {
            Replacement::Blocks(self.storage().plan_restore(&image, &clone), resources)
        } else {
            let state = image.to_state(|info| self.counterpart(info), &clone)?;
            Replacement::Whole(WorldState { resources, ..state })
        };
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
            .field("entities", &frozen.image.slots.len())
            .field("resources", &frozen.resources.len())
            .finish()
    }
}
