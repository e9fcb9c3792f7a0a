//! Loading the rows of entities some time before they are asked for.

use super::View;
use super::spans::Span;
use crate::entity::Entity;

/// Some entities, which are fused, in their order.
pub(super) struct Prefetched<'a, I> {
    pub entities: I,
    pub ahead: Option<Box<Ahead<'a>>>,
}

impl<I: Iterator<Item = Entity>> Iterator for Prefetched<'_, I> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        match &mut self.ahead {
            Some(ahead) => ahead.next(&mut self.entities),
            None => self.entities.next(),
        }
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Entity) -> B>(self, folded: B, body: F) -> B {
        let Self { mut entities, ahead } = self;
        match ahead {
            Some(mut ahead) => std::iter::from_fn(|| ahead.next(&mut entities)).fold(folded, body),
            None => entities.fold(folded, body),
        }
    }
}

/// The entities to come. Each has its slot loaded as it enters, and its row when it is halfway through.
pub(super) struct Ahead<'a> {
    view: &'a View<'a>,
    ring: [Entity; Ahead::LEN],
    entered: usize,
    left: usize,
}

impl<'a> Ahead<'a> {
    const LEN: usize = 32;
    /// Within this, the processor overlaps the loads of a plain loop well enough.
    const CACHE: usize = 12 << 20;

    /// `None` if the slots and the view's columns are likely to be in the cache. It is boxed so that the
    /// caller's loop keeps all else in registers.
    #[inline]
    pub fn new(view: &'a View<'a>) -> Option<Box<Self>> {
        if view.storage().entities.len() < 1 << 17 { None } else { Self::in_large_world(view) }
    }

    fn in_large_world(view: &'a View<'a>) -> Option<Box<Self>> {
        let storage = view.storage();
        // A worker cannot ask the registry for the sizes.
        let at = view.list().first()?.archetype;
        let columns = view.plan.yielded().filter_map(|component| storage.column(component, at));
        let row: usize = columns.map(|column| column.size()).sum();
        let ring = [Entity::RESOURCES; Ahead::LEN];
        (storage.entities.bytes() + row * view.len() > Self::CACHE)
            .then(|| Box::new(Self { view, ring, entered: 0, left: 0 }))
    }

    /// The next of `entities`, which are fused.
    #[inline(always)]
    fn next(&mut self, entities: &mut impl Iterator<Item = Entity>) -> Option<Entity> {
        while self.entered - self.left < Self::LEN
            && let Some(entity) = entities.next()
        {
            self.view.storage().entities.prefetch(entity);
            self.ring[self.entered % Self::LEN] = entity;
            self.entered += 1;
        }
        if self.left == self.entered {
            return None;
        }
        let soon = self.ring[(self.left + Self::LEN / 2) % Self::LEN];
        let at = self.view.storage().entities.locate_loosely(soon);
        if let Some(row) = at.and_then(|at| self.view.finder.find(at)) {
            self.view.plan.prefetch(&Span::of(row));
        }
        self.left += 1;
        Some(self.ring[(self.left - 1) % Self::LEN])
    }
}
