//! Reading key parts out of columns.

#![allow(unsafe_code, reason = "reads values through column pointers")]

use super::Encoder;
use crate::key::{Bytes, Coordinates, Packed, Packer, Schema, Sink, Value};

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
pub(super) fn fill<K: Packed>(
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

/// # Safety
/// The column at that position holds `T`s, and its row may be read during `'a`.
#[inline]
pub(super) unsafe fn value<'a, T>(columns: &[*const u8], position: usize, row: usize) -> &'a T {
    // SAFETY: the caller's promise.
    unsafe { &*columns.get_unchecked(position).cast::<T>().add(row) }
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

/// What a part is read into.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Word,
    Wide,
    Bytes,
    Place,
}

impl PartReader {
    /// In a constant, it has a program compile only the loop that is needed.
    pub const fn only_for(self, destination: Destination) -> Self {
        const OTHER: &str = "the layout chose the loop";
        let Self::Compiled { word, wide, bytes, places } = self else { return self };
        Self::Compiled {
            word: if let Destination::Word = destination {
                word
            } else {
                |_, _, _, _| unreachable!("{OTHER}")
            },
            wide: if let Destination::Wide = destination {
                wide
            } else {
                |_, _, _, _| unreachable!("{OTHER}")
            },
            bytes: if let Destination::Bytes = destination {
                bytes
            } else {
                |_, _, _, _| unreachable!("{OTHER}")
            },
            places: if let Destination::Place = destination {
                places
            } else {
                |_, _, _| unreachable!("{OTHER}")
            },
        }
    }
}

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
