//! Filing and releasing claims. A lone holder costs a few stores, and is compared with nothing.

use super::claim::{Claim, ClaimSet, Holder, Parameter, SetIdx, Site, Summary, Wants};
use super::report;
use super::tally::Tally;
use crate::storage::Storage;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::panic::Location;

/// The first holders have a slot each, and are compared one by one. The rest go to the tally.
const SLOTS: u32 = 16;
/// Set in `occupied` while the tally has holders.
const TALLIED: u32 = 1 << SLOTS;

pub(crate) struct Ledger {
    /// A bit for each slot, and `TALLIED`.
    occupied: Cell<u32>,
    /// Covers every holder, unless the only one has the first slot.
    summary: Cell<Summary>,
    slots: [Cell<Holder>; SLOTS as usize],
    tally: RefCell<Tally>,
    sets: RefCell<Vec<ClaimSet>>,
}

/// A holder's one word of state. Dropping it releases the holder's claims.
pub(crate) struct Hold<'w> {
    ledger: &'w Ledger,
    /// Its slot's bit, or `TALLIED` plus its place in the tally.
    place: u32,
}

impl Drop for Hold<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.place < TALLIED {
            self.ledger.occupied.set(self.ledger.occupied.get() & !self.place);
        } else {
            self.ledger.remove_from_tally(self.place - TALLIED);
        }
    }
}

impl Ledger {
    pub fn new() -> Self {
        let (occupied, summary, tally, sets) = Default::default();
        let nobody = Holder { wants: Wants::default(), site: Site::caller() };
        let slots = std::array::from_fn(|_| Cell::new(nobody));
        Self { occupied, summary, slots, tally, sets }
    }

    pub fn define(&self, set: ClaimSet) -> SetIdx {
        let mut sets = self.sets.borrow_mut();
        assert!(sets.len() < 1 << 30, "a world holds at most a billion different queries");
        sets.push(set);
        SetIdx(sets.len() as u32 - 1)
    }

    pub fn set(&self, set: SetIdx) -> Ref<'_, ClaimSet> {
        Ref::map(self.sets.borrow(), |sets| &sets[set.0 as usize])
    }

    pub fn set_mut(&self, set: SetIdx) -> RefMut<'_, ClaimSet> {
        RefMut::map(self.sets.borrow_mut(), |sets| &mut sets[set.0 as usize])
    }

    /// Whether any two of a system's parameters could ever conflict, going by their components alone.
    pub fn may_conflict(&self, all: &[(u8, Wants)]) -> bool {
        let mut earlier = Summary::default();
        all.iter().any(|(_, wants)| {
            let own = wants.summary(&self.sets.borrow());
            let all = earlier.and(own);
            std::mem::replace(&mut earlier, all).clashes(own)
        })
    }

    /// Files all of a holder's claims, or panics and files none.
    #[inline(always)]
    #[track_caller]
    pub fn file(&self, storage: &Storage, wants: Wants, site: Site) -> Hold<'_> {
        if self.occupied.get() != 0 {
            return Hold {
                ledger: self,
                place: self.file_among_others(wants, storage, site.location, site.system),
            };
        }
        self.slots[0].set(Holder { wants, site });
        self.occupied.set(1);
        Hold { ledger: self, place: 1 }
    }

    /// The holder comes in pieces, so that the caller need not build it in memory.
    #[inline(never)]
    #[track_caller]
    fn file_among_others(
        &self,
        wants: Wants,
        storage: &Storage,
        location: &'static Location<'static>,
        system: Option<Parameter>,
    ) -> u32 {
        let occupied = self.occupied.get();
        let sets = self.sets.borrow();
        let holder = || Holder { wants, site: Site { location, system } };
        let others = if occupied == 1 {
            self.slots[0].get().wants.summary(&sets)
        } else {
            self.summary.get()
        };
        let own = wants.summary(&sets);
        if own.clashes(others) {
            self.check(storage, holder());
        }
        self.summary.set(others.and(own));
        let slot = occupied.trailing_ones();
        if slot >= SLOTS {
            return self.add_to_tally(storage, holder());
        }
        self.slots[slot as usize].set(holder());
        self.occupied.set(occupied | 1 << slot);
        1 << slot
    }

    #[cold]
    fn add_to_tally(&self, storage: &Storage, holder: Holder) -> u32 {
        self.occupied.set(self.occupied.get() | TALLIED);
        TALLIED + self.tally.borrow_mut().add(holder, (&self.sets.borrow(), storage))
    }

    #[cold]
    #[track_caller]
    fn check(&self, storage: &Storage, holder: Holder) {
        if let Some((other, [wanted, held])) = self.conflict(storage, holder.wants) {
            let message = report::conflict(storage, (holder.site, wanted), (other, held));
            std::panic::panic_any(self.labelled(storage, &message));
        }
    }

    /// [`Self::file`], or `None` where that would panic.
    pub(super) fn try_file(&self, storage: &Storage, wants: Wants, site: Site) -> Option<Hold<'_>> {
        let is_free = self.conflict(storage, wants).is_none();
        is_free.then(|| self.file(storage, wants, site))
    }

    /// Where a holder is that is in the way, with the wanted claim and the held one.
    fn conflict(&self, storage: &Storage, wants: Wants) -> Option<(Site, [Claim; 2])> {
        let (sets, tally) = (self.sets.borrow(), self.tally.borrow());
        let world = (sets.as_slice(), storage);
        let against = |other: Holder| Some((other.site, wants.conflict(other.wants, world)?));
        match self.in_slots().find_map(against) {
            None if tally.opposes(wants, world) => tally.holders().find_map(against),
            conflict => conflict,
        }
    }

    #[cold]
    fn remove_from_tally(&self, place: u32) {
        let mut tally = self.tally.borrow_mut();
        tally.remove(place);
        if tally.is_empty() {
            self.occupied.set(self.occupied.get() & !TALLIED);
        }
    }

    /// Ends the claims of holders that were forgotten. `&mut self` shows that none is left.
    #[inline]
    pub fn reset(&mut self) {
        if *self.occupied.get_mut() != 0 && self.occupied.take() >= TALLIED {
            self.tally.get_mut().clear();
        }
    }

    fn in_slots(&self) -> impl Iterator<Item = Holder> {
        let mut rest = self.occupied.get() & !TALLIED;
        std::iter::from_fn(move || {
            let slot = self.slots.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(slot.get())
        })
    }

    pub fn claims(&self, storage: &Storage) -> report::Claims {
        let mut claims = Vec::new();
        for Holder { wants, site } in self.in_slots().chain(self.tally.borrow().holders()) {
            wants.each_claim((&self.sets.borrow(), storage), &mut |claim| {
                claims.push(report::ClaimInfo::new(storage, site, claim));
            });
        }
        for claim in &mut claims {
            claim.label = claim.entity.and_then(|entity| self.label(storage, entity));
        }
        report::Claims(claims)
    }
}
