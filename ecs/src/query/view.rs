//! Which rows a holder visits: all of its plan's, or a list of them.

use super::plan::RowTest;
use super::spans::{Span, Spans};
use super::{Finder, Matched, Plan, WorldData};
use crate::entity::{Entity, EntityError, Location};
use crate::storage::{Storage, Visibility};
use std::borrow::Cow;

/// A plan's rows, or some of them. No row is in it twice.
#[derive(Clone)]
pub(crate) struct View<'w> {
    pub data: &'w WorldData,
    pub plan: &'w Plan,
    pub finder: Finder<'w>,
    /// `None` for all rows of the plan.
    pub listed: Option<Cow<'w, [Span]>>,
    pub scope: Option<Entity>,
}

impl<'w> View<'w> {
    #[inline]
    pub fn new(data: &'w WorldData, plan: &'w Plan, listed: Option<&'w [Span]>) -> Self {
        Self {
            data,
            plan,
            finder: plan.finder(&data.storage),
            listed: listed.map(Cow::Borrowed),
            scope: None,
        }
    }

    #[inline]
    pub fn storage(&self) -> &'w Storage {
        &self.data.storage
    }

    /// The rows that the scope of `root` sees.
    pub fn within(&self, root: Entity) -> Self {
        /// So many entities are listed before the view's rows are counted.
        const SMALL_SCOPE: usize = 256;
        let (storage, visibility) = (self.storage(), Visibility::new(root));
        let list = |most| visibility.list(storage, |at| self.plan.matches(at), most);
        let rows = self.spans().flat_map(|Span { archetype, start, end, .. }| {
            (start..end).map(move |row| Location { archetype, row })
        });
        // Where the scope is far larger than the view, the view's rows are tested instead.
        let visible = list(SMALL_SCOPE).or_else(|| list(4 * self.len()));
        let mut spans = Vec::new();
        for (archetype, rows) in visible.unwrap_or_else(|| visibility.select(storage, rows)) {
            self.plan.push_rows(&mut spans, archetype, rows);
        }
        Span::normalize(&mut spans, storage);
        if let Some(listed) = &self.listed {
            spans = Span::intersect(&spans, listed, storage);
        }
        self.plan.narrow(&mut spans, storage);
        Self { listed: Some(spans.into()), scope: Some(root), ..*self }
    }

    #[inline]
    pub fn spans(&self) -> Spans<'_> {
        Spans::new(self.storage(), self.list())
    }

    /// Its spans, before they are cut to the rows that exist.
    #[inline]
    pub fn list(&self) -> &[Span] {
        self.listed.as_deref().unwrap_or_else(|| self.plan.rows(self.storage()))
    }

    pub fn len(&self) -> usize {
        self.spans().map(|span| span.len()).sum()
    }

    #[inline(always)]
    pub fn find(&self, entity: Entity, passes: RowTest) -> Option<Matched> {
        let row = self.finder.find_entity(entity).filter(|&row| passes(&self.finder, row))?;
        match &self.listed {
            Some(listed) if !Span::any_holds(listed, row.at, self.storage()) => None,
            _ => Some(row),
        }
    }

    #[inline(always)]
    pub fn locate(&self, entity: Entity, passes: RowTest) -> Result<Matched, EntityError> {
        match self.find(entity, passes) {
            Some(row) => Ok(row),
            None => Err(self.refusal(entity)),
        }
    }

    /// Were this one call, the compiler could not tell its result from an `Ok`, and a loop of `get`s would
    /// lose its registers to it (`GetRandom`).
    #[inline(always)]
    pub fn refusal(&self, entity: Entity) -> EntityError {
        match self.miss(entity) {
            Miss::Dead => EntityError::Dead(entity),
            Miss::Unloaded => EntityError::Unloaded(entity),
            Miss::Resources => EntityError::ResourceEntity(entity),
            Miss::Outside(scope) => EntityError::NotVisible { entity, scope },
            Miss::Lacks(component) => EntityError::Missing { entity, component },
            Miss::Filtered => EntityError::Filtered(entity),
        }
    }

    #[cold]
    fn miss(&self, entity: Entity) -> Miss {
        let storage = self.storage();
        match (storage.entities.locate(entity), self.scope) {
            (Err(EntityError::Unloaded(_)), _) => Miss::Unloaded,
            (Err(_), _) => Miss::Dead,
            _ if entity == Entity::RESOURCES => Miss::Resources,
            (Ok(at), Some(scope)) if !Visibility::new(scope).sees(storage, at) => {
                Miss::Outside(scope)
            }
            (Ok(at), _) => self.plan.lacking(storage, at).map_or(Miss::Filtered, Miss::Lacks),
        }
    }
}

/// Why an entity has no row.
enum Miss {
    Dead,
    Unloaded,
    Resources,
    Outside(Entity),
    Lacks(&'static str),
    Filtered,
}
