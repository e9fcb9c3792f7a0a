//! The public face: [`World`], in a file for each topic.

#![allow(unsafe_code, reason = "the world is `Send`")]

mod access;
mod disabling;
mod driver;
mod dropping;
mod entities;
mod hierarchy;
mod report;
mod resources;
mod running;
mod schedules;
mod scope;
mod states;

pub(crate) use driver::HookCommands;
pub use scope::Scope;

use crate::entity::Entity;
use crate::hook::{Aftermath, Hooks};
use crate::index::Indexes;
use crate::param::{Cause, Shared};
use crate::query::WorldData;
use crate::relation::Relations;
use crate::schedule::Scheduler;
use crate::storage::Storage;
use crate::support::{Panics, UnderWay};
use dropping::DroppedHere;

/// Entities, their components, resources, indexes and systems.
///
/// Structural changes take `&mut World`. Whatever reads or writes values takes `&World`, and the
/// ledger polices it: see [`claims`](Self::claims). It is `Send` and not `Sync`, as threads come
/// from the scheduler.
///
/// After a panic in any user code, `Drop` included, the world is consistent and usable.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Pos(f32);
/// #[derive(Component)] struct Vel(f32);
///
/// let mut world = World::new();
/// let ball = world.spawn((Pos(0.0), Vel(2.0)));
/// world.add_systems(|pos: &mut Pos, vel: &Vel| pos.0 += vel.0);
/// world.tick()?;
/// assert_eq!(world.get::<Pos>(ball).unwrap().0, 2.0);
/// # Ok::<(), RunError>(())
/// ```
pub struct World {
    pub(crate) scheduler: DroppedHere<Scheduler>,
    pub(crate) hooks: Hooks,
    pub(crate) relations: DroppedHere<Relations>,
    pub(crate) shared: DroppedHere<Shared>,
    /// What `spawn_batch` lends, where hooks' commands may have moved the new rows.
    spawned: Vec<Entity>,
    #[cfg(feature = "serde")]
    pub(crate) checksum: std::cell::RefCell<crate::save::Checksum>,
    state_changes: states::StateChanges,
    /// The calls of `resource_scope`.
    pub(crate) lending: UnderWay,
    #[cfg(feature = "serde")]
    pub(crate) mirroring: crate::mirror::Mirroring,
}

// SAFETY: every `Rc` and pointer inside leads to something that the same world owns. Systems,
// commands, events and components are `Send`, except those of `thread = "world"`, which `HomeThread` lets
// no other thread touch or drop.
unsafe impl Send for World {}

impl World {
    /// An empty world. It starts no thread.
    pub fn new() -> Self {
        let (queue, events, named_threads) = Default::default();
        let (data, indexes) = (WorldData::new(), Indexes::new());
        let (hooks, spawned, state_changes, lending) = Default::default();
        Self {
            scheduler: Scheduler::default().into(),
            hooks,
            relations: Relations::default().into(),
            shared: Shared { data, indexes, queue, events, named_threads }.into(),
            spawned,
            state_changes,
            lending,
            #[cfg(feature = "serde")]
            checksum: crate::save::Checksum::new().into(),
            #[cfg(feature = "serde")]
            mirroring: Default::default(),
        }
    }

    /// Every call on `&mut World` starts here: no holder is left, so forgotten claims end.
    #[inline]
    pub(crate) fn exclusive(&mut self) -> &mut Storage {
        self.shared.data.ledger.reset();
        &mut self.shared.data.storage
    }

    #[inline]
    pub(crate) fn storage(&self) -> &Storage {
        &self.shared.data.storage
    }

    pub(crate) fn discard_commands(&mut self, panics: &mut Panics) {
        let Shared { queue, data, .. } = &mut *self.shared;
        queue.get_mut().discard_all(&mut data.storage.entities, panics);
    }

    /// Sends an event to every [`EventReader`](crate::EventReader) of its type. If there is none,
    /// it is dropped.
    pub fn send<E: Send + Sync + 'static>(&mut self, event: E) {
        let backlog = self.exclusive().backlog;
        self.shared.events.send(event, backlog);
    }

    /// Lets files drop the unread events of this type. Without it, saving is refused while an added
    /// system has some. Snapshots hold them either way.
    pub fn mark_transient<E: Send + Sync + 'static>(&mut self) {
        let channel = self.shared.events.open::<E>();
        self.shared.events.transient.insert(channel as u32);
    }

    /// Sets a hard cap on the events of each type, and the removals of each component, that are kept
    /// for a reader that falls behind. Past it the oldest go, and the reader's next run has a
    /// [`Failure::Overflow`](crate::Failure::Overflow).
    ///
    /// Without a cap, all that was sent during the last 64 runs is kept. So are 4,194,304 older ones
    /// for a reader that was added, and 65,536 for one that was only passed to [`run`](Self::run).
    pub fn set_backlog(&mut self, events: usize) {
        self.exclusive().backlog.cap = Some(events);
    }

    /// Gives back the memory that the present entities do not need. Each slot that an entity has ever
    /// had keeps twelve bytes, by which its old handles stay dead.
    pub fn shrink_to_fit(&mut self) {
        self.exclusive();
        self.shared.data.shrink_to_fit();
        let Shared { data, indexes, queue, events, .. } = &mut *self.shared;
        indexes.shrink_to_fit(&data.storage);
        queue.get_mut().shrink_to_fit();
        events.channels.iter_mut().for_each(|channel| channel.shrink_to_fit());
        self.hooks.shrink_to_fit();
        self.relations.shrink_to_fit();
        data.storage.timeline.get_mut().prune();
        self.spawned = Vec::new();
        #[cfg(feature = "serde")]
        self.checksum.get_mut().forget(&data.storage);
        self.scheduler.shrink_to_fit();
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

/// Finalizers run first, while all resources are alive. Waiting commands are discarded.
impl Drop for World {
    fn drop(&mut self) {
        self.exclusive();
        let mut aftermath = Aftermath::default();
        if !self.hooks.is_empty() {
            self.finalize_all(Cause::WorldDropped, &mut aftermath);
        }
        self.discard_commands(&mut aftermath.panics);
        aftermath.panics.resume_unless_unwinding();
    }
}
