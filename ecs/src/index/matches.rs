//! From the members that a table finds to rows.

#![allow(unsafe_code, reason = "hands out the rows that an index points to")]

use super::Opened;
use super::opened::ScopedFinder;
use super::table::{Entry, EntryRows, Found};
use crate::entity::Entity;
use crate::query::Row;
use std::iter::FusedIterator;
use std::marker::PhantomData;

impl Opened<'_> {
    /// # Safety
    /// As for `row`, for each member found. `rows` are the index's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn rows<'a, Q: Row>(
        &'a self,
        found: Found<'a>,
        rows: EntryRows<'a>,
    ) -> Matches<'a, Q> {
        let found = if self.is_scoped() { self.narrowed(found) } else { found };
        Matches { opened: self, found, rows, _marker: PhantomData }
    }

    /// The entities of the members found.
    #[inline]
    pub fn entities<'a>(&'a self, found: Found<'a>) -> Matches<'a, Entity> {
        // SAFETY: `Entity` takes no terms and writes nothing.
        unsafe { self.rows(found, self.entry_rows()) }
    }
}

/// The rows that a lookup finds.
///
/// Outside a scope, where every member matches `Q`, [`count`](Iterator::count),
/// [`nth`](Iterator::nth) and [`nth_back`](DoubleEndedIterator::nth_back) take logarithmic time.
pub struct Matches<'a, Q> {
    opened: &'a Opened<'a>,
    found: Found<'a>,
    rows: EntryRows<'a>,
    _marker: PhantomData<fn() -> Q>,
}

impl<'a, Q: Row> Matches<'a, Q> {
    #[inline(always)]
    fn row(finder: ScopedFinder<'a>, rows: EntryRows<'_>, entry: Entry) -> Option<Q::Item<'a>> {
        // SAFETY: see `Opened::rows`. `found` gives each entry once.
        unsafe { finder.row::<Q>(rows.of(entry)) }
    }

    /// The members that have a row, without handing any out.
    fn remaining(&mut self) -> impl DoubleEndedIterator<Item = Entry> {
        let Self { opened, rows, .. } = *self;
        self.found
            .by_ref()
            .filter(move |&entry| opened.finder().find::<Q>(rows.of(entry)).is_some())
    }
}

impl<'a, Q: Row> Iterator for Matches<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = Self::row(self.opened.finder(), self.rows, self.found.next()?) {
                return Some(row);
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let most = self.found.len();
        (if self.opened.yields_every_member() { most } else { 0 }, Some(most))
    }

    fn count(mut self) -> usize {
        if self.opened.yields_every_member() { self.found.len() } else { self.remaining().count() }
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let entry = if self.opened.yields_every_member() {
            self.found.nth(n)
        } else {
            self.remaining().nth(n)
        };
        Self::row(self.opened.finder(), self.rows, entry?)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, folded: B, mut body: F) -> B {
        let (finder, rows) = (self.opened.finder(), self.rows);
        self.found.fold(folded, |folded, entry| match Self::row(finder, rows, entry) {
            Some(row) => body(folded, row),
            None => folded,
        })
    }
}

impl<Q: Row> DoubleEndedIterator for Matches<'_, Q> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let Self { opened, rows, .. } = *self;
        self.found.by_ref().rev().find_map(|entry| Self::row(opened.finder(), rows, entry))
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let entry = if self.opened.yields_every_member() {
            self.found.nth_back(n)
        } else {
            self.remaining().nth_back(n)
        };
        Self::row(self.opened.finder(), self.rows, entry?)
    }
}

impl<Q: Row> FusedIterator for Matches<'_, Q> {}

impl<Q> std::fmt::Debug for Matches<'_, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Matches")
            .field("index", &self.opened.index.spec.name)
            .field("members", &self.found.len())
            .finish()
    }
}
