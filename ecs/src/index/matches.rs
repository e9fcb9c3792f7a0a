//! From the members that a table finds to rows: what static and dynamic lookups share.

#![allow(unsafe_code, reason = "hands out the rows that an index points to")]

use super::table::Found;
use super::{AnyEngine, KeptIndex, with_engine};
use crate::borrow::Hold;
use crate::entity::{Entity, Location};
use crate::query::{Core, Plan, Row};
use crate::storage::{Storage, Visibility};
use std::iter::FusedIterator;
use std::marker::PhantomData;

/// An index that is claimed and up to date, so every location in it is a live row, listed once.
pub(crate) struct Opened<'w> {
    pub core: &'w Core,
    pub plan: &'w Plan,
    pub index: &'w KeptIndex,
    scopes: Scopes,
    /// There is no scope, and the plan matches every archetype of members.
    skips_none: bool,
    _hold: Option<Hold<'w>>,
}

/// A row is seen if each of these sees it. Dropping none is one test, which inlines.
struct Scopes(Option<Box<[Visibility]>>);

impl std::ops::Deref for Scopes {
    type Target = [Visibility];

    #[inline(always)]
    fn deref(&self) -> &[Visibility] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl Drop for Scopes {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn drop_all(_: Box<[Visibility]>) {}

        if let Some(scopes) = self.0.take() {
            drop_all(scopes);
        }
    }
}

impl<'w> Opened<'w> {
    /// Claims first, then brings the index up to date.
    ///
    /// # Safety
    /// The index and the plan are `core`'s, and the plan has asked for the index's members.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn new(
        core: &'w Core,
        plan: &'w Plan,
        index: &'w KeptIndex,
        scope: Option<Entity>,
    ) -> Self {
        let hold = core.claim(plan, plan.wants());
        // SAFETY: the key parts were just claimed, for this thread.
        unsafe { index.refresh(core) };
        let scopes = Scopes(scope.map(|root| Box::new([Visibility::new(root)]) as _));
        let skips_none = scope.is_none() && plan.skipped.is_empty();
        Self { core, plan, index, scopes, skips_none, _hold: Some(hold) }
    }

    /// Claims only the key parts. The index is of `core`'s world.
    #[inline]
    #[track_caller]
    pub fn members(core: &'w Core, index: &'w KeptIndex) -> Self {
        // SAFETY: the plan is this world's, and has asked for the members.
        unsafe { Self::new(core, index.keys_plan(core).get(core), index, None) }
    }

    /// # Safety
    /// As for `new`. The plan's claims are held for it during `'w`, and the index is up to date.
    #[inline(always)]
    pub unsafe fn claimed(core: &'w Core, plan: &'w Plan, index: &'w KeptIndex) -> Self {
        Self {
            core,
            plan,
            index,
            scopes: Scopes(None),
            skips_none: plan.skipped.is_empty(),
            _hold: None,
        }
    }

    #[inline(always)]
    pub fn storage(&self) -> &'w Storage {
        &self.core.storage
    }

    pub fn within(&self, root: Entity) -> Opened<'_> {
        let roots = self.scopes.iter().map(|scope| scope.root).chain([root]);
        Opened {
            scopes: Scopes(Some(roots.map(Visibility::new).collect())),
            skips_none: false,
            _hold: None,
            ..*self
        }
    }

    #[inline(always)]
    pub fn engine(&self) -> &AnyEngine {
        // SAFETY: the claims keep the index up to date. A `Rekey` changes it only through `&mut`.
        unsafe { self.index.engine() }
    }

    #[inline(always)]
    fn sees(&self, at: Location) -> bool {
        self.scopes.is_empty() || self.all_scopes_see(at)
    }

    #[inline(always)]
    fn has_row(&self, at: Location) -> bool {
        self.skips_none || self.plan.rank(at.archetype).is_some() && self.sees(at)
    }

    #[inline(always)]
    fn all_scopes_see(&self, at: Location) -> bool {
        self.scopes.iter().all(|scope| scope.sees(self.storage(), at))
    }

    /// # Safety
    /// `Q` takes the plan's terms. `at` is a member's, and if `Q` writes, is not handed out twice.
    #[inline(always)]
    pub unsafe fn row<Q: Row>(&self, at: Location) -> Option<Q::Item<'_>> {
        if !self.has_row(at) {
            return None;
        }
        // SAFETY: the caller's promise, and the plan matches.
        Some(unsafe { self.plan.row::<Q>(self.storage(), at) })
    }

    /// # Safety
    /// As for `row`, for each member found.
    #[inline(always)]
    pub unsafe fn rows<'a, Q: Row>(&'a self, found: Found<'a>) -> Matches<'a, Q> {
        Matches { opened: self, found, _marker: PhantomData }
    }

    /// The entities of the members found.
    #[inline(always)]
    pub fn entities<'a>(&'a self, found: Found<'a>) -> Matches<'a, Entity> {
        // SAFETY: `Entity` takes no terms and writes nothing.
        unsafe { self.rows(found) }
    }

    /// Where an entity is, if it is a member in scope, hidden or not.
    #[inline]
    pub fn member(&self, entity: Entity) -> Option<Location> {
        let at = self.storage().entities.locate(entity).ok()?;
        (with_engine!(self.engine(), engine => engine.mirror.get(at).is_some()) && self.sees(at))
            .then_some(at)
    }

    #[inline]
    pub fn visible_member(&self, entity: Entity) -> Option<Location> {
        self.member(entity).filter(|&at| !self.is_hidden(at))
    }

    #[inline]
    fn is_hidden(&self, at: Location) -> bool {
        with_engine!(self.engine(), engine => engine.table.is_hidden(&engine.mirror, at))
    }

    /// The visible members, if there is a scope. It takes time in proportion to the scope.
    fn members_in_scope(&self) -> Option<impl Iterator<Item = Location>> {
        let rows = self.scopes.last()?.list(self.storage()).into_iter();
        Some(rows.filter_map(|at| self.visible_member(self.storage().entity_at(at))))
    }

    pub fn len(&self) -> usize {
        self.members_in_scope().map_or_else(
            || with_engine!(self.engine(), engine => engine.table.len()),
            Iterator::count,
        )
    }

    /// The index is sorted.
    pub fn rank(&self, entity: Entity) -> Option<usize> {
        let at = self.visible_member(entity)?;
        with_engine!(self.engine(), engine => {
            let order = |at: Location| (&engine.mirror[at].key, engine.mirror[at].entity.index());
            Some(match self.members_in_scope() {
                Some(members) => members.filter(|&other| order(other) < order(at)).count(),
                None => engine.table.tree().rank(order(at).0, entity.index()) as usize,
            })
        })
    }

    pub fn duplicates(&self) -> std::vec::IntoIter<(Entity, Entity)> {
        let pairs = with_engine!(self.engine(), engine => engine.table.duplicates(&engine.mirror));
        let seen = pairs.into_iter().filter(|&(_, at)| self.sees(at));
        seen.map(|(kept, at)| (kept, self.storage().entity_at(at))).collect::<Vec<_>>().into_iter()
    }

    /// Whether no member is skipped, so that members can be counted instead of rows.
    fn yields_every_member(&self) -> bool {
        self.scopes.is_empty()
            && self.plan.skipped.iter().all(|&at| self.storage().archetype(at).len() == 0)
    }
}

