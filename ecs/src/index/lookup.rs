//! `Lookup`: the typed calls on a claimed index.
#![allow(unsafe_code, reason = "ties the rows that it hands out to borrows of the holder")]

use super::abilities::{ByKey, InKeyOrder, Listable, OneKey};
use super::any_engine::Keyed;
use super::contents::Contents;
use super::probe::{FoundBy, FoundOnceBy, Whole};
use super::table::{EntryRows, Found};
use super::{
    Blueprint, Index, Indexes, KeyClaim, Layout, Matches, Opened, Probe, ReadKeys, Search, Unique,
    WorldIndex, with_table,
};
use crate::component::{ComponentIdx, Readable};
use crate::entity::{Entity, Location};
use crate::query::{PlainFilter, PlanBuilder, ReadOnlyRow, Row, Within, WorldData};
use crate::storage::RowFilter;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

/// Finds entities by key in the index `I`, and yields `Q` for each: a system parameter, and what
/// [`World::lookup`](crate::World::lookup) gives. A member that does not match `Q`, or fails the filter
/// `F`, is skipped.
///
/// It reflects every change that was made before it was created. Until it is dropped it claims the
/// key parts of all members for reading, and what `Q` asks for.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] #[index(unique)] struct NetId(u64);
/// #[derive(Component)] struct Health(u32);
///
/// let mut world = World::new();
/// world.spawn((NetId(7), Health(10)));
/// let mut players = world.lookup::<NetId, &mut Health>();
/// players.get_mut(NetId(7)).unwrap().0 -= 1;
/// assert!(players.get(NetId(8)).is_none());
/// ```
pub struct Lookup<'w, I: Index, Q: Row = Entity, F: PlainFilter = (), C: KeyClaim = ReadKeys> {
    pub(super) opened: Opened<'w>,
    changed: bool,
    _index: PhantomData<fn(I) -> I>,
    _rows: PhantomData<fn(F, C) -> Q>,
}

// SAFETY: `&Lookup` reads only the index and the storage's structure, which nothing changes while
// it lives, and hands out read-only rows, which may go to other threads by this bound.
unsafe impl<I: Index, Q: Row, F: PlainFilter, C: KeyClaim> Sync for Lookup<'_, I, Q, F, C> where
    for<'a> <Q::ReadOnly as Row>::Item<'a>: Send
{
}

pub(super) type Shared<'a, Q> = <<Q as Row>::ReadOnly as Row>::Item<'a>;

fn ask<Q: Row, F: PlainFilter, C: KeyClaim>(builder: &mut PlanBuilder<'_>, index: &WorldIndex) {
    Q::plan(builder);
    let filter = F::filter(builder);
    // Wrapped, so that `Opened::counted` can tell it from what `Q` requires.
    builder.require(RowFilter::All(vec![filter]));
    index.ask(builder, C::MODE);
    if index.spec.layout.unique {
        builder.require(RowFilter::Allow(ComponentIdx::DISABLED));
    }
    builder.skip_unnamed();
}

impl<'w, I: Index, Q: Row, F: PlainFilter, C: KeyClaim> Lookup<'w, I, Q, F, C> {
    pub(super) const LAYOUT: Layout = I::DECLARED.layout();

    /// Shared by the lookups of all indexes.
    pub(crate) const ASK: fn(&mut PlanBuilder<'_>, &WorldIndex) = ask::<Q, F, C>;

    /// `indexes` are those of `data`'s world.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn new(data: &'w WorldData, indexes: &'w Indexes, scope: Option<Entity>) -> Self {
        let (index, plan) =
            indexes.with_plan((typeid::of::<Self>(), Blueprint::of::<I>()), data, Self::ASK);
        // SAFETY: the plan is this world's and that of `ASK`, and it is claimed for this lookup.
        unsafe { Self::claimed(Opened::new(data, plan.get(data), index, scope), true) }
    }

