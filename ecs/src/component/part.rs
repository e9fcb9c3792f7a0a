//! Reading key parts out of columns.

#![allow(unsafe_code, reason = "reads values through column pointers")]

use super::{Encoder, Targets};
use crate::entity::Entity;
use crate::key::{Bytes, Coordinates, Elements, Facts, Key, Packed, Packer, Schema, Sink, Value};
use crate::support::for_each_tuple;
use std::any::TypeId;

/// Which rows of a column to read: as many as there are keys to fill.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    From(u32),
    Listed(&'a [u32]),
}

impl Rows<'_> {
    #[inline]
    pub fn get(self, position: usize) -> usize {
        match self {
            Self::From(first) => first as usize + position,
            Self::Listed(rows) => rows[position] as usize,
        }
    }
}

/// Adds one part to each of `keys`, placed as the given packer says.
///
/// # Safety
/// The pointers are columns of the part's components, whose `Rows` are live and not being written.
type Read<K> = unsafe fn(&[*const u8], Rows<'_>, &Packer<()>, &mut [K]);

/// The same, for a part that is a place.
type ReadPlaces = unsafe fn(&[*const u8], Rows<'_>, &mut [Coordinates]);

#[inline]
fn fill<K: Packed>(
    rows: Rows<'_>,
    place: &Packer<()>,
    keys: &mut [K],
    encode: impl Fn(usize, &mut Packer<K>),
) {
    let Packer { used, descending, .. } = *place;
    for (position, key) in keys.iter_mut().enumerate() {
        let mut packer = Packer { key: std::mem::take(key), used, descending };
        encode(rows.get(position), &mut packer);
        *key = packer.key;
    }
}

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

/// Where an index gets one part from.
#[derive(Clone, Copy)]
pub(crate) enum PartReader {
    /// A loop for each form of key, compiled for the part's types.
    Compiled {
        word: Read<u64>,
        wide: Read<u128>,
        bytes: Read<Bytes>,
        places: ReadPlaces,
    },
    Encoded(Encoder),
    /// A column of [`Value`]s.
    Value,
    /// A column of [`Value`]s, each of which holds several of the part's values.
    Values,
}

/// How a part's value comes from its components.
trait Convert {
    type Value: Key;
    const SOURCES: &'static [TypeId];

    /// # Safety
    /// See [`Read`].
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
    const SOURCES: &'static [TypeId] = &[TypeId::of::<T::Holder>()];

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

/// # Safety
/// The column at that position holds `T`s, and its row may be read during `'a`.
#[inline]
unsafe fn value<'a, T>(columns: &[*const u8], position: usize, row: usize) -> &'a T {
    // SAFETY: the caller's promise.
    unsafe { &*columns.get_unchecked(position).cast::<T>().add(row) }
}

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
            true => Self::each::<T::Holder>(Encoder::targets::<T>()),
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

/// A form of key that parts can be read into.
pub(crate) trait Readable: Packed {
    fn compiled(reader: &PartReader) -> Option<Read<Self>>;
}

macro_rules! readable {
    ($($form:ty: $field:ident),*) => {$(
        impl Readable for $form {
            #[inline]
            fn compiled(reader: &PartReader) -> Option<Read<Self>> {
                if let PartReader::Compiled { $field, .. } = *reader { Some($field) } else { None }
            }
        }
    )*};
}
readable!(u64: word, u128: wide, Bytes: bytes);

/// Each call is for a part with this `schema`.
///
/// # Safety
/// See [`Read`].
impl PartReader {
    #[inline]
    pub unsafe fn read<K: Readable>(
        &self,
        schema: &Schema,
        (columns, rows): (&[*const u8], Rows<'_>),
        place: &Packer<()>,
        keys: &mut [K],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match K::compiled(self) {
                Some(read) => read(columns, rows, place, keys),
                None => self.read_one_by_one(schema, (columns, rows), place, keys),
            }
        }
    }

    #[inline(never)]
    unsafe fn read_one_by_one<K: Packed>(
        &self,
        schema: &Schema,
        (columns, rows): (&[*const u8], Rows<'_>),
        place: &Packer<()>,
        keys: &mut [K],
    ) {
        // SAFETY: the caller's promise.
        fill(rows, place, keys, |row, sink| unsafe { self.encode(schema, columns, row, sink) });
    }

    pub unsafe fn read_places(
        &self,
        schema: &Schema,
        (columns, rows): (&[*const u8], Rows<'_>),
        out: &mut [Coordinates],
    ) {
        if let Self::Compiled { places, .. } = self {
            // SAFETY: the caller's promise.
            return unsafe { places(columns, rows, out) };
        }
        for (position, place) in out.iter_mut().enumerate() {
            place.len = 0;
            // SAFETY: the caller's promise.
            unsafe { self.encode(schema, columns, rows.get(position), place) };
        }
    }

    /// One row of a part that is not compiled.
    #[inline]
    pub unsafe fn encode(
        &self,
        schema: &Schema,
        columns: &[*const u8],
        row: usize,
        sink: &mut impl Sink,
    ) {
        const CHECKED: &str = "a stored value was checked against its schema";
        // SAFETY: the caller's promise. A dynamic component's column holds `Value`s.
        unsafe {
            match self {
                Self::Compiled { .. } => unreachable!("it has loops of its own"),
                Self::Encoded(encoder) => (encoder.encode)(columns[0], row, sink),
                Self::Value => schema.encode(value(columns, 0, row), sink).expect(CHECKED),
                Self::Values => {
                    value::<Value>(columns, 0, row).elements().iter().for_each(|element| {
                        schema.encode(element, sink).expect(CHECKED);
                        sink.end_element();
                    })
                }
            }
        }
    }
}
