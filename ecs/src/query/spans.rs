//! Stretches of rows, and sorted lists of them.

use super::Matched;
use crate::entity::{ArchetypeIdx, Location};
use crate::storage::{Archetype, Storage};
use std::ops::Range;

/// Consecutive rows of one archetype that a plan matches, at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub archetype: ArchetypeIdx,
    /// The archetype's position in the plan's table of columns.
    pub(super) columns: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// One of its rows.
    pub fn row(self, row: u32) -> Self {
        self.rows(row..row + 1)
    }

    /// Of that one row.
    #[inline]
    pub fn of(Matched { at, columns }: Matched) -> Self {
        let columns = columns as u32;
        Self { archetype: at.archetype, columns, start: at.row, end: at.row + 1 }
    }

    #[inline]
    pub fn first(self) -> Matched {
        Matched {
            at: Location { archetype: self.archetype, row: self.start },
            columns: self.columns as usize,
        }
    }

    /// Other rows of its archetype.
    #[inline]
    pub fn rows(self, Range { start, end }: Range<u32>) -> Self {
        Self { start, end, ..self }
    }

    #[inline]
    fn rank(&self, storage: &Storage) -> u64 {
        storage.archetype(self.archetype).rank
    }

    /// Sorts spans into the order of iteration, and joins those that touch.
    pub fn normalize(spans: &mut Vec<Self>, storage: &Storage) {
        let is_ordered = |one: &Self, next: &Self| match one.archetype == next.archetype {
            true => one.start <= next.start,
            false => one.rank(storage) < next.rank(storage),
        };
        if !spans.is_sorted_by(is_ordered) {
            spans.sort_by_key(|span| (span.rank(storage), span.start));
        }
        spans.dedup_by(|next, span| {
            let touches = next.archetype == span.archetype && next.start <= span.end;
            if touches {
                span.end = span.end.max(next.end);
            }
            touches
        });
    }

    /// Adds spans of other archetypes to a sorted list, and moves each old one at most once.
    pub(super) fn merge(sorted: &mut Vec<Self>, mut new: Vec<Self>, storage: &Storage) {
        Self::normalize(&mut new, storage);
        let mut end = sorted.len();
        sorted.extend_from_slice(&new);
        for (before, span) in new.into_iter().enumerate().rev() {
            let at = sorted[..end].partition_point(|old| old.rank(storage) < span.rank(storage));
            sorted.copy_within(at..end, at + before + 1);
            (sorted[at + before], end) = (span, at);
        }
    }

    /// The spans of a sorted list from the one that holds this row on, or else from the next.
    fn from<'a>(sorted: &'a [Self], at: Location, storage: &Storage) -> &'a [Self] {
        let place = (storage.archetype(at.archetype).rank, at.row);
        &sorted[sorted.partition_point(|span| (span.rank(storage), span.end) <= place)..]
    }

    pub(super) fn any_holds(sorted: &[Self], at: Location, storage: &Storage) -> bool {
        let next = Self::from(sorted, at, storage).first();
        next.is_some_and(|span| span.archetype == at.archetype && span.start <= at.row)
    }

    /// The rows that are in both sorted lists. It searches `many` for each of `few`.
    pub fn intersect(few: &[Self], many: &[Self], storage: &Storage) -> Vec<Self> {
        let mut both = Vec::new();
        for &span @ Self { archetype, start, end, .. } in few {
            let later = Self::from(many, Location { archetype, row: start }, storage).iter();
            let overlapping = later.take_while(|own| own.archetype == archetype && own.start < end);
            both.extend(overlapping.map(|own| Self {
                start: start.max(own.start),
                end: end.min(own.end),
                ..span
            }));
        }
        both
    }
}

/// A list of spans, each cut to the rows that its archetype has.
#[derive(Clone)]
pub(crate) struct Spans<'a> {
    archetypes: &'a [Archetype],
    spans: std::slice::Iter<'a, Span>,
}

impl<'a> Spans<'a> {
    #[inline]
    pub fn new(storage: &'a Storage, spans: &'a [Span]) -> Self {
        Self { archetypes: storage.archetypes(), spans: spans.iter() }
    }

    /// Those that are left, before they are cut.
    #[inline]
    pub(super) fn rest(&self) -> &'a [Span] {
        self.spans.as_slice()
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline]
    fn next(&mut self) -> Option<Span> {
        for span in &mut self.spans {
            let end = span.end.min(self.archetypes[span.archetype.get()].len() as u32);
            if span.start < end {
                return Some(Span { end, ..*span });
            }
        }
        None
    }
}
