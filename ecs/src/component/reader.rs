//! The code that `#[index]` has compiled for each of its parts.

#![allow(unsafe_code, reason = "reads values through column pointers")]

use super::part::{PartReader, Rows, fill, value};
use super::{Encoder, Targets};
use crate::entity::Entity;
use crate::key::{Bytes, Coordinates, Elements, Facts, Key, Packed, Packer, Schema, Sink};
use crate::support::for_each_tuple;
use std::any::TypeId;

/// Reads a part of a declared index.
#[derive(Clone, Copy)]
pub struct Reader {
    pub(crate) facts: Facts,
    pub(crate) schema: fn() -> Schema,
    /// The types of its components.
    pub(crate) sources: &'static [TypeId],
    /// It gives several values for a row.
    pub(crate) each: bool,
    pub(crate) read: PartReader,
}

/// How a part's value comes from its components.
trait Convert {
    type Value: Key;
    const SOURCES: &'static [TypeId];

    /// # Safety
    /// See `part::Read`.
    unsafe fn encode(columns: &[*const u8], row: usize, sink: &mut impl Sink);
}

struct Itself<T>(T);
struct Computed<T, V>(T, V);
struct Combined<T, V>(T, V);

impl<T: Key + 'static> Convert for Itself<T> {
    type Value = T;
    const SOURCES: &'static [TypeId] = &[TypeId::of::<T>()];

    #[inline]
    unsafe fn encode(columns: &[*const u8], row: usize, sink: &mut impl Sink) {
        // SAFETY: the caller's promise.
        unsafe { value::<T>(columns, 0, row) }.encode(sink);
    }
}

impl<T: 'static, V: Key + for<'a> From<&'a T>> Convert for Computed<T, V> {
    type Value = V;
    const SOURCES: &'static [TypeId] = &[TypeId::of::<T>()];

    #[inline]
    unsafe fn encode(columns: &[*const u8], row: usize, sink: &mut impl Sink) {
        // SAFETY: the caller's promise.
        V::from(unsafe { value(columns, 0, row) }).encode(sink);
    }
}

struct OnlyTarget<T>(T);

impl<T: Targets> Convert for OnlyTarget<T> {
    type Value = Entity;
    const SOURCES: &'static [TypeId] = &[TypeId::of::<T::Relation>()];

    #[inline]
    unsafe fn encode(columns: &[*const u8], row: usize, sink: &mut impl Sink) {
        // SAFETY: the caller's promise.
        T::of(unsafe { value(columns, 0, row) })[0].encode(sink);
    }
}

/// A tuple of components, from references to which a `V` can be made.
pub trait Combines<V> {
    const READER: Reader;
}

macro_rules! combined {
    () => {};
    ($($name:ident $position:tt)+) => {
        impl<$($name: 'static,)+ V: Key + for<'a> From<($(&'a $name,)+)>> Convert for Combined<($($name,)+), V> {
            type Value = V;
            const SOURCES: &'static [TypeId] = &[$(TypeId::of::<$name>()),+];

            #[inline]
            unsafe fn encode(columns: &[*const u8], row: usize, sink: &mut impl Sink) {
                // SAFETY: the caller's promise.
                V::from(unsafe { ($(value(columns, $position, row),)+) }).encode(sink);
            }
        }

        impl<$($name: 'static,)+ V: Key + for<'a> From<($(&'a $name,)+)>> Combines<V> for ($($name,)+) {
            const READER: Reader = Reader::compiled::<Combined<Self, V>>();
        }
    };
}
for_each_tuple!(combined);

impl Reader {
    /// For the part `T`.
    pub(crate) const fn of<T: Key + 'static>() -> Self {
        Self::compiled::<Itself<T>>()
    }

    /// For the part `T as V`.
    pub(crate) const fn computed<T: 'static, V: Key + for<'a> From<&'a T>>() -> Self {
        Self::compiled::<Computed<T, V>>()
    }

    /// For the part `each(T)`.
    pub(crate) const fn elements<T: Elements + 'static>() -> Self {
        Self::each::<T>(Encoder::elements::<T>())
    }

    /// For the part `each(T as V)`.
    pub(crate) const fn items<T: 'static, V: Key>() -> Self
    where
        for<'a> &'a T: IntoIterator<Item = V>,
    {
        Self::each::<T>(Encoder::items::<T, V>())
    }

    /// For the targets of a relation. Without `several`, it always has one.
    pub(crate) const fn targets<T: Targets>(several: bool) -> Self {
        match several {
            true => Self::each::<T::Relation>(Encoder::targets::<T>()),
            false => Self::compiled::<OnlyTarget<T>>(),
        }
    }

    const fn each<T: 'static>(encoder: Encoder) -> Self {
        let (Encoder { facts, schema, .. }, sources) = (encoder, const { &[TypeId::of::<T>()] });
        Self { facts, schema, sources, each: true, read: PartReader::Encoded(encoder) }
    }

    const fn compiled<C: Convert>() -> Self {
        unsafe fn keys<C: Convert, K: Packed>(
            columns: &[*const u8],
            rows: Rows<'_>,
            place: &Packer<()>,
            keys: &mut [K],
        ) {
            // SAFETY: see `Read`.
            fill(rows, place, keys, |row, sink| unsafe { C::encode(columns, row, sink) });
        }

        unsafe fn places<C: Convert>(
            columns: &[*const u8],
            rows: Rows<'_>,
            places: &mut [Coordinates],
        ) {
            for (position, place) in places.iter_mut().enumerate() {
                place.len = 0;
                // SAFETY: see `Read`.
                unsafe { C::encode(columns, rows.get(position), place) };
            }
        }

        let facts = C::Value::FACTS;
        let places = if facts.place().is_some() {
            places::<C>
        } else {
            |_: &[_], _: Rows<'_>, _: &mut [_]| ()
        };
        let read = PartReader::Compiled {
            word: keys::<C, u64>,
            wide: keys::<C, u128>,
            bytes: keys::<C, Bytes>,
            places,
        };
        Self { facts, schema: C::Value::schema, sources: C::SOURCES, each: false, read }
    }
}
