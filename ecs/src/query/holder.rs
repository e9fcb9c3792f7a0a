//! `Query`: a claimed view, and the calls on it.
#![allow(unsafe_code, reason = "ties the rows that it hands out to borrows of the holder")]

use super::ahead::Prefetched;
use super::iter::Chunks;
use super::plan::RowTest;
use super::{
    Filter, Iter, Matched, PlainFilter, PlanBuilder, ReadOnlyRow, Row, SliceRow, View, WorldData,
};
use crate::borrow::Hold;
use crate::entity::{Entity, EntityError};
use std::borrow::Borrow;
use std::marker::PhantomData;

/// The rows `Q` of all entities that pass `F`: a system parameter, and what
/// [`World::query`](crate::World::query) gives.
///
/// It claims every archetype that it matches until it is dropped. Rows borrow it, and calls on
/// `&self` yield read-only rows. Archetypes come in the order of their components' names.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Pos(f32);
/// #[derive(Component)] struct Vel(f32);
///
/// let mut world = World::new();
/// let ball = world.spawn((Pos(0.0), Vel(2.0)));
/// let mut moving = world.query::<(&mut Pos, &Vel)>();
/// moving.for_each(|(pos, vel)| pos.0 += vel.0);
/// assert_eq!(moving.get(ball).unwrap().0.0, 2.0);
/// ```
pub struct Query<'w, Q: Row, F: Filter = ()> {
    pub(super) view: View<'w>,
    /// `None` where a system or an outer query holds the claims.
    _hold: Option<Hold<'w>>,
    _marker: PhantomData<fn() -> (Q, F)>,
}

// SAFETY: `&Query` reads only the storage's structure, which nothing changes while it lives, and
// hands out read-only rows, which may go to other threads by this bound.
unsafe impl<Q: Row, F: Filter> Sync for Query<'_, Q, F> where
    for<'a> <Q::ReadOnly as Row>::Item<'a>: Send
{
}

/// A query does not have exactly one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected exactly one row of `{}`, but the query has {found}", disqualified::ShortName(.query))]
#[non_exhaustive]
pub struct SingleError {
    /// The query's row type.
    pub query: &'static str,
    /// How many rows it has.
    pub found: usize,
}

impl WorldData {
    /// A scope's query claims as much as the world's.
    #[inline(always)]
    #[track_caller]
    pub fn query<Q: Row, F: PlainFilter>(&self, scope: Option<Entity>) -> Query<'_, Q, F> {
        let plan = self.plan_of(typeid::of::<(Q, F)>(), || {
            PlanBuilder::asked(self, Query::<Q, F>::ask).request
        });
        let hold = self.claim(plan, plan.wants());
        let view = View::new(self, plan, None);
        let view = if let Some(root) = scope { view.within(root) } else { view };
        Query { view, _hold: Some(hold), _marker: PhantomData }
    }
}

impl<'w, Q: Row, F: Filter> Query<'w, Q, F> {
    pub(super) const TEST: RowTest = match F::ACCESS.is_sparse() {
        true => |finder, row| finder.passes(row),
        false => |finder, row| finder.has::<Q>(row),
    };

    pub(crate) fn ask(builder: &mut PlanBuilder<'_>) {
        Q::plan(builder);
        let filter = F::filter(builder);
        builder.require(filter);
        builder.skip_unnamed();
    }

    /// # Safety
    /// The view's plan is that of `ask`, and its claims are held for this query alone during `'w`.
    #[inline]
    pub(crate) unsafe fn claimed(view: View<'w>) -> Self {
        Self { view, _hold: None, _marker: PhantomData }
    }

