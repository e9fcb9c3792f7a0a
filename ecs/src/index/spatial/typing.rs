//! Which spatial calls an index answers, and what they accept.

use super::Geometry;
use crate::index::Index;
use crate::index::abilities::HasSpace;
use crate::index::probe::{Exact, Parts, WholeKey};
use crate::key::{Coordinates, Key, Number, Sink};
use crate::space::{Float, Place};

/// An index's place as a type. `NUMBER` is a `Number`, and `IS_VECTOR` tells whether the part is
/// itself an array or a glam vector.
pub struct DeclaredPlace<
    const NUMBER: u8,
    const D: usize,
    const CORNERS: usize,
    const IS_VECTOR: bool,
>;

/// The type of an index's last part. It is a parameter, as in
/// [`KeyValues`](crate::index::KeyValues).
pub trait PlaceValue<V> {}

/// The same as that, for the parts before the place.
pub trait EarlierValues<List, Shown> {}

/// The `Space` of a spatial index: its place, and `()` unless it has earlier parts.
pub trait Space {
    type Place: Geometry;
}

pub struct Coordinate<const NUMBER: u8>;

pub trait Measured {
    type Distance: Float;
}

/// A search can give its coordinates as `T`s.
pub trait GivenAs<T> {}

macro_rules! coordinates {
    ($($number:ident: $distance:ty, $($given:ty)*;)*) => {$(
        impl Measured for Coordinate<{ Number::$number as u8 }> {
            type Distance = $distance;
        }
        $(impl GivenAs<$given> for Coordinate<{ Number::$number as u8 }> {})*
    )*};
}
coordinates! {
    F32: f32, f32;
    F64: f64, f64;
    I8: f64, i8 f64;
    I16: f64, i16 f64;
    I32: f64, i32 f64;
    U8: f64, u8 f64;
    U16: f64, u16 f64;
    U32: f64, u32 f64;
}

impl<const N: u8, const D: usize, const C: usize, const V: bool, Earlier> Space
    for (DeclaredPlace<N, D, C, V>, Earlier)
where
    Coordinate<N>: Measured,
{
    type Place = Place<<Coordinate<N> as Measured>::Distance, D, C>;
}

/// So that a spatial call on another index has one error, that of [`Spatial`].
impl Space for () {
    type Place = Place<f32, 2, 1>;
}

type SpaceOf<I> = <<I as Index>::Key as HasSpace>::Space;

/// Every declared index. It gives the spatial calls their types before they are known to apply.
pub trait Located: Index<Key: HasSpace<Space: Space>> {}
impl<I: Index<Key: HasSpace<Space: Space>>> Located for I {}

pub(super) type PlaceOf<I> = <SpaceOf<I> as Space>::Place;

/// The type of distances in the index `I`: `f32` if its coordinates are, and otherwise `f64`.
pub type Distance<I> = <PlaceOf<I> as Geometry>::Distance;

/// An index that is declared `spatial`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "this call needs a `spatial` index, and `{Self}` is not one",
    label = "needs `spatial`",
    note = "add `spatial` to its `#[index(..)]`, with a point or a box as the last key part"
)]
pub trait Spatial: Located {}
#[diagnostic::do_not_recommend]
impl<I: Located<Key: HasSpace<Space: IsSpace>>> Spatial for I {}

pub trait IsSpace {}
impl<Place, Earlier> IsSpace for (Place, Earlier) {}

/// A spatial index whose place is its only part.
#[diagnostic::on_unimplemented(
    message = "the key of `{Self}` has parts before its place, so it is searched through `among`",
    label = "needs `among(..)` first",
    note = "give the earlier parts, as in `lookup.among(team).near(point, radius)`"
)]
pub trait Ungrouped {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: HasSpace<Space: OnePart>>> Ungrouped for I {}

pub trait OnePart {}
impl OnePart for () {}
impl<Place> OnePart for (Place, ()) {}

/// A spatial index whose places are boxes.
#[diagnostic::on_unimplemented(
    message = "`ray` needs an index of boxes, and the places of `{Self}` are points",
    label = "a ray cannot hit a point",
    note = "key by an `ecs::space::Aabb`, or by a type that wraps one, as in `key = (Pos, Size) as Bounds`"
)]
pub trait OfBoxes {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: HasSpace<Space: TwoCorners>>> OfBoxes for I {}

pub trait TwoCorners {}
impl TwoCorners for () {}
impl<const N: u8, const D: usize, const V: bool, Earlier> TwoCorners
    for (DeclaredPlace<N, D, 2, V>, Earlier)
{
}

/// A point in the spatial index `I`: an array or a glam vector, or its last part where that is a
/// point, each by value or by reference. Where its coordinates are integers, these can be `f64`s too.
///
/// The compiler infers `M`. It is sealed.
pub trait Point<I, M> {
    /// Nothing outside this crate can name `Coordinates`, which seals the trait.
    #[doc(hidden)]
    fn coordinates(&self) -> Coordinates;
}

impl<I, V, M, P> Point<I, (V, M)> for P
where
    I: Index<Key: HasSpace<Space: TakesPoint<P, I, V, M>>> + PlaceValue<V>,
{
    #[inline]
    fn coordinates(&self) -> Coordinates {
        let mut coordinates = Coordinates::default();
        SpaceOf::<I>::encode_point(self, &mut coordinates);
        coordinates
    }
}

#[diagnostic::on_unimplemented(
    message = "`{P}` is not a point of the index `{I}`, whose place is a `{V}`",
    label = "not such a point",
    note = "give an array or a glam vector with that place's type and number of coordinates"
)]
pub trait TakesPoint<P, I, V, M> {
    fn encode_point(point: &P, sink: &mut Coordinates);
}

