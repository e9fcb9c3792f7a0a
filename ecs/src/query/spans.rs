//! Stretches of rows, and sorted lists of them.

use super::Plan;
use crate::entity::{ArchetypeIdx, Location};
use crate::storage::{Archetype, Storage};
use std::ops::Range;

/// Consecutive rows of one archetype, at least one. Spans order as a plan iterates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    /// The archetype's rank in the plan.
    pub rank: u32,
    pub start: u32,
    pub end: u32,
    pub archetype: ArchetypeIdx,
}

impl Span {
    /// `None` if the plan does not match the archetype, or there are no rows.
    #[inline]
    pub fn new(plan: &Plan, archetype: ArchetypeIdx, rows: Range<u32>) -> Option<Self> {
        let rank = plan.rank(archetype).filter(|_| !rows.is_empty())?;
        Some(Self { rank, start: rows.start, end: rows.end, archetype })
    }

    /// Appends a row that the plan may match, to the last span if it follows that.
    #[inline]
    pub fn add_row(spans: &mut Vec<Self>, plan: &Plan, at: Location) {
        match spans.last_mut() {
            Some(last) if last.archetype == at.archetype && last.end == at.row => last.end += 1,
            _ => spans.extend(Self::new(plan, at.archetype, at.row..at.row + 1)),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// Sorts spans, and joins those that touch.
    pub fn normalize(spans: &mut Vec<Self>) {
        spans.sort_unstable_by_key(|span| u64::from(span.rank) << 32 | u64::from(span.start));
        spans.dedup_by(|next, span| {
            let touches = next.rank == span.rank && next.start <= span.end;
            if touches {
                span.end = span.end.max(next.end);
            }
            touches
        });
    }

    /// The rows that are in both sorted lists. It searches `many` for each of `few`.
    pub fn intersect(few: &[Self], many: &[Self]) -> Vec<Self> {
        let mut both = Vec::new();
        for span in few {
            let first =
                many.partition_point(|other| (other.rank, other.end) <= (span.rank, span.start));
            let overlapping = many[first..]
                .iter()
                .take_while(|other| (other.rank, other.start) < (span.rank, span.end));
            both.extend(overlapping.map(|other| Self {
                start: span.start.max(other.start),
                end: span.end.min(other.end),
                ..*span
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
    #[inline(always)]
    pub fn new(storage: &'a Storage, spans: &'a [Span]) -> Self {
        Self { archetypes: storage.archetypes(), spans: spans.iter() }
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline(always)]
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
