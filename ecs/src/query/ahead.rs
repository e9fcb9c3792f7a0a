//! Loading the rows of entities some time before they are asked for.

use super::View;
use crate::entity::Entity;
use std::iter::Fuse;
use std::ops::Range;

const BATCH: usize = 64;
/// Within this, the processor overlaps the loads of a plain loop well enough.
const CACHE: usize = 12 << 20;

/// Some entities, in their order. They are taken a batch at a time, whose rows start to load together.
pub(super) struct Prefetched<'a, I> {
    entities: Fuse<I>,
    /// `None` if the rows are likely to be in the cache.
    view: Option<&'a View<'a>>,
    batch: [Entity; BATCH],
    rest: Range<usize>,
}

impl<'a, I: Iterator<Item = Entity>> Prefetched<'a, I> {
    #[inline]
    pub fn new(view: &'a View<'a>, entities: I) -> Self {
        let is_large = view.storage().entities.len() >= 1 << 17 && view.outgrows_cache();
        let (view, batch) = (is_large.then_some(view), [Entity::RESOURCES; BATCH]);
        Self { entities: entities.fuse(), view, batch, rest: 0..0 }
    }

    #[inline]
    fn refill(&mut self) {
        let pairs = self.batch.iter_mut().zip(&mut self.entities);
        self.rest = 0..pairs.map(|(place, entity)| *place = entity).count();
        if let Some(view) = self.view {
            view.finder.prefetch(&self.batch[self.rest.clone()]);
        }
    }
}

impl<I: Iterator<Item = Entity>> Iterator for Prefetched<'_, I> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        if self.rest.is_empty() {
            self.refill();
        }
        self.rest.next().map(|at| self.batch[at % BATCH])
    }

    /// It calls `body` in one place, so that it inlines.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Entity) -> B>(mut self, mut folded: B, mut body: F) -> B {
        loop {
            for &entity in &self.batch[self.rest.clone()] {
                folded = body(folded, entity);
            }
            self.refill();
            if self.rest.is_empty() {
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