    /// # Safety
    /// `opened` is `I`'s, its plan is that of `ASK`, and nothing else hands out what it writes.
    #[inline]
    pub(crate) unsafe fn claimed(opened: Opened<'w>, changed: bool) -> Self {
        let opened =
            if const { F::ACCESS.is_sparse() } { opened.testing_each_row() } else { opened };
        Self { opened, changed, _index: PhantomData, _rows: PhantomData }
    }

    /// For [`with_table`], which chooses `K` as the layout does.
    #[inline(always)]
    pub(super) fn keyed<K: Readable>(&self) -> Keyed<'_, K> {
        assert!(const { Self::LAYOUT.place.is_none() && Self::LAYOUT.is_held_in::<K>() });
        // SAFETY: the index is `I`'s, so its engine was made for this layout.
        let otherwise = || -> ! { unsafe { std::hint::unreachable_unchecked() } };
        self.opened.engine().keyed(Self::LAYOUT.each.is_some(), otherwise)
    }

    #[inline]
    fn entry_rows(&self) -> EntryRows<'_> {
        if const { Self::LAYOUT.each.is_some() } {
            self.opened.entry_rows()
        } else {
            EntryRows::NONE
        }
    }

    /// With `distinct`, it lists no member twice, which with `each(..)` takes a whole key.
    #[inline(always)]
    pub(super) fn search<M>(&self, key: &impl Probe<I, M>, distinct: bool) -> Found<'_> {
        with_table!(const Self::LAYOUT, self, keyed => {
            let mut search = Search::new(&keyed, &self.opened.storage().entities, Self::LAYOUT);
            key.ask(&mut search);
            if const { Self::LAYOUT.each.is_some() } && distinct { search.exactly() } else { search.all() }
        })
    }

    /// A whole key's encoding, unless it can find nothing.
    #[inline(always)]
    pub(super) fn whole_key<K: Readable, M>(
        &self,
        keyed: &Keyed<'_, K>,
        key: &impl Probe<I, M>,
    ) -> Option<K> {
        // A drop on unwinding would keep the search in memory, which costs a string key a third more.
        let mut search =
            ManuallyDrop::new(Search::new(keyed, &self.opened.storage().entities, Self::LAYOUT));
        key.ask(&mut search);
        ManuallyDrop::into_inner(search).into_key()
    }

    /// What a member must pass to be counted, if there is anything.
    #[inline]
    pub(super) fn counted(&self) -> Option<RowFilter> {
        let skips = const { I::DECLARED.relation } || typeid::of::<F>() != typeid::of::<()>();
        if skips { self.opened.counted() } else { None }
    }

    /// Where an entity is, if it is a visible member, in scope or not.
    #[inline]
    fn visible_member(&self, entity: Entity) -> Option<Location> {
        let at = self.opened.storage().entities.locate(entity).ok()?;
        let is_visible = if const { Self::LAYOUT.place.is_none() && Self::LAYOUT.each.is_none() } {
            with_table!(const Self::LAYOUT, self, keyed => keyed.table.is_visible(keyed.mirror, at))
        } else {
            self.opened.engine().is_visible(at)
        };
        is_visible.then_some(at)
    }

    fn everything(&self) -> Found<'_> {
        with_table!(const Self::LAYOUT, self, keyed => keyed.table.everything())
    }

    #[inline(always)]
    fn only<M>(&self, key: &impl Probe<I, M>) -> Option<Location> {
        // Any other table's entry is no location. Only a hand-written `Index` can fail this.
        #[track_caller]
        const fn demand(unique: bool) {
            assert!(unique, "`get` needs an index that is declared `unique`");
        }
        const { demand(I::DECLARED.unique) };
        with_table!(const Self::LAYOUT, self, keyed => {
            let entry = keyed.find_unique(Self::LAYOUT, &self.whole_key(&keyed, key)?)?;
            Some(self.entry_rows().of(entry))
        })
    }

    /// The row of the member with this whole key, read-only.
    #[inline(always)]
    pub fn get<M, P: Probe<I, M>>(&self, key: P) -> Option<Shared<'_, Q>>
    where
        I: Unique,
        P::Extent: Whole,
    {
        // SAFETY: it is a member, and is only read while `self` is borrowed.
        unsafe { self.opened.finder().row::<Q::ReadOnly>(self.only(&key)?) }
    }

    /// The row of the member with this whole key.
    #[inline]
    pub fn get_mut<M, P: Probe<I, M>>(&mut self, key: P) -> Option<Q::Item<'_>>
    where
        I: Unique,
        P::Extent: Whole,
    {
        // SAFETY: it is a member, and `self` is borrowed exclusively.
        unsafe { self.opened.finder().row::<Q>(self.only(&key)?) }
    }

    /// [`get`](Self::get) for each key. It prefetches, once the index has outgrown the cache.
    #[inline]
    pub fn get_many<M, P: Probe<I, M>>(
        &self,
        keys: impl IntoIterator<Item = P>,
    ) -> impl Iterator<Item = Option<Shared<'_, Q>>>
    where
        I: Unique,
        P::Extent: Whole,
    {
        const BATCH: usize = 32;
        const IN_CACHE: usize = 1 << 15;
        let is_small =
            with_table!(const Self::LAYOUT, self, keyed => keyed.mirror.len() < IN_CACHE);
        let mut keys = keys.into_iter().fuse();
        let mut found = [None; BATCH];
        let mut ready = 0..0;
        std::iter::from_fn(move || {
            if is_small {
                return keys.next().map(|key| self.get(key));
            }
            if ready.is_empty() {
                with_table!(const Self::LAYOUT, self, keyed => {
                    let mut count = 0;
                    let batch: [_; BATCH] = std::array::from_fn(|_| {
                        let key = keys.next()?;
                        count += 1;
                        self.whole_key(&keyed, &key).inspect(|key| keyed.table.prefetch(key))
                    });
                    for (found, key) in found.iter_mut().zip(&batch) {
                        let entry = key.as_ref().and_then(|key| keyed.find_unique(Self::LAYOUT, key));
                        *found = entry.map(|entry| self.entry_rows().of(entry));
                    }
                    ready = 0..count;
                });
            }
            // SAFETY: it is a member, and is only read while `self` is borrowed.
            Some(
                found[ready.next()?]
                    .and_then(|at| unsafe { self.opened.finder().row::<Q::ReadOnly>(at) }),
            )
        })
    }

    /// The rows of the members with this key, read-only, in entity order.
    ///
    /// A sorted index also takes a prefix, whose last part may be a range or a comparison from
    /// [`cmp`](crate::cmp). The rows then come in key order, ties in entity order. A key or a
    /// prefix that holds a dead handle finds nothing.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::cmp::ge;
    ///
    /// #[derive(Component)] enum Team { Red, Blue }
    /// #[derive(Component)] struct Score(u32);
    /// #[index(key = (Team, Score), sorted)] struct Ladder;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([(Team::Red, Score(30)), (Team::Blue, Score(20)), (Team::Red, Score(10))]);
    /// let ladder = world.lookup::<Ladder, &Score>();
    /// assert!(ladder.find(Team::Red).map(|score| score.0).eq([10, 30]));
    /// assert_eq!(ladder.find((Team::Red, ge(Score(25)))).count(), 1);
    /// ```
    #[inline(always)]
    pub fn find<M, P: Probe<I, M>>(&self, key: P) -> Matches<'_, Q::ReadOnly>
    where
        I: ByKey,
        P::Extent: FoundBy<I>,
    {
        // SAFETY: the rows are only read while `self` is borrowed.
        unsafe { self.opened.rows(self.search(&key, false), self.entry_rows()) }
    }

    /// [`find`](Self::find), with rows that can be written. With `each(..)`, it takes only a
    /// whole key.
    #[inline]
    pub fn find_mut<M, P: Probe<I, M>>(&mut self, key: P) -> Matches<'_, Q>
    where
        I: ByKey,
        P::Extent: FoundBy<I> + FoundOnceBy<I>,
    {
        // SAFETY: `self` is borrowed exclusively, and no member is found twice.
        unsafe { self.opened.rows(self.search(&key, true), self.entry_rows()) }
    }

    /// All rows, read-only, in key order and then entity order.
    pub fn iter(&self) -> Matches<'_, Q::ReadOnly>
    where
        I: Listable,
    {
        // SAFETY: the rows are only read while `self` is borrowed.
        unsafe { self.opened.rows(self.everything(), self.entry_rows()) }
    }

    /// All rows, in key order and then entity order.
    pub fn iter_mut(&mut self) -> Matches<'_, Q>
    where
        I: Listable + OneKey,
    {
        // Only a hand-written `Index` can fail this.
        const { assert!(Self::LAYOUT.each.is_none(), "`iter_mut` needs one key for each member") };
        // SAFETY: `self` is borrowed exclusively, and each member is listed once.
        unsafe { self.opened.rows(self.everything(), self.entry_rows()) }
    }

    /// The row of one visible member, read-only.
    #[inline]
    pub fn row(&self, entity: Entity) -> Option<Shared<'_, Q>> {
        // SAFETY: it is a member, and is only read while `self` is borrowed.
        unsafe { self.opened.finder().row::<Q::ReadOnly>(self.visible_member(entity)?) }
    }

    /// The row of one visible member.
    #[inline]
    pub fn row_mut(&mut self, entity: Entity) -> Option<Q::Item<'_>> {
        // SAFETY: it is a member, and `self` is borrowed exclusively.
        unsafe { self.opened.finder().row::<Q>(self.visible_member(entity)?) }
    }

    /// An entity's position among the visible members, whether or not they match `Q`. It takes
    /// logarithmic time, but in a scope or beside a filter it scans.
    pub fn rank(&self, entity: Entity) -> Option<usize>
    where
        I: InKeyOrder + OneKey,
    {
        with_table!(const Self::LAYOUT, self, keyed => self.opened.rank(keyed, entity, self.counted().as_ref()))
    }

    /// The number of visible members, whether or not they match `Q`. With `each(..)`, a member counts
    /// once for each key under which it is visible. In a scope or beside a filter it scans.
    pub fn len(&self) -> usize {
        self.opened.len(self.counted().as_ref())
    }

    /// Whether there is no visible member.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `(kept, hidden)` for each member that is hidden because it shares its key, in key order.
    pub fn duplicates(&self) -> std::vec::IntoIter<(Entity, Entity)>
    where
        I: Unique,
    {
        with_table!(const Self::LAYOUT, self, keyed => self.opened.duplicates(keyed))
    }

    /// Whether an entity entered, left, or changed its key or its amount since this system last ran. It is true on
    /// the first run, after a load, and outside a system.
    pub fn changed(&self) -> bool {
        self.changed
    }
}

