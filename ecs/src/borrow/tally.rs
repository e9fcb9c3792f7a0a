//! Many holders at once. Their claims are counted, so that a new one is checked against all of them in
//! constant time.

use super::claim::{Claim, Holder};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use smallvec::SmallVec;

/// What claims are counted under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Heading {
    Row(u32),
    SomeRow(ArchetypeIdx),
    AllRows(ArchetypeIdx),
}

type Filed = SmallVec<[Claim; 1]>;

#[derive(Default)]
pub(super) struct Tally {
    holders: Vec<Option<(Holder, Filed)>>,
    vacant: Vec<u32>,
    /// Reads and writes.
    counts: foldhash::HashMap<(ComponentIdx, Heading), [u32; 2]>,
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

    /// The headings that a claim is counted under.
    fn headings(claim: &Claim) -> impl Iterator<Item = (ComponentIdx, Heading)> {
        let whole = if claim.row.is_some() { Heading::SomeRow } else { Heading::AllRows };
        let row = claim.row.map(Entity::index).map(Heading::Row);
        row.into_iter().chain([whole(claim.archetype)]).map(|heading| (claim.component, heading))
    }

    pub fn opposes(&self, claim: &Claim) -> bool {
        let rows =
            claim.row.map_or(Heading::SomeRow(claim.archetype), |row| Heading::Row(row.index()));
        [rows, Heading::AllRows(claim.archetype)].into_iter().any(|heading| {
            let count = self.counts.get(&(claim.component, heading));
            count.is_some_and(|&[_, writes]| claim.mode.writes() || writes > 0)
        })
    }

    pub fn add(&mut self, holder: Holder, claims: Filed) -> u32 {
        for claim in &claims {
            Self::headings(claim)
                .for_each(|key| self.counts.entry(key).or_default()[claim.mode as usize] += 1);
        }
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.holders.push(None);
            self.holders.len() as u32 - 1
        });
        self.holders[slot as usize] = Some((holder, claims));
        slot
    }

    pub fn remove(&mut self, slot: u32) {
        use std::collections::hash_map::Entry;
        for claim in self.holders[slot as usize].take().iter().flat_map(|slot| &slot.1) {
            for key in Self::headings(claim) {
                if let Entry::Occupied(mut count) = self.counts.entry(key) {
                    count.get_mut()[claim.mode as usize] -= 1;
                    if *count.get() == [0, 0] {
                        count.remove();
                    }
                }
            }
        }
        self.vacant.push(slot);
    }
}
