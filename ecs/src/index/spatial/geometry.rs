//! The searches of each kind of place, for callers that are generic over all of them.

use super::table::SpaceTable;
use crate::entity::Location;
use crate::index::AnyEngine;
use crate::key::{Coordinates, Packed};
use crate::space::{Around, Closest, Float, GroupIdx, Inside, Pairs, Place, Ray, Touching, Tree};

/// Which members a search is among.
#[derive(Clone, Copy)]
pub struct Searched<'a> {
    engine: &'a AnyEngine,
    group: GroupIdx,
}

impl<'a> Searched<'a> {
    /// Of an index whose only part is its place.
    #[inline]
    pub(crate) fn all(engine: &'a AnyEngine) -> Self {
        Self { engine, group: GroupIdx::ONLY }
    }

    #[inline]
    fn table<F: Float, const D: usize, const C: usize>(self) -> &'a SpaceTable<F, D, C> {
        &self.engine.of::<SpaceTable<F, D, C>>().contents
    }

    #[inline]
    fn tree<F: Float, const D: usize, const C: usize>(self) -> &'a Tree<F, D, C> {
        &self.table().tree
    }
}

/// A kind of [`Place`]. Each search is of an index that has such places, and finds no member twice.
pub trait Geometry: sealed::Sealed + 'static {
    type Distance: Float;
    type Near<'a>: Iterator<Item = Location>;
    type InBox<'a>: Iterator<Item = Location>;
    type Nearest<'a>: Iterator<Item = (Self::Distance, Location)>;
    type Ray<'a>: Iterator<Item = (Self::Distance, Location)>;
    /// The two of a pair are never the same.
    type Pairs<'a>: Iterator<Item = (Location, Location)>;

    /// Those of `all` whose earlier parts have this encoding.
    fn among(all: Searched<'_>, key: Option<impl Packed>) -> Searched<'_>;
    fn near(among: Searched<'_>, point: Coordinates, radius: Self::Distance) -> Self::Near<'_>;
    fn in_box(among: Searched<'_>, min: Coordinates, max: Coordinates) -> Self::InBox<'_>;
    fn nearest(among: Searched<'_>, point: Coordinates, most: Self::Distance) -> Self::Nearest<'_>;
    fn ray(
        among: Searched<'_>,
        origin: Coordinates,
        direction: Coordinates,
        length: Self::Distance,
    ) -> Self::Ray<'_>;
    fn pairs(among: Searched<'_>, distance: Self::Distance) -> Self::Pairs<'_>;
}

mod sealed {
    pub trait Sealed {}
    impl<F, const D: usize, const C: usize> Sealed for crate::space::Place<F, D, C> {}
}

impl<F: Float, const D: usize, const C: usize> Geometry for Place<F, D, C> {
    type Distance = F;
    type Near<'a> = Inside<'a, F, D, C, Around<F, D, 1>>;
    type InBox<'a> = Inside<'a, F, D, C, Touching<F, D>>;
    type Nearest<'a> = Closest<'a, F, D, C, Around<F, D, 1>>;
    type Ray<'a> = Closest<'a, F, D, C, Ray<F, D>>;
    type Pairs<'a> = Pairs<'a, F, D, C>;

    #[inline]
    fn among(all: Searched<'_>, key: Option<impl Packed>) -> Searched<'_> {
        let Some(groups) = &all.table::<F, D, C>().groups else { return all };
        Searched { group: key.and_then(|key| groups.get(&key)).unwrap_or(GroupIdx::NONE), ..all }
    }

    #[inline]
    fn near(among: Searched<'_>, point: Coordinates, radius: F) -> Self::Near<'_> {
        among.tree().inside(among.group, Around::new(Place::of(&point), radius))
    }

    #[inline]
    fn in_box(among: Searched<'_>, min: Coordinates, max: Coordinates) -> Self::InBox<'_> {
        among.tree().inside(among.group, Touching::new(vector(&min), vector(&max)))
    }

    #[inline]
    fn nearest(among: Searched<'_>, point: Coordinates, most: F) -> Self::Nearest<'_> {
        among.tree().closest(among.group, Around::new(Place::of(&point), most))
    }

    #[inline]
    fn ray(
        among: Searched<'_>,
        origin: Coordinates,
        direction: Coordinates,
        length: F,
    ) -> Self::Ray<'_> {
        among.tree().closest(among.group, Ray::new(vector(&origin), vector(&direction), length))
    }

    #[inline]
    fn pairs(among: Searched<'_>, distance: F) -> Self::Pairs<'_> {
        among.tree().pairs(among.group, distance)
    }
}

#[inline]
fn vector<F: Float, const D: usize>(coordinates: &Coordinates) -> [F; D] {
    Place::<F, D, 1>::of(coordinates).min()
}

/// Evaluates `$body` with the float type, the dimensions and the corners of some
/// [`Numbers`](crate::key::Numbers) bound to the three names.
macro_rules! with_place {
    ($numbers:expr, [$F:ident, $D:ident, $C:ident] => $body:expr) => {
        with_place!(@ $numbers, $F $D $C, $body,
            [true f32 2 1] [true f32 2 2] [true f32 3 1] [true f32 3 2]
            [false f64 2 1] [false f64 2 2] [false f64 3 1] [false f64 3 2])
    };
    (@ $numbers:expr, $F:ident $D:ident $C:ident, $body:expr, $([$narrow:tt $float:ident $d:tt $c:tt])*) => {
        match (matches!($numbers.number, $crate::key::Number::F32), $numbers.count, $numbers.corners()) {
            $(($narrow, $d, $c) => {
                type $F = $float;
                const $D: usize = $d;
                const $C: usize = $c;
                $body
            })*
            _ => panic!("a place has two or three dimensions"),
        }
    };
}
pub(crate) use with_place;
