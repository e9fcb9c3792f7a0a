//! The holders for which the ledger has no desk.

use super::claim::{Claim, Holder};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use smallvec::SmallVec;

/// What the crowd's claims are counted under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Heading {
    Row(u32),
    SomeRow(ArchetypeIdx),
    AllRows(ArchetypeIdx),
}

type Filed = SmallVec<[Claim; 1]>;

/// Counts its members' claims, so that a newcomer is checked against all of them at once.
#[derive(Default)]
pub(super) struct Crowd {
    seats: Vec<Option<(Holder, Filed)>>,
    vacant: Vec<u32>,
    /// Reads and writes.
    tallies: foldhash::HashMap<(ComponentIdx, Heading), [u32; 2]>,
}

impl Crowd {
    pub fn is_empty(&self) -> bool {
        self.seats.len() == self.vacant.len()
    }

    #[cold]
    pub fn disperse(&mut self) {
        self.seats.clear();
        self.vacant.clear();
        self.tallies.clear();
    }

    pub fn holders(&self) -> impl Iterator<Item = Holder> {
        self.seats.iter().flatten().map(|seat| seat.0)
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
            let tally = self.tallies.get(&(claim.component, heading));
            tally.is_some_and(|&[_, writes]| claim.mode.writes() || writes > 0)
        })
    }

    pub fn join(&mut self, holder: Holder, claims: Filed) -> u32 {
        for claim in &claims {
            Self::headings(claim)
                .for_each(|key| self.tallies.entry(key).or_default()[claim.mode as usize] += 1);
        }
        let seat = self.vacant.pop().unwrap_or_else(|| {
            self.seats.push(None);
            self.seats.len() as u32 - 1
        });
        self.seats[seat as usize] = Some((holder, claims));
        seat
    }

    pub fn leave(&mut self, seat: u32) {
        use std::collections::hash_map::Entry;
        for claim in self.seats[seat as usize].take().iter().flat_map(|seat| &seat.1) {
            for key in Self::headings(claim) {
                if let Entry::Occupied(mut tally) = self.tallies.entry(key) {
                    tally.get_mut()[claim.mode as usize] -= 1;
                    if *tally.get() == [0, 0] {
                        tally.remove();
                    }
                }
            }
        }
        self.vacant.push(seat);
    }
}
