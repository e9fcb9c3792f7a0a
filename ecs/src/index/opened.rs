//! A claimed index: what static and dynamic lookups share.

#![allow(unsafe_code, reason = "hands out the rows that an index points to")]

use super::any_engine::{Keyed, wrong_engine};
use super::table::{Entry, EntryRows, Found};
use super::totals::Totals;
use super::{AnyEngine, Upkeep, WorldIndex, with_engine, with_table};
use crate::borrow::Hold;
use crate::component::Readable;
use crate::entity::{Entity, Location};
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
}

impl<'a> ScopedFinder<'a> {
    #[inline]
    fn sees(self, at: Location) -> bool {
        #[cold]
        fn all_see(scopes: &[Visibility], storage: &Storage, at: Location) -> bool {
            scopes.iter().all(|scope| scope.sees(storage, at))
        }
        self.scopes.is_none_or(|scopes| all_see(scopes, self.finder.storage, at))
    }

    /// `at` is a row, and never an entry.
    #[inline]
    pub fn find<Q: Row>(self, at: Location) -> Option<Matched> {
        #[cold]
        #[inline(never)]
        fn passes(scopes: &[Visibility], plan: &Plan, storage: &Storage, at: Location) -> bool {
            scopes.iter().all(|scope| scope.sees(storage, at)) && plan.passes_sparse(storage, at)
        }
        if self
            .scopes
            .is_some_and(|scopes| !passes(scopes, self.finder.plan, self.finder.storage, at))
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
        Self { data, plan, index, finder: plan.finder(&data.storage), scopes, _hold: Some(hold) }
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
        Self {
            data,
            plan,
            index,
            finder: plan.finder(&data.storage),
            scopes: Scopes(None),
            _hold: None,
        }
    }

    /// For a lookup whose filter names a sparse component, of which its rows' type says nothing.
    #[inline]
    pub fn testing_each_row(mut self) -> Self {
        self.scopes.0.get_or_insert_default();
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
        let roots = self.scopes.iter().map(|scope| scope.root).chain([root]);
        let scopes = Scopes(Some(roots.map(Visibility::new).collect()));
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
        ScopedFinder { finder: self.finder, scopes: self.scopes.0.as_deref() }
    }

    #[inline]
    pub fn entry_rows(&self) -> EntryRows<'_> {
        with_engine!(self.engine(), engine => engine.entry_rows())
    }

    /// Where the scope is far smaller than the result, the scope's members are searched for in that.
    #[cold]
    pub(super) fn narrowed<'a>(&self, mut found: Found<'a>) -> Found<'a> {
        /// A search costs about this many tests of whether a member is seen.
        const SEARCH: usize = 16;
        if found.len() > SEARCH
            && let Some(members) = self.entries_in_scope(found.len() / SEARCH, None)
        {
            with_table!(self.index.spec.layout, self, keyed => {
                let ranked = |entry| Some((keyed.table.rank(keyed.mirror, entry)?, entry));
                found.keep_only(members.into_iter().filter_map(ranked));
            });
        }
        found
    }

    /// Where an entity is, if it is a member in scope, hidden or not.
    #[inline]
    pub fn member(&self, entity: Entity) -> Option<Location> {
        let at = self.storage().entities.locate(entity).ok()?;
        (with_engine!(self.engine(), engine => engine.is_member(at)) && self.finder().sees(at))
            .then_some(at)
    }

    #[inline]
    pub fn visible_member(&self, entity: Entity) -> Option<Location> {
        self.member(entity).filter(|&at| !self.is_hidden(at))
    }

    #[inline]
    fn is_hidden(&self, at: Location) -> bool {
        with_engine!(self.engine(), engine => engine.is_hidden(at))
    }

    /// The visible entries, if there is a scope and listing it takes at most so many steps.
    fn entries_in_scope(&self, most: usize, filter: Option<&RowFilter>) -> Option<Vec<Entry>> {
        let wanted = |at| self.plan.matches(at) || self.plan.skipped.binary_search(&at).is_ok();
        let stretches = self.scopes.last()?.list(self.storage(), wanted, most)?;
        let count: usize = stretches.iter().map(|stretch| stretch.1.len()).sum();
        let rows = stretches
            .into_iter()
            .flat_map(|(archetype, rows)| rows.map(move |row| Location { archetype, row }));
        (count <= most).then(|| {
            let mut entries = Vec::new();
            rows.for_each(|at| self.add_entries(at, filter, &mut entries));
            entries
        })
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
        let counts = |asked: &&RowFilter| {
            !matches!(asked, RowFilter::With(_)) && **asked != self.index.spec.members
        };
        Some(RowFilter::All(asked.iter().filter(counts).cloned().collect()))
    }

    /// The rows of those that are found and counted.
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
        with_engine!(self.engine(), engine => if engine.is_member(at) && self.counts(at, filter) {
            engine.visible_entries(at, entries);
        });
    }

    /// The visible entries that count, by way of the scope or the index, whichever is smaller. `None` if
    /// all do.
    pub(super) fn counted_entries(&self, filter: Option<&RowFilter>) -> Option<Vec<Entry>> {
        (self.is_scoped() || filter.is_some()).then(|| {
            with_engine!(self.engine(), engine => self.entries_in_scope(2 * engine.members(), filter).unwrap_or_else(|| {
                let mut entries = Vec::new();
                engine.each_member(&mut |at| self.add_entries(at, filter, &mut entries));
                entries
            }))
        })
    }

    pub fn len(&self, filter: Option<&RowFilter>) -> usize {
        let all = || with_engine!(self.engine(), engine => engine.visible());
        self.counted_entries(filter).map_or_else(all, |entries| entries.len())
    }

    /// The index is sorted, and has one key for each member.
    pub fn rank(&self, entity: Entity, filter: Option<&RowFilter>) -> Option<usize> {
        let at = self.visible_member(entity).filter(|&at| self.counts(at, filter))?;
        with_table!(self.index.spec.layout, self, keyed => {
            let order = |entry| (&keyed.seen(entry).key, keyed.seen(entry).entity.index());
            let (key, tie) = order(Entry::new(at));
            Some(match self.counted_entries(filter) {
                Some(entries) => entries.into_iter().filter(|&other| order(other) < (key, tie)).count(),
                None => keyed.table.tree().rank(key, tie) as usize,
            })
        })
    }

    pub fn duplicates(&self) -> std::vec::IntoIter<(Entity, Entity)> {
        let layout = self.index.spec.layout;
        let pairs = match layout.unique {
            true => {
                with_table!(layout, self, keyed => keyed.table.duplicates(keyed.mirror))
            }
            false => Vec::new(),
        };
        let rows = pairs.into_iter().map(|(kept, entry)| (kept, self.entry_rows().of(entry)));
        let seen = rows.filter(|&(_, at)| self.finder().sees(at));
        seen.map(|(kept, at)| (kept, self.storage().entity_at(at))).collect::<Vec<_>>().into_iter()
    }

    /// Whether no member is skipped, so that members can be counted instead of rows.
    pub(super) fn yields_every_member(&self) -> bool {
        self.scopes.is_empty() && self.plan.matches_every_member(self.storage())
    }
}