pub struct AsVector;
pub struct AsPart<M>(M);

#[diagnostic::do_not_recommend]
impl<const N: u8, const D: usize, const C: usize, const IS: bool, Earlier, P: Vector<D>, I, V>
    TakesPoint<P, I, V, AsVector> for (DeclaredPlace<N, D, C, IS>, Earlier)
where
    Coordinate<N>: GivenAs<P::Element>,
{
    #[inline]
    fn encode_point(point: &P, sink: &mut Coordinates) {
        point.encode(sink);
    }
}

#[diagnostic::do_not_recommend]
impl<const N: u8, const D: usize, Earlier, P: Exact<V, M>, I, V, M> TakesPoint<P, I, V, AsPart<M>>
    for (DeclaredPlace<N, D, 1, false>, Earlier)
{
    #[inline]
    fn encode_point(point: &P, sink: &mut Coordinates) {
        point.encode(sink);
    }
}

#[diagnostic::do_not_recommend]
impl<P, I, V> TakesPoint<P, I, V, ()> for () {
    fn encode_point(_: &P, _: &mut Coordinates) {}
}

pub trait Vector<const D: usize> {
    type Element;

    fn encode(&self, sink: &mut Coordinates);
}

macro_rules! vector {
    ([$($generics:tt)*] $type:ty, $element:ty, $len:tt, |$vector:ident, $sink:ident| $encode:expr) => {
        impl<$($generics)*> Vector<$len> for $type {
            type Element = $element;

            #[inline]
            fn encode(&self, $sink: &mut Coordinates) {
                let $vector = self;
                $encode
            }
        }
    };
}
vector!([T: Key, const D: usize] [T; D], T, D, |vector, sink| Key::encode(vector, sink));
vector!([V: Vector<D>, const D: usize] &V, V::Element, D, |vector, sink| V::encode(vector, sink));
vector!([V: Vector<D>, const D: usize] &mut V, V::Element, D, |vector, sink| V::encode(vector, sink));

#[cfg(feature = "glam")]
macro_rules! glam_vectors {
    ($($element:ty: $($vector:ident $len:tt)*;)*) => {$($(
        vector!([] glam::$vector, $element, $len, |vector, sink| Key::encode(vector, sink));
    )*)*};
}
#[cfg(feature = "glam")]
glam_vectors! {
    f32: Vec2 2 Vec3 3 Vec3A 3;
    f64: DVec2 2 DVec3 3;
    i8: I8Vec2 2 I8Vec3 3;
    u8: U8Vec2 2 U8Vec3 3;
    i16: I16Vec2 2 I16Vec3 3;
    u16: U16Vec2 2 U16Vec3 3;
    i32: IVec2 2 IVec3 3;
    u32: UVec2 2 UVec3 3;
}

/// Values for all the parts of `I`'s key before its place: one alone, or several as a tuple.
pub trait EarlierParts<I, M> {
    #[doc(hidden)]
    fn encode(&self, sink: &mut impl Sink);
}

impl<I, Values, Shown, M, P> EarlierParts<I, (Values, Shown, M)> for P
where
    I: Index<Key: TakesEarlier<P, I, Shown, Values, M>> + EarlierValues<Values, Shown>,
{
    #[inline]
    fn encode(&self, sink: &mut impl Sink) {
        I::Key::encode_earlier(self, sink);
    }
}

#[diagnostic::on_unimplemented(
    message = "`among` takes the parts of `{I}` before its place, which are `{Shown}`, and not `{P}`",
    label = "not a `{Shown}`",
    note = "give all of them in the declared order: one alone, several as a tuple, each by value or by reference"
)]
pub trait TakesEarlier<P, I, Shown, Values, M> {
    fn encode_earlier(parts: &P, sink: &mut impl Sink);
}

#[diagnostic::do_not_recommend]
impl<T, P: Parts<Values, WholeKey, M>, I, Shown, Values, M> TakesEarlier<P, I, Shown, Values, M>
    for T
{
    #[inline]
    fn encode_earlier(parts: &P, sink: &mut impl Sink) {
        parts.encode_parts(sink);
    }
}
