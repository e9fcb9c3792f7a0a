//! What parameters are taken from.

use super::events::Events;
use crate::command::Queue;
use crate::failure::Failure;
use crate::index::Indexes;
use crate::query::WorldData;
use crate::support::NamedThreads;
use std::cell::RefCell;

/// The part of a world that running systems borrow.
pub(crate) struct Shared {
    pub data: WorldData,
    pub indexes: Indexes,
    pub queue: RefCell<Queue>,
    pub events: Events,
    pub named_threads: NamedThreads,
}

impl Shared {
    /// Moves the duplicates that some indexes have found to `failures`.
    #[cold]
    pub fn report_duplicates(
        &mut self,
        wanted: &dyn Fn(usize) -> bool,
        failures: &mut Vec<Failure>,
    ) {
        let entities = &self.data.storage.entities;
        for (index, found) in self.indexes.take_duplicates(wanted) {
            let (key, kept, hidden) = (found.key, found.kept, found.hidden);
            // Replicas may be from different ticks.
            if !(entities.is_replicated(kept) && entities.is_replicated(hidden)) {
                failures.push(Failure::Duplicate { index, key, kept, hidden });
            }
        }
    }
}
