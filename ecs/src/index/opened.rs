//! A claimed index: what static and dynamic lookups share.

#![allow(unsafe_code, reason = "hands out the rows that an index points to")]

use super::any_engine::{Keyed, wrong_engine};
use super::contents::Contents;
use super::table::{Entry, EntryRows, Found};
use super::totals::Totals;
use super::{AnyEngine, WorldIndex};
use crate::borrow::Hold;
use crate::component::Readable;
use crate::entity::{Entity, Location};
use crate::key::Packed;
use crate::query::{Finder, Matched, Plan, Row, WorldData};
use crate::storage::{RowFilter, Storage, Visibility};

/// An index that is claimed and up to date, so every location in it stands for a live row. A row is listed
/// once, or with `each(..)`, once under each key.
pub(crate) struct Opened<'w> {
    pub data: &'w WorldData,
    pub plan: &'w Plan,
    pub index: &'w WorldIndex,
    finder: Finder<'w>,
    scopes: Scopes,
    /// The plan, if its filter names a sparse component.
    sparse: Option<&'w Plan>,
    _hold: Option<Hold<'w>>,
}

/// A row is seen if each of these sees it. `None` if only the types of a row decide whether it matches,
/// and dropping that is one test, which inlines.
struct Scopes(Option<Box<[Visibility]>>);

impl std::ops::Deref for Scopes {
    type Target = [Visibility];

    #[inline]
    fn deref(&self) -> &[Visibility] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl Drop for Scopes {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn drop_all(_: Box<[Visibility]>) {}

        if let Some(scopes) = self.0.take() {
            drop_all(scopes);
        }
    }
}

/// The way from a member's location to its row. It is a copy, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct ScopedFinder<'a> {
    finder: Finder<'a>,
    scopes: Option<&'a [Visibility]>,
    sparse: Option<&'a Plan>,
}

/// Whether each scope sees a row, and it has what a plan asks of sparse components.
#[cold]
#[inline(never)]
fn passes(scopes: &[Visibility], sparse: Option<&Plan>, storage: &Storage, at: Location) -> bool {
    // Without this loop, the usual case saves no registers.
    #[inline(never)]
    fn passes_all(
        scopes: &[Visibility],
        sparse: Option<&Plan>,
        storage: &Storage,
        at: Location,
    ) -> bool {
        scopes.iter().all(|scope| scope.sees(storage, at))
            && sparse.is_none_or(|plan| plan.passes_sparse(storage, at))
    }
    match (scopes, sparse) {
        ([only], None) => only.sees(storage, at),
        _ => passes_all(scopes, sparse, storage, at),
    }
}

impl<'a> ScopedFinder<'a> {
    #[inline]
    fn sees(self, at: Location) -> bool {
        self.scopes.is_none_or(|scopes| passes(scopes, None, self.finder.storage, at))
    }

    /// `at` is a row, and never an entry.
    #[inline]
    pub fn find<Q: Row>(self, at: Location) -> Option<Matched> {
        if let Some(scopes) = self.scopes
            && !passes(scopes, self.sparse, self.finder.storage, at)
        {
            return None;
        }
        self.finder.find(at).filter(|&row| self.finder.has::<Q>(row))
    }

    /// # Safety
    /// `Q` takes the plan's terms. `at` is a member's row, and if `Q` writes, is not handed out twice.
    #[inline(always)]
    pub unsafe fn row<Q: Row>(self, at: Location) -> Option<Q::Item<'a>> {
        // SAFETY: the caller's promise.
        Some(unsafe { self.found_row::<Q>(self.find::<Q>(at)?) })
    }

    /// # Safety
    /// As for `row`, and `find` gave it.
    #[inline(always)]
    pub unsafe fn found_row<Q: Row>(self, row: Matched) -> Q::Item<'a> {
        // SAFETY: the caller's promise, and the plan matches.
        unsafe { self.finder.row::<Q>(row) }
    }
}

