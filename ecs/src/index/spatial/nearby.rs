//! From the members that a spatial search finds to rows.

#![allow(unsafe_code, reason = "hands out the rows that an index points to")]

use crate::entity::Location;
use crate::index::Opened;
use crate::query::Row;
use crate::space::Float;
use std::iter::FusedIterator;
use std::marker::PhantomData;

/// What a search finds each time, and what is handed out for it.
pub trait Finding: Sized {
    type Item<'a, Q: Row>;

    /// # Safety
    /// As for `Opened::row`, for each of its members.
    unsafe fn rows<'a, Q: Row>(self, lookup: Claimed<'a>) -> Option<Self::Item<'a, Q>>;
}

/// The lookup that a search is of.
#[derive(Clone, Copy)]
pub struct Claimed<'a>(pub(super) &'a Opened<'a>);

impl Finding for Location {
    type Item<'a, Q: Row> = Q::Item<'a>;

    #[inline(always)]
    unsafe fn rows<'a, Q: Row>(self, Claimed(opened): Claimed<'a>) -> Option<Q::Item<'a>> {
        // SAFETY: the caller's promise.
        unsafe { opened.finder().row::<Q>(self) }
    }
}

impl<F: Float> Finding for (F, Location) {
    type Item<'a, Q: Row> = (F, Q::Item<'a>);

    #[inline]
    unsafe fn rows<'a, Q: Row>(self, lookup: Claimed<'a>) -> Option<Self::Item<'a, Q>> {
        // SAFETY: the caller's promise.
        Some((self.0, unsafe { self.1.rows::<Q>(lookup) }?))
    }
}

impl Finding for (Location, Location) {
    type Item<'a, Q: Row> = (Q::Item<'a>, Q::Item<'a>);

    #[inline(always)]
    unsafe fn rows<'a, Q: Row>(self, Claimed(opened): Claimed<'a>) -> Option<Self::Item<'a, Q>> {
        let (first, second) =
            (opened.finder().find::<Q>(self.0)?, opened.finder().find::<Q>(self.1)?);
        // SAFETY: the caller's promise.
        Some(unsafe {
            (opened.finder().found_row::<Q>(first), opened.finder().found_row::<Q>(second))
        })
    }
}

/// The rows that a spatial search finds, as it finds them. `S` is the search.
pub struct Nearby<'a, Q, S> {
    lookup: Claimed<'a>,
    search: S,
    _rows: PhantomData<fn() -> Q>,
}

impl<'a, Q, S> Nearby<'a, Q, S> {
    /// # Safety
    /// `Q` takes the plan's terms. The search gives members of the lookup's index. If `Q` writes,
    /// no row is handed out while another of the same member is in use.
    #[inline]
    pub(super) unsafe fn new(lookup: Claimed<'a>, search: S) -> Self {
        Self { lookup, search, _rows: PhantomData }
    }
}

impl<'a, Q: Row, S: Iterator<Item: Finding>> Iterator for Nearby<'a, Q, S> {
    type Item = <S::Item as Finding>::Item<'a, Q>;

    /// Inlined, so that a search can stay in registers (`Nearest`).
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            // SAFETY: see `new`.
            if let Some(rows) = unsafe { self.search.next()?.rows::<Q>(self.lookup) } {
                return Some(rows);
            }
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, folded: B, mut body: F) -> B {
        // SAFETY: see `new`.
        self.search.fold(folded, |folded, hit| match unsafe { hit.rows::<Q>(self.lookup) } {
            Some(rows) => body(folded, rows),
            None => folded,
        })
    }
}

impl<Q: Row, S: Iterator<Item: Finding>> FusedIterator for Nearby<'_, Q, S> {}

impl<Q, S> std::fmt::Debug for Nearby<'_, Q, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Nearby").field("index", &self.lookup.0.index.spec.name).finish()
    }
}
