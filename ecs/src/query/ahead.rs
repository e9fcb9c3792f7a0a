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
    /// `None` if the rows are likely to be in the cache. The box lets the caller's loop keep all else in
    /// registers.
    batch: Option<Box<[Entity; BATCH]>>,
    rest: Range<usize>,
    view: &'a View<'a>,
}

impl<'a, I: Iterator<Item = Entity>> Prefetched<'a, I> {
    #[inline]
    pub fn new(view: &'a View<'a>, entities: I) -> Self {
        let is_large = view.storage().entities.len() >= 1 << 17 && view.outgrows_cache();
        let batch = is_large.then(|| Box::new([Entity::RESOURCES; BATCH]));
        Self { entities: entities.fuse(), batch, rest: 0..0, view }
    }
}

impl<I: Iterator<Item = Entity>> Iterator for Prefetched<'_, I> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        let Some(batch) = &mut self.batch else { return self.entities.next() };
        if self.rest.is_empty() {
            let pairs = batch.iter_mut().zip(&mut self.entities);
            self.rest = 0..pairs.map(|(place, entity)| *place = entity).count();
            self.view.finder.prefetch(&batch[self.rest.clone()]);
        }
        self.rest.next().map(|at| batch[at % BATCH])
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
