//! What `find` and `get` accept. Each trait has a marker `M`, which the compiler infers, so that
//! implementations that would overlap can stand side by side.

use super::abilities::{InKeyOrder, OneKey};
use super::cmp::{And, Cmp};
use super::{Index, KeyValues, Operator, Search};
use crate::component::Parent;
use crate::entity::Entity;
use crate::key::{Key, Packed, Sink, Text};
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

/// A key, or the start of one, for the index `I`: one part, or a tuple of parts.
///
/// A part is given by value or by reference, a part that wraps one string also as `&str`, and
/// [`Parent`] as an [`Entity`]. The last may be a range or a comparison from [`cmp`](crate::cmp).
///
/// It is sealed.
pub trait Probe<I: Index, M>: Reach<M> {
    /// Nothing outside this crate can name `Search`, which seals the trait.
    #[doc(hidden)]
    fn ask<K: Packed>(&self, search: &mut Search<'_, K>);
}

impl<I, Values, Shown, E, M, P> Probe<I, (E, (Values, Shown), M)> for P
where
    I: Index<Key: KeyValues<Values, Shown> + Accepts<P, I, Shown, Values, E, M>>,
{
    #[inline(always)]
    fn ask<K: Packed>(&self, search: &mut Search<'_, K>) {
        I::Key::ask_with(self, search);
    }
}

/// [`Parts`], with what its error must say. Were `P` its `Self`, the compiler would report `Probe`.
#[diagnostic::on_unimplemented(
    message = "`{P}` is not a key of the index `{I}`, which needs a `{Shown}`",
    label = "not a `{Shown}`",
    note = "give its parts in the declared order: one alone, several as a tuple, each by value or by reference",
    note = "a part that is declared `A as B` is given as a `B`, and one that wraps a string also as a `&str`"
)]
pub trait Accepts<P, I, Shown, Values, E, M> {
    fn ask_with<K: Packed>(probe: &P, search: &mut Search<'_, K>);
}

#[diagnostic::do_not_recommend]
impl<T, P: Parts<Values, E, M>, I, Shown, Values, E, M> Accepts<P, I, Shown, Values, E, M> for T {
    #[inline(always)]
    fn ask_with<K: Packed>(probe: &P, search: &mut Search<'_, K>) {
        probe.ask_parts(search);
    }
}

/// Reads from a probe's marker whether it is a [`WholeKey`] or a [`PrefixOrComparison`]. As an item
/// of `Probe`, that would give a second error for every key of the wrong type.
pub trait Reach<M> {
    /// One of the two.
    type Extent;
}

impl<P: ?Sized, E, Values, M> Reach<(E, Values, M)> for P {
    type Extent = E;
}

/// The extent of a probe that gives every part of the key.
#[derive(Debug)]
pub struct WholeKey;
/// The extent of any other probe.
#[derive(Debug)]
pub struct PrefixOrComparison;

/// An extent of key that the index `I` can find.
#[diagnostic::on_unimplemented(
    message = "a prefix or a comparison needs a `sorted` index, and `{I}` is not one",
    label = "not a whole key",
    note = "add `sorted` to its `#[index(..)]`, or give every part of the key"
)]
pub trait FoundBy<I> {}
#[diagnostic::do_not_recommend]
impl<I> FoundBy<I> for WholeKey {}
#[diagnostic::do_not_recommend]
impl<I: InKeyOrder> FoundBy<I> for PrefixOrComparison {}

/// An extent of key under which the index `I` has no member twice.
#[diagnostic::on_unimplemented(
    message = "`find_mut` takes only a whole key, because the key of `{I}` has an `each(..)`",
    label = "could find a member more than once",
    note = "give every part, or read with `find` and write with `row_mut`"
)]
pub trait FoundOnceBy<I> {}
#[diagnostic::do_not_recommend]
impl<I> FoundOnceBy<I> for WholeKey {}
#[diagnostic::do_not_recommend]
impl<I: OneKey> FoundOnceBy<I> for PrefixOrComparison {}

/// The extent [`WholeKey`].
#[diagnostic::on_unimplemented(
    message = "this call takes a whole key, not a prefix or a comparison",
    label = "not a whole key",
    note = "give every part, or use `find` on a `sorted` index"
)]
pub trait Whole {}
#[diagnostic::do_not_recommend]
impl Whole for WholeKey {}

/// The parts that a probe leaves open, which make its extent `E`.
pub trait Remaining<E> {}
impl Remaining<WholeKey> for () {}
impl<Next, Rest> Remaining<PrefixOrComparison> for (Next, Rest) {}

/// A way to give the value of a part of type `V`.
pub trait Exact<V, M> {
    fn encode(&self, sink: &mut impl Sink);
}

macro_rules! exact {
    ($($marker:ident [$($generics:tt)*] $given:ty => $value:ty, |$this:ident| $key:expr;)*) => {$(
        pub struct $marker;

        impl<$($generics)*> Exact<$value, $marker> for $given {
            #[inline(always)]
            fn encode(&self, sink: &mut impl Sink) {
                let $this = self;
                Key::encode($key, sink);
            }
        }
    )*};
}
exact! {
    ByValue [V: Key] V => V, |given| given;
    ByReference [V: Key] &V => V, |given| *given;
    ByMutableReference [V: Key] &mut V => V, |given| &**given;
    ByStr [V: Text] &str => V, |given| given;
    ByEntity [] Entity => Parent, |given| given;
    ByEntityReference [] &Entity => Parent, |given| *given;
}