impl<I: Index, Q: ReadOnlyRow, F: PlainFilter> Lookup<'_, I, Q, F> {
    /// Skips the members that the scope of `root` does not see. It sees `root`, the entities tagged
    /// [`Global`](crate::Global), and the descendants of both. A search costs in proportion to the
    /// smaller of the scope and what it would find without one.
    ///
    /// A lookup that writes has the same call, from [`Within`].
    pub fn within(&self, root: Entity) -> Lookup<'_, I, Q, F> {
        // SAFETY: this lookup's claims stand while it is borrowed, and both only read.
        unsafe { Lookup::claimed(self.opened.within(root), self.changed) }
    }
}

impl<I: Index, Q: Row, F: PlainFilter, C: KeyClaim> Within for Lookup<'_, I, Q, F, C> {
    type Scoped<'a>
        = Lookup<'a, I, Q, F, C>
    where
        Self: 'a;

    fn within(&mut self, root: Entity) -> Self::Scoped<'_> {
        // SAFETY: this lookup's claims stand, and it is unusable, while it is borrowed.
        unsafe { Lookup::claimed(self.opened.within(root), self.changed) }
    }
}

impl<I: Index, Q: Row, F: PlainFilter, C: KeyClaim> std::fmt::Debug for Lookup<'_, I, Q, F, C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lookup")
            .field("index", &const { I::DECLARED.name })
            .field("members", &self.len())
            .finish()
    }
}
