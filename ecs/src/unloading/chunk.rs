//! What an unloaded chunk holds.
#![allow(unsafe_code, reason = "a chunk is `Send`")]

use crate::component::ComponentInfo;
use crate::entity::Entity;
use crate::storage::transfer::Owners;
use crate::storage::{HomeThread, Receipt};
use crate::support::{Panics, Values};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The components of some entities that are out of their world: a part of a map that is far from every
/// player, say. [`World::unload`](crate::World::unload) makes one, and
/// [`World::reload`](crate::World::reload) takes it back.
#[must_use = "dropping it drops its entities' components, and they can never be reloaded"]
pub struct Unloaded(Box<Mutex<Contents>>);

pub(super) struct Contents {
    pub receipt: Arc<Receipt>,
    /// In the order in which queries visited them.
    pub entities: Vec<Entity>,
    pub columns: Vec<Column>,
    pub home: HomeThread,
}

pub(super) struct Column {
    pub info: ComponentInfo,
    pub owners: Owners,
    pub values: Values,
}

// SAFETY: its values are `Send`, except those of `thread = "world"`, which `home` lets no other
// thread touch or drop.
unsafe impl Send for Contents {}

impl Drop for Contents {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        for Column { info, values, .. } in self.columns.drain(..) {
            self.home.dispose(&info, values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}

impl Unloaded {
    pub(super) fn new(contents: Contents) -> Self {
        Self(Box::new(Mutex::new(contents)))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The entities that it took, with any that have been despawned since.
    pub fn entities(&self) -> Vec<Entity> {
        self.lock().entities.clone()
    }

    /// How many entities it took.
    pub fn len(&self) -> usize {
        self.lock().entities.len()
    }

    /// Whether it took none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl std::fmt::Debug for Unloaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Unloaded").field("entities", &self.len()).finish()
    }
}