    /// The rows, read-only.
    #[inline]
    pub fn iter(&self) -> Iter<'_, Q::ReadOnly> {
        // SAFETY: the rows are claimed, and only read while `self` is borrowed.
        unsafe { Iter::new(&self.view) }
    }

    /// The rows. Each archetype that it enters counts as handed out, for indexes and
    /// [`Touched`](super::Touched).
    #[inline]
    pub fn iter_mut(&mut self) -> Iter<'_, Q> {
        // SAFETY: the rows are claimed, and `self` is borrowed exclusively.
        unsafe { Iter::new(&self.view) }
    }

    /// Calls `body` for each row. This is the fastest way: the loop vectorises, with AVX2 where the
    /// processor has it.
    #[inline(always)]
    pub fn for_each<'a>(&'a mut self, mut body: impl FnMut(Q::Item<'a>)) {
        let (storage, plan, spans) = (self.view.storage(), self.view.plan, self.view.list());
        // SAFETY: as for `iter_mut`.
        let rows = move || unsafe { Iter::<Q>::over(storage, plan, spans) };
        Iter::fold_wide::<F, _>(rows, (), move |(), row| body(row));
    }

    /// [`for_each`](Self::for_each) on the world's threads. Work that takes under a tenth of a
    /// millisecond stays on this one.
    ///
    /// # Panics
    /// If a component of `Q` lives on one thread. A panic in `body` resumes here.
    #[track_caller]
    pub fn par_for_each(&mut self, body: impl Fn(Q::Item<'_>) + Sync) {
        if let Some((name, thread)) = self.view.plan.pinned.first() {
            panic!(
                "`{name}` lives on thread `{thread}`, so its rows cannot be split over threads: use `for_each`"
            );
        }
        // SAFETY: as for `iter_mut`. A component that is not pinned is `Send` and `Sync`.
        unsafe { Iter::<Q>::split(&self.view, |rows, _| rows.for_each(&body)) }
    }

    /// The rows as slices, a stretch of one archetype at a time. The body of its
    /// [`for_each`](Iterator::for_each) gets AVX2 as [that of rows](Self::for_each) does, and the body of a
    /// `for` loop cannot.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Heat(f32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Heat(1.0), Heat(2.0)]);
    /// for heats in world.query::<&mut Heat>().chunks_mut() {
    ///     heats.fill_with(|| Heat(0.0));
    /// }
    /// assert!(world.query::<&Heat>().iter().all(|heat| heat.0 == 0.0));
    /// ```
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = Q::Slices<'_>>
    where
        Q: SliceRow,
    {
        Chunks(self.iter_mut())
    }

    /// One entity's row, read-only, in constant time.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<<Q::ReadOnly as Row>::Item<'_>, EntityError> {
        let at = self.view.locate(entity, Self::TEST)?;
        // SAFETY: the row is in the view, and is only read while `self` is borrowed.
        Ok(unsafe { self.view.finder.row::<Q::ReadOnly>(at) })
    }

    /// [`get`](Self::get) for each entity. Where the rows outgrow the cache it loads several at a time,
    /// which is faster than a loop.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Weight(u32);
    ///
    /// let mut world = World::new();
    /// let bag = [world.spawn(Weight(3)), world.spawn(()), world.spawn(Weight(4))];
    /// let weights = world.query::<&Weight>();
    /// assert_eq!(weights.get_many(bag).flatten().map(|weight| weight.0).sum::<u32>(), 7);
    /// ```
    #[inline]
    pub fn get_many(
        &self,
        entities: impl IntoIterator<Item: Borrow<Entity>>,
    ) -> impl Iterator<Item = Result<<Q::ReadOnly as Row>::Item<'_>, EntityError>> {
        let entities = entities.into_iter().map(|entity| *entity.borrow());
        Prefetched::new(self, entities)
    }

    /// One entity's row, in constant time. Only that row counts as handed out.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<Q::Item<'_>, EntityError> {
        let at = self.view.locate(entity, Self::TEST)?;
        // SAFETY: the row is in the view, and `self` is borrowed exclusively.
        Ok(unsafe { self.view.finder.row::<Q>(at) })
    }

    /// The rows of several different entities at once.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let (thief, victim) = (world.spawn(Gold(1)), world.spawn(Gold(9)));
    /// let mut purses = world.query::<&mut Gold>();
    /// let [to, from] = purses.get_disjoint_mut([thief, victim])?;
    /// to.0 += std::mem::take(&mut from.0);
    /// assert_eq!(purses.get(thief)?.0, 10);
    /// # Ok::<(), EntityError>(())
    /// ```
    #[inline]
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[Q::Item<'_>; N], EntityError> {
        let mut rows = [Matched::NONE; N];
        for (position, &entity) in entities.iter().enumerate() {
            rows[position] = self.view.locate(entity, Self::TEST)?;
            if entities[..position].contains(&entity) {
                return Err(EntityError::Repeated(entity));
            }
        }
        // SAFETY: the rows are in the view and differ, and `self` is borrowed exclusively.
        Ok(rows.map(|at| unsafe { self.view.finder.row::<Q>(at) }))
    }

    /// The only row, read-only.
    pub fn single(&self) -> Result<<Q::ReadOnly as Row>::Item<'_>, SingleError> {
        Self::only(self.iter())
    }

    /// The only row.
    pub fn single_mut(&mut self) -> Result<Q::Item<'_>, SingleError> {
        Self::only(self.iter_mut())
    }

    fn only<I: ExactSizeIterator>(mut rows: I) -> Result<I::Item, SingleError> {
        let error = SingleError { query: std::any::type_name::<Q>(), found: rows.len() };
        if error.found == 1 { rows.next() } else { None }.ok_or(error)
    }

    /// Whether the entity has a row here.
    pub fn contains(&self, entity: Entity) -> bool {
        self.view.locate(entity, Self::TEST).is_ok()
    }

    /// The number of rows. It takes time in proportion to the number of archetypes.
    pub fn len(&self) -> usize {
        self.view.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.view.spans().next().is_none()
    }
}

