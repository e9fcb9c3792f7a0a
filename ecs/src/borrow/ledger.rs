use super::claim::{Claim, ClaimSet, Holder, Parameter, SetIdx, Site, Summary, Wants};
use super::report;
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use crate::storage::Storage;
use smallvec::SmallVec;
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
        let (occupied, sets, holder) = (self.occupied.get(), self.sets.borrow(), || Holder {
            wants,
            site: Site { location, system },
        });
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
        #[cold]
        fn disperse(crowd: &mut Crowd) {
            crowd.seats.clear();
            crowd.vacant.clear();
            crowd.tallies.clear();
        }
        if *self.occupied.get_mut() != 0 && self.occupied.take() >= CROWDED {
            disperse(self.crowd.get_mut());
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
struct Crowd {
    seats: Vec<Option<(Holder, Filed)>>,
    vacant: Vec<u32>,
    /// Reads and writes.
    tallies: foldhash::HashMap<(ComponentIdx, Heading), [u32; 2]>,
}

impl Crowd {
    fn is_empty(&self) -> bool {
        self.seats.len() == self.vacant.len()
    }

    fn holders(&self) -> impl Iterator<Item = Holder> {
        self.seats.iter().flatten().map(|seat| seat.0)
    }

    /// The headings that a claim is counted under.
    fn headings(claim: &Claim) -> impl Iterator<Item = (ComponentIdx, Heading)> {
        let whole = if claim.row.is_some() { Heading::SomeRow } else { Heading::AllRows };
        let row = claim.row.map(Entity::index).map(Heading::Row);
        row.into_iter().chain([whole(claim.archetype)]).map(|heading| (claim.component, heading))
    }

    fn opposes(&self, claim: &Claim) -> bool {
        let rows =
            claim.row.map_or(Heading::SomeRow(claim.archetype), |row| Heading::Row(row.index()));
        [rows, Heading::AllRows(claim.archetype)].into_iter().any(|heading| {
            let tally = self.tallies.get(&(claim.component, heading));
            tally.is_some_and(|&[_, writes]| claim.mode.writes() || writes > 0)
        })
    }

    fn join(&mut self, holder: Holder, claims: Filed) -> u32 {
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

    fn leave(&mut self, seat: u32) {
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
