//! Many holders at once. Their claims are counted, so that a new one is checked against all of them in
//! constant time.

use super::claim::{Claim, Context, Holder, Wants};
use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use smallvec::SmallVec;

/// What claims are counted under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Heading {
    Row(u32),
    SomeRow(ArchetypeIdx),
    AllRows(ArchetypeIdx),
}

#[derive(Default)]
pub(super) struct Tally {
    holders: Vec<Option<(Holder, SmallVec<[Claim; 1]>)>>,
    vacant: Vec<u32>,
    /// Reads and writes.
    counts: foldhash::HashMap<(ComponentIdx, Heading), [i32; 2]>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.holders.len() == self.vacant.len()
    }

    #[cold]
    pub fn clear(&mut self) {
        self.holders.clear();
        self.vacant.clear();
        self.counts.clear();
    }

    pub fn holders(&self) -> impl Iterator<Item = Holder> {
        self.holders.iter().flatten().map(|slot| slot.0)
    }

    /// Counts a claim once more, or once less.
    fn count(&mut self, claim: Claim, change: i32) {
        let headings: &[_] = match claim.row {
            Some(row) => &[Heading::Row(row.index()), Heading::SomeRow(claim.archetype)],
            None => &[Heading::AllRows(claim.archetype)],
        };
        for &heading in headings {
            let counts = self.counts.entry((claim.component, heading)).or_default();
            counts[claim.mode as usize] += change;
            if *counts == [0, 0] {
                self.counts.remove(&(claim.component, heading));
            }
        }
    }

    /// Whether one of its holders may be in the way.
    pub fn opposes(&self, wants: Wants, world: Context<'_>) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut opposes = false;
        wants.each_claim(world, &mut |Claim { component, mode, archetype, row }| {
            let rows = row.map_or(Heading::SomeRow(archetype), |row| Heading::Row(row.index()));
            for heading in [rows, Heading::AllRows(archetype)] {
                let counts = self.counts.get(&(component, heading));
                opposes |= counts.is_some_and(|&[_, writes]| mode.writes() || writes > 0);
            }
        });
        opposes
    }

    pub fn add(&mut self, holder: Holder, world: Context<'_>) -> u32 {
        let mut claims = SmallVec::new();
        holder.wants.each_claim(world, &mut |claim| {
            self.count(claim, 1);
            claims.push(claim);
        });
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.holders.push(None);
            self.holders.len() as u32 - 1
        });
        self.holders[slot as usize] = Some((holder, claims));
        slot
    }

    pub fn remove(&mut self, slot: u32) {
        if let Some((_, claims)) = self.holders[slot as usize].take() {
            claims.iter().for_each(|&claim| self.count(claim, -1));
        }
        self.vacant.push(slot);
    }
}
