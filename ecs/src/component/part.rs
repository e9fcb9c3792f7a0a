//! Reading key parts out of columns.

#![allow(unsafe_code, reason = "reads values through column pointers")]

use crate::key::{Bytes, Facts, Key, Packed, Packer, Schema, Sink, Value};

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
/// The pointer is a column of the part's component, whose `Rows` are live and not being written.
type Read<K> = unsafe fn(*const u8, Rows<'_>, &Packer<()>, &mut [K]);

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

/// Reads a part of a declared index, with a loop compiled for its type.
#[derive(Clone, Copy)]
pub struct Reader {
    pub(crate) facts: Facts,
    pub(crate) schema: fn() -> Schema,
    pub(crate) source: std::any::TypeId,
    word: Read<u64>,
    wide: Read<u128>,
    bytes: Read<Bytes>,
}

/// How a part's value comes from its component.
trait Convert<T> {
    type Value: Key;
    fn encode(component: &T, sink: &mut impl Sink);
}

struct Itself;
struct Computed<V>(V);

impl<T: Key> Convert<T> for Itself {
    type Value = T;

    #[inline]
    fn encode(component: &T, sink: &mut impl Sink) {
        component.encode(sink);
    }
}

impl<T, V: Key + for<'a> From<&'a T>> Convert<T> for Computed<V> {
    type Value = V;

    #[inline]
    fn encode(component: &T, sink: &mut impl Sink) {
        V::from(component).encode(sink);
    }
}

impl Reader {
    /// For the part `T`.
    pub const fn of<T: Key + 'static>() -> Self {
        Self::new::<T, Itself>()
    }

    /// For the part `T as V`.
    pub const fn computed<T: 'static, V: Key + for<'a> From<&'a T>>() -> Self {
        Self::new::<T, Computed<V>>()
    }

    const fn new<T: 'static, C: Convert<T>>() -> Self {
        unsafe fn read<T, C: Convert<T>, K: Packed>(
            column: *const u8,
            rows: Rows<'_>,
            place: &Packer<()>,
            keys: &mut [K],
        ) {
            fill(rows, place, keys, |row, sink| {
                // SAFETY: see `Read`.
                C::encode(unsafe { &*column.cast::<T>().add(row) }, sink)
            });
        }
        Self {
            facts: C::Value::FACTS,
            schema: C::Value::schema,
            source: std::any::TypeId::of::<T>(),
            word: read::<T, C, u64>,
            wide: read::<T, C, u128>,
            bytes: read::<T, C, Bytes>,
        }
    }
}

/// Reads a Rust component for an index that is declared at run time. Every component has one, so
/// it is a single small function.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    pub facts: Facts,
    pub schema: fn() -> Schema,
    encode: unsafe fn(*const u8, usize, &mut dyn Sink),
}

impl Encoder {
    pub const fn of<T: Key>() -> Self {
        unsafe fn encode<T: Key>(column: *const u8, row: usize, mut sink: &mut dyn Sink) {
            // SAFETY: see `Read`.
            unsafe { &*column.cast::<T>().add(row) }.encode(&mut sink);
        }
        let encode = if T::FACTS.is_refused() { |_, _, _: &mut dyn Sink| () } else { encode::<T> };
        Self { facts: T::FACTS, schema: T::schema, encode }
    }
}

/// Where an index gets one part from.
pub(crate) enum PartReader {
    Declared(Reader),
    Registered(Encoder),
    /// A column of [`Value`]s.
    Dynamic(Schema),
}

/// A form of key that parts can be read into.
pub(crate) trait Readable: Packed {
    fn reader(reader: &Reader) -> Read<Self>;

    /// # Safety
    /// See [`Read`].
    #[inline(always)]
    unsafe fn read(
        source: &PartReader,
        column: *const u8,
        rows: Rows<'_>,
        place: &Packer<()>,
        keys: &mut [Self],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match source {
                PartReader::Declared(reader) => Self::reader(reader)(column, rows, place, keys),
                PartReader::Registered(encoder) => {
                    read_registered(encoder, column, rows, place, keys)
                }
                PartReader::Dynamic(schema) => read_dynamic(schema, column, rows, place, keys),
            }
        }
    }
}

/// # Safety
/// See [`Read`].
#[inline(never)]
unsafe fn read_registered<K: Packed>(
    encoder: &Encoder,
    column: *const u8,
    rows: Rows<'_>,
    place: &Packer<()>,
    keys: &mut [K],
) {
    // SAFETY: the caller's promise.
    fill(rows, place, keys, |row, sink| unsafe { (encoder.encode)(column, row, sink) });
}

/// # Safety
/// See [`Read`].
#[inline(never)]
unsafe fn read_dynamic<K: Packed>(
    schema: &Schema,
    column: *const u8,
    rows: Rows<'_>,
    place: &Packer<()>,
    keys: &mut [K],
) {
    fill(rows, place, keys, |row, sink| {
        // SAFETY: the caller's promise. A dynamic component's column holds `Value`s.
        let value = unsafe { &*column.cast::<Value>().add(row) };
        schema.encode(value, sink).expect("a stored value was checked against its schema");
    });
}

macro_rules! readable {
    ($($form:ty: $field:ident),*) => {$(
        impl Readable for $form {
            fn reader(reader: &Reader) -> Read<Self> {
                reader.$field
            }
        }
    )*};
}
readable!(u64: word, u128: wide, Bytes: bytes);
