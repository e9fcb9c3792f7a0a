//! Loading the rows of entities some time before they are asked for.

use super::View;
use super::spans::Span;
use crate::entity::Entity;

/// The entities to come. Each has its slot loaded as it enters, and its row when it is halfway through.
pub(super) struct Ahead<'a> {
    view: &'a View<'a>,
    is_worthwhile: bool,
    ring: [Entity; Ahead::LEN],
    entered: usize,
    left: usize,
}

impl<'a> Ahead<'a> {
    const LEN: usize = 32;
    /// So many entities are likely to be in the cache.
    const FEW: usize = 1 << 17;

    #[inline]
    pub fn new(view: &'a View<'a>) -> Self {
        let is_worthwhile = view.storage().entities.len() > Self::FEW;
        Self { view, is_worthwhile, ring: [Entity::RESOURCES; Ahead::LEN], entered: 0, left: 0 }
    }

    /// The next of `entities`, which are fused.
    #[inline(always)]
    pub fn next(&mut self, entities: &mut impl Iterator<Item = Entity>) -> Option<Entity> {
        if !self.is_worthwhile {
            return entities.next();
        }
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
        if let Some(row) = at.and_then(|at| self.view.finder.find(at, false)) {
            let (archetype, start) = (row.at.archetype, row.at.row);
            self.view.plan.prefetch(&Span {
                archetype,
                start,
                end: start + 1,
                columns: row.columns,
            });
        }
        self.left += 1;
        Some(self.ring[(self.left - 1) % Self::LEN])
    }
}
