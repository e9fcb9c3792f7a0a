//! Searching a spatial index by [`Value`]s.
//!
//! The calls are `inline`, so that only a program which makes them compiles every kind of search.

use super::lookup::DynamicLookup;
use super::{DynamicError, Schema, Value};
use crate::entity::{Entity, Location};
use crate::index::{Geometry, Prefix, Searched, with_place};
use crate::key::{Bytes, Coordinates, Numbers};
use crate::space::{Float, Place};

/// The members of a spatial index that have the same parts before their place, from
/// [`DynamicLookup::among`]. Its calls are those of a [`Lookup`](crate::Lookup).
///
/// A point is a [`Value::Tuple`] of numbers. It and the distances are rounded to `f32` if the
/// coordinates are of that type.
#[derive(Clone, Copy)]
pub struct DynamicAmong<'a> {
    lookup: &'a DynamicLookup<'a>,
    place: Numbers,
    members: Searched<'a>,
}

/// Evaluates `$search`, in which `$P` is the kind of place and `$F` its type of distance, as one type.
macro_rules! search {
    ($among:expr, [$P:ident, $F:ident] => $search:expr) => {
        with_place!($among.place, [$F, D, C] => {
            type $P = Place<$F, D, C>;
            Box::new($search) as Box<dyn Iterator<Item = _>>
        })
    };
}

impl<'a> DynamicAmong<'a> {
    fn point(self, value: &Value) -> Result<Coordinates, DynamicError> {
        let (mut point, dimensions) = (Coordinates::default(), self.place.count.into());
        match point.extend(value, Schema::MAX_DEPTH) {
            Some(()) if point.len == dimensions => Ok(point),
            read => {
                let index = self.lookup.spec().name.clone();
                let found = value.outline()
                    + if read.is_none() && matches!(value, Value::Tuple(_)) {
                        " that holds something else"
                    } else {
                        ""
                    };
                Err(DynamicError::NotAPoint { index, dimensions, found })
            }
        }
    }

    fn entity(self, at: Location) -> Entity {
        self.lookup.opened.storage().entity_at(at)
    }

    /// The members whose place is at most `radius` from the point.
    #[inline]
    pub fn near(
        self,
        point: &Value,
        radius: f64,
    ) -> Result<impl Iterator<Item = Entity> + use<'a>, DynamicError> {
        let point = self.point(point)?;
        let found = search!(self, [P, F] => P::near(self.members, point, F::rounded(radius)));
        Ok(found.map(move |at| self.entity(at)))
    }

    /// The members whose place touches the closed box from `min` to `max`.
    #[inline]
    pub fn in_box(
        self,
        min: &Value,
        max: &Value,
    ) -> Result<impl Iterator<Item = Entity> + use<'a>, DynamicError> {
        let (min, max) = (self.point(min)?, self.point(max)?);
        Ok(search!(self, [P, F] => P::in_box(self.members, min, max))
            .map(move |at| self.entity(at)))
    }

    /// `(distance, member)` within `max_distance` of the point, nearest first, ties in entity order.
    #[inline]
    pub fn nearest(
        self,
        point: &Value,
        max_distance: f64,
    ) -> Result<impl Iterator<Item = (f64, Entity)> + use<'a>, DynamicError> {
        let point = self.point(point)?;
        let found = search!(self, [P, F] => P::nearest(self.members, point, F::rounded(max_distance)).map(widened));
        Ok(found.map(move |(distance, at)| (distance, self.entity(at))))
    }

    /// `(distance, member)` for each box that the ray enters within `length`, in that order, ties in
    /// entity order. Both are in multiples of `direction`.
    #[inline]
    pub fn ray(
        self,
        origin: &Value,
        direction: &Value,
        length: f64,
    ) -> Result<impl Iterator<Item = (f64, Entity)> + use<'a>, DynamicError> {
        if !self.place.is_box() {
            return Err(self.lookup.unanswerable("a ray needs boxes, and its places are points"));
        }
        let (origin, direction) = (self.point(origin)?, self.point(direction)?);
        let found = search!(self, [P, F] => P::ray(self.members, origin, direction, F::rounded(length)).map(widened));
        Ok(found.map(move |(distance, at)| (distance, self.entity(at))))
    }

    /// Each two members that are at most `distance` apart, once.
    #[inline]
    pub fn pairs(self, distance: f64) -> impl Iterator<Item = (Entity, Entity)> + use<'a> {
        let found = search!(self, [P, F] => P::pairs(self.members, F::rounded(distance)));
        found.map(move |(first, second)| (self.entity(first), self.entity(second)))
    }
}

fn widened((distance, at): (impl Float, Location)) -> (f64, Location) {
    (distance.into(), at)
}

impl DynamicLookup<'_> {
    /// The members of a `spatial` index that have these values of all the parts before the place.
    #[inline]
    pub fn among(&self, values: &[Value]) -> Result<DynamicAmong<'_>, DynamicError> {
        let spec = self.spec();
        let place = spec.layout.place.ok_or_else(|| self.lacks("spatial"))?;
        let (parts, given) = (spec.parts.len() - 1, values.len());
        if given != parts {
            return Err(DynamicError::WrongGroup { index: spec.name.clone(), parts, given });
        }
        let mut prefix = Prefix::<Bytes>::new(&self.opened.storage().entities);
        for (number, (part, value)) in spec.parts.iter().zip(values).enumerate() {
            part.schema
                .encode(value, &mut prefix)
                .map_err(|error| self.wrong_value(number, error))?;
        }
        let (all, key) = (Searched::all(self.opened.engine()), prefix.into_key());
        let members = with_place!(place, [F, D, C] => Place::<F, D, C>::among(all, key));
        Ok(DynamicAmong { lookup: self, place, members })
    }

    /// [`DynamicAmong::near`], where the place is the only part.
    #[inline]
    pub fn near<'a>(
        &'a self,
        point: &Value,
        radius: f64,
    ) -> Result<impl Iterator<Item = Entity> + use<'a>, DynamicError> {
        self.among(&[])?.near(point, radius)
    }

    /// [`DynamicAmong::in_box`], where the place is the only part.
    #[inline]
    pub fn in_box<'a>(
        &'a self,
        min: &Value,
        max: &Value,
    ) -> Result<impl Iterator<Item = Entity> + use<'a>, DynamicError> {
        self.among(&[])?.in_box(min, max)
    }

    /// [`DynamicAmong::nearest`], where the place is the only part.
    #[inline]
    pub fn nearest<'a>(
        &'a self,
        point: &Value,
        max_distance: f64,
    ) -> Result<impl Iterator<Item = (f64, Entity)> + use<'a>, DynamicError> {
        self.among(&[])?.nearest(point, max_distance)
    }

    /// [`DynamicAmong::ray`], where the place is the only part.
    #[inline]
    pub fn ray<'a>(
        &'a self,
        origin: &Value,
        direction: &Value,
        length: f64,
    ) -> Result<impl Iterator<Item = (f64, Entity)> + use<'a>, DynamicError> {
        self.among(&[])?.ray(origin, direction, length)
    }

    /// [`DynamicAmong::pairs`], where the place is the only part.
    #[inline]
    pub fn pairs<'a>(
        &'a self,
        distance: f64,
    ) -> Result<impl Iterator<Item = (Entity, Entity)> + use<'a>, DynamicError> {
        Ok(self.among(&[])?.pairs(distance))
    }
}

impl std::fmt::Debug for DynamicAmong<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DynamicAmong")
            .field("index", &self.lookup.spec().name)
            .finish_non_exhaustive()
    }
}
