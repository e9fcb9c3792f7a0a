//! Splits values into shapes and data.
//!
//! Each `inline(always)` lets a type of fixed size be written at constant offsets: "`save_as` of
//! 100,000, `Binary`".

use super::{Decoder, LENGTH_ZERO, MAX_SHARING, prefetch_ahead, tag, varint};
use crate::input::{Error, Name};
use crate::support::reserve_large;
use serde::ser::{self, Serialize};
use std::fmt::{Display, Write};
use std::mem::take;

/// A column of values.
#[derive(Default, PartialEq)]
pub(crate) struct Encoded {
    pub shapes: Vec<String>,
    /// The position of each row's shape in `shapes`, as varints.
    pub rows: Vec<u8>,
    pub data: Vec<u8>,
}

impl Encoded {
    pub fn decoder(&self) -> Decoder<'_> {
        Decoder::new(&self.shapes, &self.rows, &self.data)
    }
}

/// Rows that follow each other, and have one shape and one size.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    /// The position of the shape.
    pub shape: usize,
    pub size: usize,
    pub rows: usize,
}

/// How many bytes a row has of each.
#[derive(Clone, Copy, Default, PartialEq)]
struct Measures {
    shape: usize,
    data: usize,
}

/// The position of the last row's shape and its measures, if the next row may share that shape.
type Last = Option<(usize, Measures)>;

#[derive(Default)]
pub(crate) struct Encoder {
    pub shapes: Vec<String>,
    pub stretches: Vec<Stretch>,
    known: foldhash::HashMap<Vec<u8>, usize>,
    last: Last,
    /// What follows `len` is room for the next rows.
    data: Vec<u8>,
    len: usize,
    /// How much of it a row is given, if more than `ROOM`.
    room: usize,
    /// Each row's shape is written over the last, and compared with it on the way.
    shape: Vec<u8>,
    text: String,
    is_compared: bool,
}

/// The least room that a row is given for its shape, and for its data. The compiler knows it, and
/// so drops the checks for a type that needs no more.
const ROOM: usize = 256;

impl Encoder {
    /// It writes all NaNs alike, and refuses a `HashSet`.
    pub fn for_comparison() -> Self {
        Self { is_compared: true, ..Self::default() }
    }

    pub fn data(&self) -> &[u8] {
        &self.data[..self.len]
    }

    /// Forgets the rows.
    #[inline]
    pub fn clear(&mut self) {
        /// Lists of many lengths have as many shapes.
        const MOST_SHAPES: usize = 16;
        if self.shapes.len() > MOST_SHAPES {
            (self.shapes, self.known, self.last) = Default::default();
        }
        self.stretches.clear();
        self.len = 0;
    }

