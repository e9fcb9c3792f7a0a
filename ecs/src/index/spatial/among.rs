//! `Among`: the searches of one group of a spatial index.

#![allow(unsafe_code, reason = "ties the rows that it hands out to a borrow of the lookup")]

use super::geometry::{Geometry, Searched};
use super::nearby::{Claimed, Nearby};
use super::typing::{Distance, EarlierParts, Located, OfBoxes, PlaceOf, Point};
use crate::index::{Index, KeyClaim, Lookup, Opened, Prefix};
use crate::key::{Bytes, Packed};
use crate::query::{PlainFilter, ReadOnlyRow, Row};
use std::marker::PhantomData;

/// The members of a spatial index that have the same parts before their place, from
/// [`Lookup::among`]. Its calls are the lookup's, and their results borrow the lookup.
///
/// It is `Copy` if its rows are read-only.
pub struct Among<'a, I, Q> {
    lookup: Claimed<'a>,
    members: Searched<'a>,
    _types: PhantomData<fn(I) -> Q>,
}

impl<I, Q: ReadOnlyRow> Clone for Among<'_, I, Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, Q: ReadOnlyRow> Copy for Among<'_, I, Q> {}

impl<I: Located, Q: Row, F: PlainFilter, C: KeyClaim> Lookup<'_, I, Q, F, C> {
    /// The members of an index whose place is its only part.
    #[inline]
    pub(super) fn members(&self) -> Among<'_, I, Q::ReadOnly> {
        // SAFETY: the rows are only read while `self` is borrowed.
        unsafe { Among::new(&self.opened) }
    }

    #[inline]
    pub(super) fn members_mut(&mut self) -> Among<'_, I, Q> {
        // SAFETY: `self` is borrowed exclusively.
        unsafe { Among::new(&self.opened) }
    }
}

/// What [`Lookup::near`] gives.
pub type Near<'a, I, Q> = Nearby<'a, Q, <PlaceOf<I> as Geometry>::Near<'a>>;
/// What [`Lookup::in_box`] gives.
pub type InBox<'a, I, Q> = Nearby<'a, Q, <PlaceOf<I> as Geometry>::InBox<'a>>;
/// What [`Lookup::nearest`] gives.
pub type Nearest<'a, I, Q> = Nearby<'a, Q, <PlaceOf<I> as Geometry>::Nearest<'a>>;
/// What [`Lookup::ray`] gives.
pub type Ray<'a, I, Q> = Nearby<'a, Q, <PlaceOf<I> as Geometry>::Ray<'a>>;
/// What [`Lookup::pairs`] gives.
pub type Pairs<'a, I, Q> = Nearby<'a, Q, <PlaceOf<I> as Geometry>::Pairs<'a>>;

impl<'a, I: Located, Q: Row> Among<'a, I, Q> {
    /// # Safety
    /// `Q` takes the plan's terms, and if it writes, nothing else hands out rows during `'a`.
    #[inline]
    unsafe fn new(opened: &'a Opened<'a>) -> Self {
        Self {
            lookup: Claimed(opened),
            members: Searched::all(opened.engine()),
            _types: PhantomData,
        }
    }

    /// Those that have these earlier parts.
    #[inline]
    pub(super) fn having<M>(self, parts: impl EarlierParts<I, M>) -> Self {
        let members = if const { I::DECLARED.layout().has_short_prefix } {
            self.group::<u64, M>(parts)
        } else {
            self.group::<Bytes, M>(parts)
        };
        Self { members, ..self }
    }

    #[inline]
    fn group<K: Packed, M>(&self, parts: impl EarlierParts<I, M>) -> Searched<'a> {
        let mut prefix = Prefix::<K>::new(&self.lookup.0.storage().entities);
        parts.encode(&mut prefix);
        PlaceOf::<I>::among(self.members, prefix.into_key())
    }

    /// See [`Lookup::near`].
    #[inline]
    pub fn near<M>(self, point: impl Point<I, M>, radius: Distance<I>) -> Near<'a, I, Q::ReadOnly> {
        self.read_only().near_mut(point, radius)
    }

    /// See [`Lookup::near_mut`].
    #[inline]
    pub fn near_mut<M>(self, point: impl Point<I, M>, radius: Distance<I>) -> Near<'a, I, Q> {
        let search = PlaceOf::<I>::near(self.members, point.coordinates(), radius);
        // SAFETY: see `new`. `self` is used up, and the search finds each member once.
        unsafe { Nearby::new(self.lookup, search) }
    }

    /// See [`Lookup::in_box`].
    #[inline]
    pub fn in_box<M, N>(
        self,
        min: impl Point<I, M>,
        max: impl Point<I, N>,
    ) -> InBox<'a, I, Q::ReadOnly> {
        self.read_only().in_box_mut(min, max)
    }

    /// See [`Lookup::in_box_mut`].
    #[inline]
    pub fn in_box_mut<M, N>(self, min: impl Point<I, M>, max: impl Point<I, N>) -> InBox<'a, I, Q> {
        let search = PlaceOf::<I>::in_box(self.members, min.coordinates(), max.coordinates());
        // SAFETY: as in `near_mut`.
        unsafe { Nearby::new(self.lookup, search) }
    }

    /// See [`Lookup::nearest`].
    #[inline]
    pub fn nearest<M>(
        self,
        point: impl Point<I, M>,
        max_distance: Distance<I>,
    ) -> Nearest<'a, I, Q::ReadOnly> {
        let search = PlaceOf::<I>::nearest(self.members, point.coordinates(), max_distance);
        // SAFETY: see `new`. The rows are only read.
        unsafe { Nearby::new(self.lookup, search) }
    }

    /// See [`Lookup::ray`].
    #[inline]
    pub fn ray<M, N>(
        self,
        origin: impl Point<I, M>,
        direction: impl Point<I, N>,
        length: Distance<I>,
    ) -> Ray<'a, I, Q::ReadOnly>
    where
        I: OfBoxes,
    {
        let search =
            PlaceOf::<I>::ray(self.members, origin.coordinates(), direction.coordinates(), length);
        // SAFETY: as in `nearest`.
        unsafe { Nearby::new(self.lookup, search) }
    }

    /// See [`Lookup::pairs`].
    #[inline]
    pub fn pairs(self, distance: Distance<I>) -> Pairs<'a, I, Q::ReadOnly> {
        // SAFETY: as in `nearest`.
        unsafe { Nearby::new(self.lookup, PlaceOf::<I>::pairs(self.members, distance)) }
    }

    /// See [`Lookup::for_each_pair_mut`].
    #[inline]
    pub fn for_each_pair_mut(
        self,
        distance: Distance<I>,
        mut body: impl for<'r> FnMut(Q::Item<'r>, Q::Item<'r>),
    ) {
        // SAFETY: see `new`. The two rows are of different members, and cannot outlive their call.
        let pairs: Pairs<'a, I, Q> =
            unsafe { Nearby::new(self.lookup, PlaceOf::<I>::pairs(self.members, distance)) };
        pairs.for_each(|(first, second)| body(first, second));
    }

    #[inline]
    fn read_only(self) -> Among<'a, I, Q::ReadOnly> {
        Among { lookup: self.lookup, members: self.members, _types: PhantomData }
    }
}

impl<I: Index, Q> std::fmt::Debug for Among<'_, I, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Among").field("index", &const { I::DECLARED.name }).finish_non_exhaustive()
    }
}
