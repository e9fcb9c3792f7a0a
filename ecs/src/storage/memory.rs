//! Room for rows. An archetype keeps its room for a while, since rows often come back. But all of
//! them together keep only what the largest population needs, however many it passes through.

use super::event_log::AnyLog;
use super::{Budget, Routes, Storage};
use crate::entity::ArchetypeIdx;

impl Storage {
    /// Makes room for more rows. It may take spare room from any other archetype.
    #[inline]
    pub(super) fn reserve(&mut self, at: ArchetypeIdx, additional: usize) {
        if self.archetype(at).spare() < additional {
            self.grow(at, additional);
        }
    }

    #[cold]
    fn grow(&mut self, at: ArchetypeIdx, additional: usize) {
        /// Small worlds never give room back.
        const SLACK: usize = 4 << 20;
        // First, as a column that is too large panics after others have moved.
        self.log_reallocation(at);
        let archetype = &mut self.archetypes[at.get()];
        let before = archetype.bytes();
        archetype.grow(additional);
        self.budget.reserved += archetype.bytes() - before;
        let (mut used, mut reserved) = (additional * archetype.row_bytes(), 0);
        if self.budget.reserved <= self.budget.limit + SLACK {
            return;
        }
        for other in (1..self.archetypes.len() as u32).map(ArchetypeIdx) {
            if other != at && self.archetype(other).len() < self.archetype(other).capacity / 2 {
                self.shrink(other);
            }
            let other = self.archetype(other);
            used += other.len() * other.row_bytes();
            reserved += other.bytes();
        }
        let peak = self.budget.peak.max(used);
        // The last term pays for the next pass over the archetypes.
        let limit = (peak * 9 / 4).max(reserved * 9 / 8) + 64 * self.archetypes.len();
        self.budget = Budget { reserved, peak, limit };
    }

    /// Whoever gives an archetype's rows other memory calls this, before a plan is next used. Taking
    /// all its memory away needs no call, as no plan enters an archetype without rows.
    pub(super) fn log_reallocation(&mut self, at: ArchetypeIdx) {
        self.reallocations.push(at, 2 * self.archetypes.len());
        self.version += 1;
    }

    fn shrink(&mut self, at: ArchetypeIdx) {
        self.archetypes[at.get()].shrink_to_fit();
        self.log_reallocation(at);
    }

    pub fn shrink_to_fit(&mut self) {
        (0..self.archetypes.len() as u32).for_each(|at| self.shrink(ArchetypeIdx(at)));
        self.shrink_sparse();
        (self.budget, self.routes) = (Budget::default(), Routes::new());
        #[cfg(feature = "rollback")]
        self.drift.shrink_to_fit(self);
        self.entities.shrink_to_fit();
        self.hierarchy.shrink_to_fit();
        self.chunks.shrink_to_fit();
        self.index_watchers.get_mut().iter().for_each(|watcher| watcher.shrink_to_fit());
        for readers in self.directory.entries().iter_mut().filter_map(|own| own.readers.as_mut()) {
            readers.filters.iter().for_each(|watcher| watcher.shrink_to_fit());
            readers.removals.shrink_to_fit();
        }
    }
}
