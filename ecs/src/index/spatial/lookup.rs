//! The spatial calls of `Lookup`.

use super::among::{Among, InBox, Near, Nearest, Pairs, Ray};
use super::typing::{Distance, EarlierParts, Located, OfBoxes, Point, Spatial, Ungrouped};
use crate::index::{KeyClaim, Lookup};
use crate::query::{PlainFilter, Row};

/// The calls of a `spatial` index.
///
/// They are exact: each finds what a scan would that sums the squared differences, axis by axis, and
/// compares the sum with the squared distance. A negative or NaN distance finds nothing. Where no
/// order is given, it depends only on the members and their places.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] #[index(spatial)] struct Pos { x: f32, y: f32 }
///
/// let mut world = World::new();
/// let close = world.spawn(Pos { x: 3.0, y: 4.0 });
/// let far = world.spawn(Pos { x: -60.0, y: 80.0 });
/// let all = world.lookup::<Pos, Entity>();
/// assert!(all.near([0.0, 0.0], 5.0).eq([close]));
/// assert!(all.nearest([0.0, 0.0], f32::INFINITY).eq([(5.0, close), (100.0, far)]));
/// ```
impl<I: Located, Q: Row, F: PlainFilter, C: KeyClaim> Lookup<'_, I, Q, F, C> {
    /// The rows whose place is at most `radius` from the point, read-only.
    #[inline]
    pub fn near<M>(&self, point: impl Point<I, M>, radius: Distance<I>) -> Near<'_, I, Q::ReadOnly>
    where
        I: Spatial + Ungrouped,
    {
        self.members().near_mut(point, radius)
    }

    /// [`near`](Self::near), with rows that can be written.
    #[inline]
    pub fn near_mut<M>(&mut self, point: impl Point<I, M>, radius: Distance<I>) -> Near<'_, I, Q>
    where
        I: Spatial + Ungrouped,
    {
        self.members_mut().near_mut(point, radius)
    }

    /// The rows whose place touches the closed box from `min` to `max`, read-only.
    #[inline]
    pub fn in_box<M, N>(
        &self,
        min: impl Point<I, M>,
        max: impl Point<I, N>,
    ) -> InBox<'_, I, Q::ReadOnly>
    where
        I: Spatial + Ungrouped,
    {
        self.members().in_box_mut(min, max)
    }

    /// [`in_box`](Self::in_box), with rows that can be written.
    #[inline]
    pub fn in_box_mut<M, N>(
        &mut self,
        min: impl Point<I, M>,
        max: impl Point<I, N>,
    ) -> InBox<'_, I, Q>
    where
        I: Spatial + Ungrouped,
    {
        self.members_mut().in_box_mut(min, max)
    }

    /// `(distance, row)` for each member within `max_distance` of the point, nearest first, ties in
    /// entity order. It searches only as far as it is taken.
    #[inline]
    pub fn nearest<M>(
        &self,
        point: impl Point<I, M>,
        max_distance: Distance<I>,
    ) -> Nearest<'_, I, Q::ReadOnly>
    where
        I: Spatial + Ungrouped,
    {
        self.members().nearest(point, max_distance)
    }

    /// `(distance, row)` for each box that the ray enters within `length`, in that order, ties in
    /// entity order. It searches only as far as it is taken.
    ///
    /// Both `distance` and `length` are in multiples of `direction`, and a box that holds the origin
    /// is at 0. An origin or a direction that is not finite finds nothing.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::space::Aabb;
    ///
    /// #[derive(Component)] #[index(spatial)] struct Wall(Aabb<f32, 2>);
    ///
    /// let mut world = World::new();
    /// let wall = world.spawn(Wall(Aabb { min: [4.0, -1.0], max: [5.0, 1.0] }));
    /// let walls = world.lookup::<Wall, Entity>();
    /// assert_eq!(walls.ray([0.0, 0.0], [1.0, 0.0], 10.0).next(), Some((4.0, wall)));
    /// ```
    #[inline]
    pub fn ray<M, N>(
        &self,
        origin: impl Point<I, M>,
        direction: impl Point<I, N>,
        length: Distance<I>,
    ) -> Ray<'_, I, Q::ReadOnly>
    where
        I: Spatial + Ungrouped + OfBoxes,
    {
        self.members().ray(origin, direction, length)
    }

    /// The rows of each two members that are at most `distance` apart, once, read-only. At 0, they
    /// touch.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] #[index(spatial)] struct Pos(f32, f32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Pos(0.0, 0.0), Pos(1.0, 0.0), Pos(9.0, 0.0)]);
    /// assert_eq!(world.lookup::<Pos, Entity>().pairs(2.0).count(), 1);
    /// ```
    #[inline]
    pub fn pairs(&self, distance: Distance<I>) -> Pairs<'_, I, Q::ReadOnly>
    where
        I: Spatial + Ungrouped,
    {
        self.members().pairs(distance)
    }

    /// Calls `body` for each of the [`pairs`](Self::pairs), with rows that can be written.
    #[inline]
    pub fn for_each_pair_mut(
        &mut self,
        distance: Distance<I>,
        body: impl for<'r> FnMut(Q::Item<'r>, Q::Item<'r>),
    ) where
        I: Spatial + Ungrouped,
    {
        self.members_mut().for_each_pair_mut(distance, body);
    }

    /// The members that have these values of all the parts before the place, to search among. The
    /// parts are given as to [`find`](Self::find), and one that holds a dead handle finds nothing.
    #[inline]
    pub fn among<M>(&self, parts: impl EarlierParts<I, M>) -> Among<'_, I, Q::ReadOnly>
    where
        I: Spatial,
    {
        self.members().having(parts)
    }

    /// [`among`](Self::among), for one search whose rows can be written.
    #[inline]
    pub fn among_mut<M>(&mut self, parts: impl EarlierParts<I, M>) -> Among<'_, I, Q>
    where
        I: Spatial,
    {
        self.members_mut().having(parts)
    }
}