    /// The shape and the data of the one value that `write` appends. It forgets those before.
    #[inline(always)]
    pub fn lone(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(&str, &[u8]), Error> {
        self.clear();
        write(self)?;
        Ok((&self.shapes[self.stretches[0].shape], self.data()))
    }

    pub fn finish(mut self) -> Encoded {
        let mut rows = Vec::new();
        for stretch in self.stretches {
            match varint(stretch.shape) {
                ([byte, ..], 1) => rows.resize(rows.len() + stretch.rows, byte),
                (bytes, len) => (0..stretch.rows).for_each(|_| rows.extend(&bytes[..len])),
            }
        }
        self.data.truncate(self.len);
        Encoded { shapes: self.shapes, rows, data: self.data }
    }

    #[inline]
    pub fn append<T: Serialize>(&mut self, values: &[T]) -> Result<(), Error> {
        self.append_erased(&values, values.len())
    }

    #[inline]
    fn append_erased(&mut self, values: &dyn Rows, count: usize) -> Result<(), Error> {
        let mut done = 0;
        while done < count {
            let last = self.prepare((count - done) * values.size());
            let mode = (self.room, &mut self.text, self.is_compared);
            let data = &mut self.data[self.len..];
            let written = values.write_alike(done, last, &mut self.shape, data, mode)?;
            done += self.accept(last, written);
        }
        Ok(())
    }

    /// It takes `last`, as a row that fails or does not fit overwrites its shape too.
    #[inline]
    fn prepare(&mut self, bytes: usize) -> Last {
        if self.data.len() - self.len < ROOM.max(self.room) {
            self.make_room(bytes);
        }
        self.last.take()
    }

    /// For at least one row, of values that take so many bytes in memory.
    #[cold]
    fn make_room(&mut self, bytes: usize) {
        /// What is cleared now is still in the cache when it is written.
        const STEP: usize = 16 << 10;
        let row = ROOM.max(self.room);
        if self.data.capacity() < self.len + row {
            reserve_large(&mut self.data, row + bytes);
        }
        self.data.resize(self.data.capacity().min(self.len + row + STEP), 0);
        self.shape.resize(self.shape.len().max(ROOM), 0);
    }

    /// Takes in the rows that were written, and gives their number.
    #[inline]
    fn accept(&mut self, last: Last, Written { alike, other }: Written) -> usize {
        if let Some((shape, measures)) = last.filter(|_| alike > 0) {
            self.push(shape, measures, alike);
        }
        let Some((row, differs)) = other else { return alike };
        let same = last.filter(|last| !differs && last.1.shape == row.shape);
        alike + usize::from(self.accept_other(row, same.map(|last| last.0)))
    }

    /// With the position of its shape, if that is known. A row that did not fit will next time.
    fn accept_other(&mut self, row: Measures, position: Option<usize>) -> bool {
        if row.shape > self.shape.len() || row.data > ROOM.max(self.room) {
            self.shape.resize(self.shape.len().max(row.shape.next_power_of_two()), 0);
            (self.room, self.last) = (self.room.max(row.data + row.data / 4), None);
            return false;
        }
        let (text, shares) =
            (&self.shape[..row.shape], row.shape <= MAX_SHARING.saturating_mul(1 + row.data));
        let known = position.or_else(|| self.known.get(text).copied()).filter(|_| shares);
        let position = known.unwrap_or(self.shapes.len());
        if known.is_none() {
            self.shapes.push(String::from_utf8(text.into()).expect("tags and names"));
            self.known.insert(text.into(), position);
        }
        self.push(position, row, 1);
        self.last.take_if(|_| !shares);
        true
    }

    #[inline]
    fn push(&mut self, shape: usize, each: Measures, rows: usize) {
        (self.last, self.len) = (Some((shape, each)), self.len + rows * each.data);
        match self.stretches.last_mut() {
            Some(last) if (last.shape, last.size) == (shape, each.data) => last.rows += rows,
            _ => self.stretches.push(Stretch { shape, size: each.data, rows }),
        }
    }
}

struct Written {
    alike: usize,
    /// The row after those: its measures, and whether it changed the shape that it was written over.
    other: Option<(Measures, bool)>,
}

/// A slice of values, without their type.
trait Rows {
    /// Of a value in memory.
    fn size(&self) -> usize;

    /// Writes rows from `first` on while they are like the last, and one more.
    fn write_alike(
        &self,
        first: usize,
        last: Last,
        shape: &mut [u8],
        data: &mut [u8],
        mode: (usize, &mut String, bool),
    ) -> Result<Written, Error>;
}

impl<T: Serialize> Rows for &[T] {
    fn size(&self) -> usize {
        size_of::<T>()
    }

    /// It stays a function, as only its arguments tell the compiler that the slices lie apart.
    #[inline(never)]
    fn write_alike(
        &self,
        first: usize,
        last: Last,
        shape: &mut [u8],
        mut data: &mut [u8],
        (room, text, is_compared): (usize, &mut String, bool),
    ) -> Result<Written, Error> {
        let values = &self[first..];
        let (mut alike, room) = (0, ROOM.max(room));
        while alike < values.len() && shape.len() >= ROOM && data.len() >= room {
            let value = &values[alike];
            prefetch_ahead((&raw const *value).cast(), size_of::<T>());
            let (used, differs) = Default::default();
            let mut row = Row { shape, data: &mut data[..room], used, differs, text, is_compared };
            value.serialize(&mut row)?;
            let Row { used, differs, .. } = row;
            if differs || !matches!(last, Some((_, measures)) if measures == used) {
                return Ok(Written { alike, other: Some((used, differs)) });
            }
            (alike, data) = (alike + 1, &mut data[used.data..]);
        }
        Ok(Written { alike, other: None })
    }
}

/// The serializer of a value. It counts what it has no room for, and the value is then written
/// again. So it makes no calls, and is small enough to be inlined.
struct Row<'a> {
    shape: &'a mut [u8],
    data: &'a mut [u8],
    used: Measures,
    differs: bool,
    text: &'a mut String,
    is_compared: bool,
}

