//! Telling an endless chain of hooks from a long one.
//!
//! A chain is all that follows from one change through hooks' commands. It can be endless only by
//! coming back to an entity, or by spawning entities that spawn entities.

use crate::entity::Entity;

#[derive(Default)]
pub(crate) struct Chain {
    /// Rises with each chain, which makes every count stale at once.
    number: u64,
    /// By entity index.
    counts: Vec<Counts>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    chain: u64,
    hook_runs: u32,
    /// How many spawns lie between the chain's first change and the entity.
    nesting: u32,
}

impl Chain {
    const MOST_HOOK_RUNS: u32 = 1024;
    const MOST_NESTING: u32 = 65_536;

    pub fn start(&mut self) {
        self.number += 1;
    }

    fn counts(&mut self, entity: Entity) -> &mut Counts {
        let index = entity.index() as usize;
        if self.counts.len() <= index {
            self.counts.resize(index + 1, Counts::default());
        }
        let counts = &mut self.counts[index];
        if counts.chain != self.number {
            *counts = Counts { chain: self.number, ..Counts::default() };
        }
        counts
    }

    /// A command has spawned it, which a hook issued for an entity of this nesting.
    pub fn spawned(&mut self, entity: Entity, nesting: u32) {
        *self.counts(entity) = Counts { chain: self.number, hook_runs: 0, nesting: nesting + 1 };
    }

    /// Hooks have run for it. It gives its nesting, or `None` if the chain must be cut.
    pub fn hooks_ran(&mut self, entity: Entity) -> Option<u32> {
        let counts = self.counts(entity);
        counts.hook_runs += 1;
        let goes_on =
            counts.hook_runs <= Self::MOST_HOOK_RUNS && counts.nesting <= Self::MOST_NESTING;
        goes_on.then_some(counts.nesting)
    }
}