impl<'w> Opened<'w> {
    /// Claims first, then brings the index up to date.
    ///
    /// # Safety
    /// The index and the plan are `data`'s, and the plan has asked for the index's members.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn new(
        data: &'w WorldData,
        plan: &'w Plan,
        index: &'w WorldIndex,
        scope: Option<Entity>,
    ) -> Self {
        let hold = data.claim(plan, plan.wants());
        // SAFETY: the key parts were just claimed, for this thread.
        unsafe { index.refresh(data) };
        let scopes = Scopes(scope.map(|root| Box::new([Visibility::new(root)]) as _));
        let finder = plan.finder(&data.storage);
        Self { data, plan, index, finder, scopes, sparse: None, _hold: Some(hold) }
    }

    /// Claims only the key parts. The index is of `data`'s world.
    #[inline]
    #[track_caller]
    pub fn members(data: &'w WorldData, index: &'w WorldIndex) -> Self {
        // SAFETY: the plan is this world's, and has asked for the members.
        unsafe { Self::new(data, index.keys_plan(data).get(data), index, None) }
    }

    /// # Safety
    /// As for `new`. The plan's claims are held for it during `'w`, and the index is up to date.
    #[inline]
    pub unsafe fn claimed(data: &'w WorldData, plan: &'w Plan, index: &'w WorldIndex) -> Self {
        let finder = plan.finder(&data.storage);
        Self { data, plan, index, finder, scopes: Scopes(None), sparse: None, _hold: None }
    }

    /// For a lookup whose filter names a sparse component, of which its rows' type says nothing.
    #[inline]
    pub fn testing_each_row(mut self) -> Self {
        self.scopes.0.get_or_insert_default();
        self.sparse = Some(self.plan);
        self
    }

    /// The totals, and the engine of the amounts. The index has a `sum`.
    #[inline]
    pub(super) fn totals(&self) -> (&dyn Totals, &AnyEngine) {
        // SAFETY: as in `engine`.
        unsafe { self.index.totals() }
    }

    #[inline]
    pub fn storage(&self) -> &'w Storage {
        &self.data.storage
    }

    pub fn within(&self, root: Entity) -> Opened<'_> {
        let mut scopes = Vec::with_capacity(self.scopes.len() + 1);
        for scope in self.scopes.iter() {
            scopes.push(Visibility::new(scope.root));
        }
        scopes.push(Visibility::new(root));
        let scopes = Scopes(Some(scopes.into()));
        Opened { scopes, _hold: None, ..*self }
    }

    #[inline]
    pub fn engine(&self) -> &AnyEngine {
        // SAFETY: the claims keep the index up to date. A `Rekey` changes it only through `&mut`.
        unsafe { self.index.engine() }
    }

    /// For [`with_table`].
    #[inline]
    pub fn keyed<K: Readable>(&self) -> Keyed<'_, K> {
        self.engine().keyed(self.index.spec.layout.each.is_some(), wrong_engine)
    }

    #[inline]
    pub(super) fn is_scoped(&self) -> bool {
        !self.scopes.is_empty()
    }

    #[inline]
    pub(super) fn finder(&self) -> ScopedFinder<'_> {
        ScopedFinder { finder: self.finder, scopes: self.scopes.0.as_deref(), sparse: self.sparse }
    }

    #[inline]
    pub fn entry_rows(&self) -> EntryRows<'_> {
        self.engine().entry_rows()
    }

    /// Where the scope is far smaller than the result, the scope's members are searched for in that.
    #[cold]
    pub(super) fn narrowed<'a>(&self, mut found: Found<'a>) -> Found<'a> {
        /// A search costs about this many tests of whether a member is seen.
        const SEARCH: usize = 16;
        if found.len() > SEARCH
            && let Some(members) = self.entries_in_scope(found.len() / SEARCH, None)
        {
            found.keep_only(&members, |entry| self.engine().rank(entry));
        }
        found
    }

    /// Where an entity is, if it is a member in scope, hidden or not.
    #[inline]
    pub fn member(&self, entity: Entity) -> Option<Location> {
        let at = self.storage().entities.locate(entity).ok()?;
        (self.engine().is_member(at) && self.finder().sees(at)).then_some(at)
    }

    /// The visible entries, if there is a scope and listing it takes at most so many steps.
    fn entries_in_scope(&self, most: usize, filter: Option<&RowFilter>) -> Option<Vec<Entry>> {
        let wanted = |at| self.plan.matches(at) || self.plan.skipped.binary_search(&at).is_ok();
        let stretches = self.scopes.last()?.list(self.storage(), wanted, most)?;
        let count: usize = stretches.iter().map(|stretch| stretch.1.len()).sum();
        if count > most {
            return None;
        }
        let mut entries = Vec::new();
        for (archetype, rows) in stretches {
            for row in rows {
                self.add_entries(Location { archetype, row }, filter, &mut entries);
            }
        }
        Some(entries)
    }

    /// Whether a member is in scope, and passes the filter.
    fn counts(&self, at: Location, filter: Option<&RowFilter>) -> bool {
        let passes =
            |filter: &RowFilter| filter.passes(self.storage().archetype(at.archetype), at.row);
        filter.is_none_or(passes) && self.finder().sees(at)
    }

    /// What a member must pass to be counted, if any may fail: the lookup's filter, and the tags that its
    /// plan skips. They come from the plan, since a worker cannot ask the registry.
    pub fn counted(&self) -> Option<RowFilter> {
        let (RowFilter::All(asked), false) =
            (&self.plan.filter, self.plan.matches_every_member(self.storage()))
        else {
            return None;
        };
        let mut counts = Vec::new();
        for asked in asked {
            if !matches!(asked, RowFilter::With(_)) && *asked != self.index.spec.members {
                counts.push(asked.clone());
            }
        }
        Some(RowFilter::All(counts))
    }

    /// The rows of those that are found and counted.
    #[inline]
    pub(super) fn counted_rows(
        &self,
        found: Found<'_>,
        filter: Option<&RowFilter>,
    ) -> impl Iterator<Item = Location> {
        let (found, rows) =
            (if self.is_scoped() { self.narrowed(found) } else { found }, self.entry_rows());
        found.map(move |entry| rows.of(entry)).filter(move |&at| self.counts(at, filter))
    }

    /// Adds a row's visible entries, if it is a member that counts.
    fn add_entries(&self, at: Location, filter: Option<&RowFilter>, entries: &mut Vec<Entry>) {
        if self.engine().is_member(at) && self.counts(at, filter) {
            self.engine().visible_entries(at, entries);
        }
    }

    /// The visible entries that count, by way of the scope or the index, whichever is smaller. `None` if
    /// all do.
    pub(super) fn counted_entries(&self, filter: Option<&RowFilter>) -> Option<Vec<Entry>> {
        if !self.is_scoped() && filter.is_none() {
            return None;
        }
        self.entries_in_scope(2 * self.engine().members(), filter).or_else(|| {
            let mut entries = Vec::new();
            self.engine().each_member(&mut |at| self.add_entries(at, filter, &mut entries));
            Some(entries)
        })
    }

    pub fn len(&self, filter: Option<&RowFilter>) -> usize {
        self.counted_entries(filter)
            .map_or_else(|| self.engine().visible(), |entries| entries.len())
    }

    /// The index is sorted, and has one key for each member.
    pub fn rank<K: Readable>(
        &self,
        keyed: Keyed<'_, K>,
        entity: Entity,
        filter: Option<&RowFilter>,
    ) -> Option<usize> {
        let at = self.storage().entities.locate(entity).ok()?;
        if !(keyed.table.is_visible(keyed.mirror, at) && self.counts(at, filter)) {
            return None;
        }
        let order = |entry| (&keyed.seen(entry).key, keyed.seen(entry).entity.index());
        let (key, tie) = order(Entry::new(at));
        Some(match self.counted_entries(filter) {
            Some(entries) => entries.into_iter().filter(|&other| order(other) < (key, tie)).count(),
            None => keyed.table.tree().rank(key, tie) as usize,
        })
    }

    pub fn duplicates<K: Packed>(
        &self,
        keyed: Keyed<'_, K>,
    ) -> std::vec::IntoIter<(Entity, Entity)> {
        let mut pairs = Vec::new();
        for entry in keyed.table.hidden_entries() {
            if self.finder().sees(self.entry_rows().of(entry)) {
                pairs.push((keyed.table.kept(keyed.mirror, entry), keyed.seen(entry).entity));
            }
        }
        pairs.into_iter()
    }

    /// Whether no member is skipped, so that members can be counted instead of rows.
    pub(super) fn yields_every_member(&self) -> bool {
        self.scopes.is_empty() && self.plan.matches_every_member(self.storage())
    }
}