pub(crate) fn holds_hash_set() -> Error {
    Error::new(
        "it lists a `HashSet` or a `HashMap`, whose order differs from run to run: use a `BTreeSet` \
         or a `BTreeMap`",
    )
}

/// Whether the name of a type has that of a hashed set in it, or of an iterator over a hash table.
fn has_hashed_order(name: &str) -> bool {
    let is_hashed = |path: &str| match path.rsplit_once("::") {
        Some((module, "Iter" | "IntoIter" | "Keys" | "Values")) => {
            module.split("::").any(|part| matches!(part, "hash" | "hashbrown"))
        }
        other => other.is_some_and(|(_, name)| name == "HashSet"),
    };
    name.contains("ash") && name.split(['<', ' ']).any(is_hashed)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn advance<'a>(room: &'a mut [u8], at: &mut usize, by: usize) -> Option<&'a mut [u8]> {
    let start = std::mem::replace(at, *at + by);
    room.get_mut(start..start + by)
}

/// It says whether that changed anything.
#[cfg_attr(not(debug_assertions), inline(always))]
fn overwrite(place: &mut [u8], piece: &[u8]) -> bool {
    let differs = place != piece;
    place.copy_from_slice(piece);
    differs
}

impl Row<'_> {
    /// Continues the shape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put(&mut self, piece: &[u8]) {
        if let Some(place) = advance(self.shape, &mut self.used.shape, piece.len()) {
            self.differs |= overwrite(place, piece);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&mut self, data: &[u8]) {
        if let Some(place) = advance(self.data, &mut self.used.data, data.len()) {
            place.copy_from_slice(data);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leaf(&mut self, tag: u8, data: &[u8]) -> Result<(), Error> {
        self.put(&[tag]);
        self.write(data);
        Ok(())
    }

    /// All ones for a NaN that is to be written as all others are, and else zero.
    #[inline]
    fn nan_mask(&self, is_nan: bool) -> i32 {
        -i32::from(is_nan) & -i32::from(self.is_compared)
    }

    #[inline]
    fn sized(&mut self, tag: u8, data: &[u8]) -> Result<(), Error> {
        match varint(data.len()) {
            ([byte, ..], 1) => self.write(&[byte]),
            (bytes, len) => self.write(&bytes[..len]),
        }
        self.leaf(tag, data)
    }

    #[inline]
    fn open(&mut self, tag: u8) -> Result<&mut Self, Error> {
        self.put(&[tag]);
        Ok(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name(&mut self, tag: u8, name: &str) -> Result<&mut Self, Error> {
        let length = u16::try_from(name.len()).ok();
        let length = length.and_then(|length| char::from_u32(LENGTH_ZERO + u32::from(length)));
        let length = length.ok_or_else(|| Error::new("a name is longer than 55,000 bytes"))?;
        let mut head = [tag; 4];
        let end = 1 + length.encode_utf8(&mut head[1..]).len();
        if let Some(place) = advance(self.shape, &mut self.used.shape, end + name.len()) {
            let (start, rest) = place.split_at_mut(end);
            self.differs |= overwrite(start, &head[..end]) | overwrite(rest, name.as_bytes());
        }
        Ok(self)
    }
}

macro_rules! methods {
    ($self:ident -> $output:ty; $($method:ident($($name:tt: $type:ty),*) => $body:expr;)*) => {$(
        #[inline]
        fn $method($self, $($name: $type),*) -> Result<$output, Error> {
            $body
        }
    )*};
}

impl ser::Serializer for &mut Row<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    methods! { self -> ();
        serialize_bool(value: bool) => self.leaf(tag::BOOL, &[value.into()]);
        serialize_i8(value: i8) => self.leaf(tag::I8, &value.to_le_bytes());
        serialize_u8(value: u8) => self.leaf(tag::U8, &value.to_le_bytes());
        serialize_i16(value: i16) => self.leaf(tag::I16, &value.to_le_bytes());
        serialize_u16(value: u16) => self.leaf(tag::U16, &value.to_le_bytes());
        serialize_i32(value: i32) => self.leaf(tag::I32, &value.to_le_bytes());
        serialize_u32(value: u32) => self.leaf(tag::U32, &value.to_le_bytes());
        serialize_i64(value: i64) => self.leaf(tag::I64, &value.to_le_bytes());
        serialize_u64(value: u64) => self.leaf(tag::U64, &value.to_le_bytes());
        serialize_i128(value: i128) => self.leaf(tag::I128, &value.to_le_bytes());
        serialize_u128(value: u128) => self.leaf(tag::U128, &value.to_le_bytes());
        serialize_f32(value: f32) =>
            self.leaf(tag::F32, &(value.to_bits() | self.nan_mask(value.is_nan()) as u32).to_le_bytes());
        serialize_f64(value: f64) =>
            self.leaf(tag::F64, &(value.to_bits() | self.nan_mask(value.is_nan()) as u64).to_le_bytes());
        serialize_char(value: char) => self.leaf(tag::CHAR, &u32::from(value).to_le_bytes());
        serialize_str(value: &str) => self.sized(tag::STR, value.as_bytes());
        serialize_bytes(value: &[u8]) => self.sized(tag::BYTES, value);
        serialize_none() => self.open(tag::NONE).map(drop);
        serialize_unit() => self.open(tag::UNIT).map(drop);
        serialize_unit_struct(_: Name) => self.serialize_unit();
        serialize_unit_variant(_: Name, _: u32, name: Name) =>
            self.name(tag::UNIT_VARIANT, name).map(drop);
    }

    methods! { self -> Self;
        serialize_seq(_: Option<usize>) => self.open(tag::SEQ);
        serialize_tuple(_: usize) => self.open(tag::TUPLE);
        serialize_tuple_struct(_: Name, _: usize) => self.open(tag::TUPLE);
        serialize_map(_: Option<usize>) => self.open(tag::MAP);
        serialize_struct(_: Name, _: usize) => self.open(tag::STRUCT);
        serialize_tuple_variant(_: Name, _: u32, name: Name, _: usize) =>
            self.name(tag::VARIANT, name)?.open(tag::TUPLE);
        serialize_struct_variant(_: Name, _: u32, name: Name, _: usize) =>
            self.name(tag::VARIANT, name)?.open(tag::STRUCT);
    }

    /// serde writes a set as it does a list, but shows its type here. That finds those which the derive
    /// cannot see, behind an alias or in another type.
    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, list: I) -> Result<(), Error> {
        if self.is_compared && has_hashed_order(std::any::type_name::<(I, I::IntoIter)>()) {
            return Err(holds_hash_set());
        }
        self.open(tag::SEQ)?;
        for element in list {
            element.serialize(&mut *self)?;
        }
        self.open(tag::END).map(drop)
    }

    /// Without the default's allocation, as each handle comes this way.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<(), Error> {
        let mut text = take(self.text);
        text.clear();
        write!(text, "{value}").map_err(Error::new)?;
        self.serialize_str(&text)?;
        *self.text = text;
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self.open(tag::SOME)?)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        name: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.name(tag::VARIANT, name)?)
    }
}

macro_rules! members {
    ($($compound:ident: $($method:ident($($name:ident)?))*;)*) => {$(
        impl ser::$compound for &mut Row<'_> {
            type Ok = ();
            type Error = Error;

            $(
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn $method<T: Serialize + ?Sized>(
                    &mut self,
                    $($name: Name,)?
                    value: &T,
                ) -> Result<(), Error> {
                    $(self.name(tag::FIELD, $name)?;)?
                    value.serialize(&mut **self)
                }
            )*

            #[inline]
            fn end(self) -> Result<(), Error> {
                self.open(tag::END).map(drop)
            }
        }
    )*};
}
members! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(name);
    SerializeStructVariant: serialize_field(name);
}
