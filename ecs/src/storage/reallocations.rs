//! Which archetypes' rows have lately moved to other memory. Plans point into that memory.

use crate::entity::ArchetypeIdx;

#[derive(Default)]
pub(crate) struct Reallocations {
    recent: Vec<ArchetypeIdx>,
    /// How many came before those.
    forgotten: u64,
}

impl Reallocations {
    pub fn count(&self) -> u64 {
        self.forgotten + self.recent.len() as u64
    }

    /// Those after the first `count`, unless some of them are forgotten.
    pub fn since(&self, count: u64) -> Option<&[ArchetypeIdx]> {
        Some(&self.recent[count.checked_sub(self.forgotten)? as usize..])
    }

    /// It forgets all once it has more than `most`.
    pub(super) fn push(&mut self, at: ArchetypeIdx, most: usize) {
        if self.recent.len() > most {
            self.forgotten = self.count();
            self.recent.clear();
        }
        self.recent.push(at);
    }
}