/// Conditions on a part of type `V`.
pub trait Comparison<V, M> {
    fn compare<K: Packed>(&self, search: &mut Search<'_, K>);
}

impl<V, M, T: Exact<V, M>> Comparison<V, M> for Cmp<T> {
    #[inline]
    fn compare<K: Packed>(&self, search: &mut Search<'_, K>) {
        search.compare(self.operator, |sink| self.value.encode(sink));
    }
}

impl<V, M, N, A: Comparison<V, M>, B: Comparison<V, N>> Comparison<V, (M, N)> for And<A, B> {
    #[inline]
    fn compare<K: Packed>(&self, search: &mut Search<'_, K>) {
        self.0.compare(search);
        self.1.compare(search);
    }
}

impl<V> Comparison<V, ()> for RangeFull {
    fn compare<K: Packed>(&self, _: &mut Search<'_, K>) {}
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<V, M, T: Exact<V, M>> Comparison<V, M> for $range {
            #[inline]
            fn compare<K: Packed>(&self, search: &mut Search<'_, K>) {
                let mut end = |bound: Bound<&T>, included, excluded| match bound {
                    Bound::Included(value) => search.compare(included, |sink| value.encode(sink)),
                    Bound::Excluded(value) => search.compare(excluded, |sink| value.encode(sink)),
                    Bound::Unbounded => {}
                };
                end(self.start_bound(), Operator::AtLeast, Operator::Greater);
                end(self.end_bound(), Operator::AtMost, Operator::Less);
            }
        }
    )*};
}
ranges!(
    Range<T>,
    RangeFrom<T>,
    RangeTo<T>,
    RangeInclusive<T>,
    RangeToInclusive<T>,
    (Bound<T>, Bound<T>)
);

/// The last part that a probe gives, which is of type `V` and followed by `Rest`.
pub trait Last<V, Rest, E, M> {
    fn ask_last<K: Packed>(&self, search: &mut Search<'_, K>);

    /// Its value, unless it is a comparison.
    fn encode_last(&self, _: &mut impl Sink) {}
}

pub struct Equal<M>(M);
pub struct Compared<M>(M);

impl<V, Rest: Remaining<E>, E, M, T: Exact<V, M>> Last<V, Rest, E, Equal<M>> for T {
    #[inline(always)]
    fn ask_last<K: Packed>(&self, search: &mut Search<'_, K>) {
        search.equal(
            #[inline(always)]
            |sink| self.encode(sink),
        );
    }

    #[inline]
    fn encode_last(&self, sink: &mut impl Sink) {
        self.encode(sink);
    }
}

impl<V, Rest, M, T: Comparison<V, M>> Last<V, Rest, PrefixOrComparison, Compared<M>> for T {
    #[inline(always)]
    fn ask_last<K: Packed>(&self, search: &mut Search<'_, K>) {
        self.compare(search);
    }
}

/// The first parts of a key, whose value types are the list `Values`.
pub trait Parts<Values, E, M> {
    fn ask_parts<K: Packed>(&self, search: &mut Search<'_, K>);

    /// The values, one after another.
    fn encode_parts(&self, _: &mut impl Sink) {}
}

pub struct Alone<M>(M);

impl<V, Rest, E, M, T: Last<V, Rest, E, M>> Parts<(V, Rest), E, Alone<M>> for T {
    #[inline(always)]
    fn ask_parts<K: Packed>(&self, search: &mut Search<'_, K>) {
        self.ask_last(search);
    }

    #[inline]
    fn encode_parts(&self, sink: &mut impl Sink) {
        self.encode_last(sink);
    }
}

impl<Values: Remaining<E>, E> Parts<Values, E, ()> for () {
    fn ask_parts<K: Packed>(&self, _: &mut Search<'_, K>) {}
}

macro_rules! list {
    ($end:ty;) => { $end };
    ($end:ty; $first:ident $($rest:ident)*) => { ($first, list!($end; $($rest)*)) };
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($given:ident $value:ident $marker:ident $position:tt))*] ($T:ident $V:ident $M:ident $last:tt) $($more:tt)*) => {
        impl<$($given: Exact<$value, $marker>, $value, $marker,)* $T: Last<$V, Rest, E, $M>, $V, $M, Rest, E>
            Parts<list!(Rest; $($value)* $V), E, ($($marker,)* $M,)> for ($($given,)* $T,)
        {
            #[inline(always)]
            fn ask_parts<K: Packed>(&self, search: &mut Search<'_, K>) {
                $(search.equal(#[inline(always)] |sink| self.$position.encode(sink));)*
                self.$last.ask_last(search);
            }

            #[inline]
            fn encode_parts(&self, sink: &mut impl Sink) {
                $(self.$position.encode(sink);)*
                self.$last.encode_last(sink);
            }
        }
        tuples!([$(($given $value $marker $position))* ($T $V $M $last)] $($more)*);
    };
}
tuples!([]
    (T0 V0 M0 0) (T1 V1 M1 1) (T2 V2 M2 2) (T3 V3 M3 3) (T4 V4 M4 4) (T5 V5 M5 5)
    (T6 V6 M6 6) (T7 V7 M7 7) (T8 V8 M8 8) (T9 V9 M9 9) (T10 V10 M10 10) (T11 V11 M11 11)
);
