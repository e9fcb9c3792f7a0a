//! Loading the rows of entities some time before they are asked for.

#![allow(unsafe_code, reason = "hands out the rows that it has found")]

use super::{Filter, Query, Row, View};
use crate::entity::{Entity, EntityError};
use std::iter::Fuse;
use std::ops::Range;

const BATCH: usize = 64;
/// Within this, the processor overlaps the loads of a plain loop well enough.
const CACHE: usize = 12 << 20;

/// An entity, and its columns and row if the query has it.
type Found<Q> = (Entity, Option<(<<Q as Row>::ReadOnly as Row>::Cursor, u32)>);

/// The rows of some entities, in their order. They are taken a batch at a time, whose slots load together,
/// and then their rows.
pub(super) struct Prefetched<'a, Q: Row, F: Filter, I> {
    query: &'a Query<'a, Q, F>,
    entities: Fuse<I>,
    /// `None` if the rows are likely to be in the cache.
    batch: Option<Box<[Found<Q>; BATCH]>>,
    rest: Range<usize>,
}

impl<'a, Q: Row, F: Filter, I: Iterator<Item = Entity>> Prefetched<'a, Q, F, I> {
    #[inline]
    pub fn new(query: &'a Query<'a, Q, F>, entities: I) -> Self {
        let is_large =
            query.view.storage().entities.len() >= 1 << 17 && query.view.outgrows_cache();
        let batch = is_large.then(|| Box::new([(Entity::RESOURCES, None); BATCH]));
        Self { query, entities: entities.fuse(), batch, rest: 0..0 }
    }

    /// It gives how many it has taken. Were it a call, the caller's loop would keep `entities` in memory.
    #[inline(always)]
    fn fill(view: &View<'_>, batch: &mut [Found<Q>; BATCH], entities: &mut Fuse<I>) -> usize {
        let (slots, mut count) = (view.storage().entities.ordinary(), 0);
        for (found, entity) in batch.iter_mut().zip(entities) {
            slots.prefetch(entity);
            (found.0, count) = (entity, count + 1);
        }
        Self::find(view, &mut batch[..count]);
        count
    }

    #[inline(never)]
    fn find(view: &View<'_>, batch: &mut [Found<Q>]) {
        for (entity, found) in batch {
            *found = view.find(*entity, Query::<Q, F>::TEST).map(|row| {
                // SAFETY: the row is in the view, whose plan has these terms.
                let cursor = unsafe { view.finder.cursor::<Q::ReadOnly>(row) };
                Q::ReadOnly::prefetch(cursor, row.at.row as usize);
                (cursor, row.at.row)
            });
        }
    }

    #[inline(always)]
    fn item(query: &'a Query<'a, Q, F>, found: Found<Q>) -> <Self as Iterator>::Item {
        let Some((cursor, row)) = found.1 else { return Err(query.view.refusal(found.0)) };
        // SAFETY: the row is in the query's view, and is only read while that is borrowed.
        Ok(unsafe { Q::ReadOnly::item(cursor, row as usize) })
    }
}

impl<'a, Q: Row, F: Filter, I: Iterator<Item = Entity>> Iterator for Prefetched<'a, Q, F, I> {
    type Item = Result<<Q::ReadOnly as Row>::Item<'a>, EntityError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Some(batch) = &mut self.batch else {
            return Some(self.query.get(self.entities.next()?));
        };
        if self.rest.is_empty() {
            self.rest = 0..Self::fill(&self.query.view, batch, &mut self.entities);
        }
        Some(Self::item(self.query, batch[self.rest.next()? % BATCH]))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut body: G) -> B {
        let Self { query, mut entities, batch, mut rest } = self;
        let Some(mut batch) = batch else {
            return entities.fold(folded, |folded, entity| body(folded, query.get(entity)));
        };
        loop {
            for &found in &batch[rest] {
                folded = body(folded, Self::item(query, found));
            }
            rest = 0..Self::fill(&query.view, &mut batch, &mut entities);
            if rest.is_empty() {
                return folded;
            }
        }
    }
}

impl View<'_> {
    fn outgrows_cache(&self) -> bool {
        let storage = self.storage();
        let Some(span) = self.list().first() else { return false };
        // A worker cannot ask the registry for the sizes.
        let columns = self.plan.yielded().filter_map(|own| storage.column(own, span.archetype));
        let row: usize = columns.map(|column| column.size()).sum();
        storage.entities.bytes() + row * self.len() > CACHE
    }
}
