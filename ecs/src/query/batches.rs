//! A plan's rows as lists, where sparse components scatter them. Entering a span costs as much as a dozen
//! rows, and the end of a short one is hard to predict ("sparse: iterate").

use super::Span;
use crate::component::ComponentIdx;
use crate::storage::{Column, Storage};
use crate::support::recycle;
use smallvec::SmallVec;
use std::ops::Range;

/// The rows of some spans, in their order.
#[derive(Default)]
pub(super) struct Batches {
    /// Each is a long span, or the first of some short ones with the place of all their `rows`. Of each term,
    /// the values of such rows lie in one block of memory, or are all absent.
    batches: Vec<(Span, Range<u32>)>,
    rows: Vec<u32>,
}

impl Batches {
    pub const NONE: &Self = &Self { batches: Vec::new(), rows: Vec::new() };
    /// From this length on, a span is left whole, so that its loop can vectorise.
    const LONG: usize = 16;

    /// `terms` are the plan's sparse ones, by which the spans were narrowed.
    pub fn fill(&mut self, spans: &[Span], terms: &[ComponentIdx], storage: &Storage) {
        recycle(&mut self.batches);
        recycle(&mut self.rows);
        for spans in spans.chunk_by(|span, next| span.archetype == next.archetype) {
            let archetype = storage.archetype(spans[0].archetype);
            let columns: SmallVec<[&Column; 4]> = terms
                .iter()
                .filter_map(|&term| archetype.column(term))
                .map(AsRef::as_ref)
                .collect();
            let is_beside = |one: &Span, other: &Span| {
                columns.iter().all(|column| column.page(one.start) == column.page(other.start))
            };
            let joins = |span: &Span, next: &Span| {
                span.len().max(next.len()) < Self::LONG && is_beside(span, next)
            };
            for batch in spans.chunk_by(joins) {
                let first = self.rows.len() as u32;
                if batch[0].len() < Self::LONG {
                    batch.iter().for_each(|span| self.rows.extend(span.start..span.end));
                }
                self.batches.push((batch[0], first..self.rows.len() as u32));
            }
        }
    }

    /// A span with no rows stands for itself. Like spans, rows may lie past their archetype's end.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Span, &[u32])> {
        self.batches.iter().map(|(span, at)| (span, &self.rows[at.start as usize..at.end as usize]))
    }
}