impl<Q: ReadOnlyRow, F: Filter> Query<'_, Q, F> {
    /// The rows that the scope of `root` sees: `root`, the entities tagged
    /// [`Global`](crate::Global), and the descendants of both. It costs in proportion to them.
    ///
    /// A query that writes has the same call, from [`Within`].
    pub fn within(&self, root: Entity) -> Query<'_, Q, F> {
        // SAFETY: this query's claims stand while it is borrowed, and both only read.
        unsafe { Query::claimed(self.view.within(root)) }
    }
}

/// `within` for a [`Query`] or a [`Lookup`](crate::Lookup) that writes, which it borrows mutably.
pub trait Within {
    /// The same holder, narrowed.
    type Scoped<'a>
    where
        Self: 'a;

    /// The rows that the scope of `root` sees: `root`, the entities tagged
    /// [`Global`](crate::Global), and the descendants of both. A dead `root` adds nothing.
    fn within(&mut self, root: Entity) -> Self::Scoped<'_>;
}

impl<Q: Row, F: Filter> Within for Query<'_, Q, F> {
    type Scoped<'a>
        = Query<'a, Q, F>
    where
        Self: 'a;

    fn within(&mut self, root: Entity) -> Query<'_, Q, F> {
        // SAFETY: this query's claims stand, and it is unusable, while it is borrowed.
        unsafe { Query::claimed(self.view.within(root)) }
    }
}

impl<'a, Q: Row, F: Filter> IntoIterator for &'a Query<'_, Q, F> {
    type Item = <Q::ReadOnly as Row>::Item<'a>;
    type IntoIter = Iter<'a, Q::ReadOnly>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, Q: Row, F: Filter> IntoIterator for &'a mut Query<'_, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = Iter<'a, Q>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<Q: Row, F: Filter> std::fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = disqualified::ShortName::of::<Self>().to_string();
        f.debug_struct(&name).field("rows", &self.len()).field("scope", &self.view.scope).finish()
    }
}
