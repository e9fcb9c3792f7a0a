//! The public face: [`World`], in a file for each topic.

#![allow(unsafe_code, reason = "the world is `Send`")]

mod access;
mod entities;
mod hierarchy;
mod report;
mod resources;
mod scope;

pub use scope::Scope;

use crate::index::Indexes;
use crate::query::Core;
use crate::storage::Storage;
use crate::support::{NamedThreads, Panics};
use crate::system::{Cause, Events, Failure, Queue, Scheduler};
use std::cell::RefCell;

/// Entities, their components, resources, indexes and systems.
///
/// Structural changes take `&mut World`. Whatever reads or writes values takes `&World`, and the
/// ledger polices it: see [`claims`](Self::claims). It is `Send` and not `Sync`, as threads come
/// from the scheduler.
///
/// After a panic in any user code, `Drop` included, the world is consistent and usable.
pub struct World {
    pub(crate) scheduler: Scheduler,
    pub(crate) shared: Shared,
}

/// The part of a world that running systems borrow.
pub(crate) struct Shared {
    pub core: Core,
    pub indexes: Indexes,
    pub queue: RefCell<Queue>,
    pub events: Events,
    pub named_threads: NamedThreads,
}

// SAFETY: every `Rc` and pointer inside leads to something that the same world owns. Systems,
// commands, events and components are `Send`, except those of `thread = "world"`, which `Home` lets
// no other thread touch or drop.
unsafe impl Send for World {}

impl World {
    /// An empty world. It starts no thread.
    pub fn new() -> Self {
        let (queue, events, named_threads) = Default::default();
        let shared =
            Shared { core: Core::new(), indexes: Indexes::new(), queue, events, named_threads };
        Self { scheduler: Scheduler::default(), shared }
    }

    /// Every call on `&mut World` starts here: no holder is left, so forgotten claims end.
    #[inline(always)]
    pub(crate) fn exclusive(&mut self) -> &mut Storage {
        self.shared.core.ledger.reset();
        &mut self.shared.core.storage
    }

    #[inline(always)]
    pub(crate) fn storage(&self) -> &Storage {
        &self.shared.core.storage
    }

    pub(crate) fn discard_commands(&mut self, panics: &mut Panics) {
        self.shared.queue.get_mut().discard_all(&mut self.shared.core.storage.entities, panics);
    }

    /// Sends an event to every [`EventReader`](crate::EventReader) of its type. If there is none,
    /// it is dropped.
    pub fn send<E: Send + Sync + 'static>(&mut self, event: E) {
        let backlog = self.exclusive().backlog;
        self.shared.events.send(event, backlog);
    }

    /// Sets how many events of each type, and removals of each component, are kept for a reader
    /// that falls behind. Past that the oldest go, and the reader's next run has a
    /// [`Failure::Overflow`]. The default is 4,194,304.
    pub fn set_backlog(&mut self, notices: usize) {
        self.exclusive().backlog = notices;
    }
}

impl Shared {
    /// Moves the duplicates that some indexes have found to `failures`.
    #[cold]
    pub fn report_duplicates(
        &mut self,
        wanted: impl Fn(usize) -> bool,
        failures: &mut Vec<Failure>,
    ) {
        for (index, found) in self.indexes.take_duplicates(wanted) {
            failures.push(Failure::Duplicate {
                index,
                key: found.key,
                kept: found.kept,
                hidden: found.hidden,
            });
        }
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
        let mut panics = if self.has_finalizers() {
            self.finalize_all(Cause::WorldDropped)
        } else {
            Panics::default()
        };
        self.discard_commands(&mut panics);
        panics.resume_unless_unwinding();
    }
}
