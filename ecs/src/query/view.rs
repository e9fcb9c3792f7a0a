//! Which rows a holder visits: all of its plan's, or a list of them.

use super::spans::{Span, Spans};
use super::{Core, Plan};
use crate::entity::{Entity, EntityError, Location};
use crate::storage::{Storage, Visibility};
use std::borrow::Cow;

/// A plan's rows, or some of them. No row is in it twice.
#[derive(Clone)]
pub(crate) struct View<'w> {
    pub core: &'w Core,
    pub plan: &'w Plan,
    /// `None` for all rows of the plan.
    pub listed: Option<Cow<'w, [Span]>>,
    pub scope: Option<Entity>,
}

impl<'w> View<'w> {
    #[inline(always)]
    pub fn new(core: &'w Core, plan: &'w Plan, listed: Option<&'w [Span]>) -> Self {
        Self { core, plan, listed: listed.map(Cow::Borrowed), scope: None }
    }

    #[inline(always)]
    pub fn storage(&self) -> &'w Storage {
        &self.core.storage
    }

    /// The rows that the scope of `root` sees.
    pub fn within(&self, root: Entity) -> Self {
        let mut spans = Vec::new();
        // The list is mostly in descending order.
        for at in Visibility::new(root).list(self.storage()).into_iter().rev() {
            Span::add_row(&mut spans, self.plan, at);
        }
        Span::normalize(&mut spans);
        if let Some(listed) = &self.listed {
            spans = Span::intersect(&spans, listed);
        }
        Self { listed: Some(spans.into()), scope: Some(root), ..*self }
    }

    #[inline(always)]
    pub fn spans(&self) -> Spans<'_> {
        Spans::new(self.storage(), self.list())
    }

    /// Its spans, before they are cut to the rows that exist.
    #[inline(always)]
    pub fn list(&self) -> &[Span] {
        self.listed.as_deref().unwrap_or(&self.plan.whole)
    }

    pub fn len(&self) -> usize {
        self.spans().map(|span| span.len()).sum()
    }

    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Result<Location, EntityError> {
        let located = self.storage().entities.locate_loosely(entity);
        match (located.and_then(|at| Some((at, self.plan.rank(at.archetype)?))), &self.listed) {
            (Some((at, _)), None) => Ok(at),
            (Some((at, rank)), Some(listed)) if Self::lists(listed, rank, at.row) => Ok(at),
            _ => Err(self.refusal(entity, self.storage().entities.locate(entity)?)),
        }
    }

    fn lists(listed: &[Span], rank: u32, row: u32) -> bool {
        let next = listed.partition_point(|span| (span.rank, span.end) <= (rank, row));
        listed.get(next).is_some_and(|span| span.rank == rank && span.start <= row)
    }

    #[cold]
    fn refusal(&self, entity: Entity, at: Location) -> EntityError {
        match self.scope {
            _ if entity == Entity::RESOURCES => EntityError::ResourceEntity(entity),
            Some(scope) if !Visibility::new(scope).sees(self.storage(), at) => {
                EntityError::NotVisible { entity, scope }
            }
            _ => self.plan.refusal(self.storage(), entity, at.archetype),
        }
    }
}