/// The rows that a lookup finds.
///
/// Outside a scope, where every member matches `Q`, [`count`](Iterator::count),
/// [`nth`](Iterator::nth) and [`nth_back`](DoubleEndedIterator::nth_back) take logarithmic time.
pub struct Matches<'a, Q> {
    opened: &'a Opened<'a>,
    found: Found<'a>,
    _marker: PhantomData<fn() -> Q>,
}

impl<'a, Q: Row> Matches<'a, Q> {
    #[inline(always)]
    fn row(opened: &'a Opened<'a>, at: Location) -> Option<Q::Item<'a>> {
        // SAFETY: see `Opened::rows`. `found` gives each member once.
        unsafe { opened.row::<Q>(at) }
    }

    /// The members that have a row, without handing any out.
    fn remaining(&mut self) -> impl DoubleEndedIterator<Item = Location> {
        let opened = self.opened;
        self.found.by_ref().filter(move |&at| opened.has_row(at))
    }
}

impl<'a, Q: Row> Iterator for Matches<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = Self::row(self.opened, self.found.next()?) {
                return Some(row);
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let most = self.found.len();
        (if self.opened.yields_every_member() { most } else { 0 }, Some(most))
    }

    fn count(mut self) -> usize {
        if self.opened.yields_every_member() { self.found.len() } else { self.remaining().count() }
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let at = if self.opened.yields_every_member() {
            self.found.nth(n)
        } else {
            self.remaining().nth(n)
        };
        Self::row(self.opened, at?)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, folded: B, mut body: F) -> B {
        self.found.fold(folded, |folded, at| match Self::row(self.opened, at) {
            Some(row) => body(folded, row),
            None => folded,
        })
    }
}

impl<Q: Row> DoubleEndedIterator for Matches<'_, Q> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let opened = self.opened;
        self.found.by_ref().rev().find_map(|at| Self::row(opened, at))
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let at = if self.opened.yields_every_member() {
            self.found.nth_back(n)
        } else {
            self.remaining().nth_back(n)
        };
        Self::row(self.opened, at?)
    }
}

impl<Q: Row> FusedIterator for Matches<'_, Q> {}

impl<Q> std::fmt::Debug for Matches<'_, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Matches")
            .field("index", &self.opened.index.spec.name)
            .field("members", &self.found.len())
            .finish()
    }
}
