//! Filing and releasing claims. A lone holder costs a few stores, and is compared with nothing.

use super::claim::{ClaimSet, Holder, Parameter, SetIdx, Site, Summary, Wants};
use super::crowd::Crowd;
use super::report;
use crate::storage::Storage;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::panic::Location;

/// The first holders sit at desks, and are compared one by one. The rest are a crowd.
const DESKS: u32 = 16;
/// Set in `occupied` while there is a crowd.
const CROWDED: u32 = 1 << DESKS;

pub(crate) struct Ledger {
    /// A bit for each desk, and `CROWDED`.
    occupied: Cell<u32>,
    /// Covers every holder, unless the only one is at the first desk.
    summary: Cell<Summary>,
    desks: [Cell<Holder>; DESKS as usize],
    crowd: RefCell<Crowd>,
    sets: RefCell<Vec<ClaimSet>>,
}

/// A holder's one word of state. Dropping it releases the holder's claims.
pub(crate) struct Hold<'w> {
    ledger: &'w Ledger,
    /// Its desk's bit, or `CROWDED` plus its seat in the crowd.
    seat: u32,
}

impl Drop for Hold<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.seat < CROWDED {
            self.ledger.occupied.set(self.ledger.occupied.get() & !self.seat);
        } else {
            self.ledger.leave_crowd(self.seat - CROWDED);
        }
    }
}

impl Ledger {
    pub fn new() -> Self {
        let (occupied, summary, crowd, sets) = Default::default();
        let desks = std::array::from_fn(|_| {
            Cell::new(Holder { wants: Wants::default(), site: Site::caller() })
        });
        Self { occupied, summary, desks, crowd, sets }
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

    /// Files all of a holder's claims, or panics and files none.
    #[inline(always)]
    #[track_caller]
    pub fn file(&self, storage: &Storage, wants: Wants, site: Site) -> Hold<'_> {
        if self.occupied.get() != 0 {
            return Hold {
                ledger: self,
                seat: self.file_among_others(wants, storage, site.location, site.system),
            };
        }
        self.desks[0].set(Holder { wants, site });
        self.occupied.set(1);
        Hold { ledger: self, seat: 1 }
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
            self.desks[0].get().wants.summary(&sets)
        } else {
            self.summary.get()
        };
        let own = wants.summary(&sets);
        if own.clashes(others) {
            self.check(storage, holder());
        }
        self.summary.set(others.and(own));
        let desk = occupied.trailing_ones();
        if desk >= DESKS {
            return self.join_crowd(storage, holder());
        }
        self.desks[desk as usize].set(holder());
        self.occupied.set(occupied | 1 << desk);
        1 << desk
    }

    #[cold]
    fn join_crowd(&self, storage: &Storage, holder: Holder) -> u32 {
        let claims = holder.wants.claims((&self.sets.borrow(), storage)).collect();
        self.occupied.set(self.occupied.get() | CROWDED);
        CROWDED + self.crowd.borrow_mut().join(holder, claims)
    }

    #[cold]
    #[track_caller]
    fn check(&self, storage: &Storage, holder: Holder) {
        let (sets, crowd) = (self.sets.borrow(), self.crowd.borrow());
        let world = (sets.as_slice(), storage);
        let against = |other: Holder| Some((other, holder.wants.conflict(other.wants, world)?));
        let mut conflict = self.seated().find_map(against);
        if conflict.is_none()
            && !crowd.is_empty()
            && holder.wants.claims(world).any(|claim| crowd.opposes(&claim))
        {
            conflict = crowd.holders().find_map(against);
        }
        if let Some((other, (wanted, held))) = conflict {
            let message = report::conflict(storage, (holder.site, wanted), (other.site, held));
            std::panic::panic_any(message);
        }
    }

    #[cold]
    fn leave_crowd(&self, seat: u32) {
        let mut crowd = self.crowd.borrow_mut();
        crowd.leave(seat);
        if crowd.is_empty() {
            self.occupied.set(self.occupied.get() & !CROWDED);
        }
    }

    /// Ends the claims of holders that were forgotten. `&mut self` shows that none is left.
    #[inline(always)]
    pub fn reset(&mut self) {
        if *self.occupied.get_mut() != 0 && self.occupied.take() >= CROWDED {
            self.crowd.get_mut().disperse();
        }
    }

    fn seated(&self) -> impl Iterator<Item = Holder> {
        let mut rest = self.occupied.get() & !CROWDED;
        std::iter::from_fn(move || {
            let desk = self.desks.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(desk.get())
        })
    }

    pub fn claims(&self, storage: &Storage) -> report::Claims {
        let (sets, crowd) = (self.sets.borrow(), self.crowd.borrow());
        let of_holder = |holder: Holder| {
            let claims = holder.wants.claims((&sets, storage));
            claims.map(move |claim| report::ClaimInfo::new(storage, holder.site, claim))
        };
        report::Claims(self.seated().chain(crowd.holders()).flat_map(of_holder).collect())
    }
}
