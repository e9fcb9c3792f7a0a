//! Splits values into shapes and data.
//!
//! Each `inline(always)` lets tags and names be compared as constants: "`save_as` of 100,000,
//! `Binary`".

use super::{Decoder, LENGTH_ZERO, MAX_SHARING, prefetch_ahead, push_varint, tag};
use crate::input::{Error, Name};
use crate::support::reserve_large;
use serde::ser::{self, Serialize};
use std::fmt::{Display, Write};
use std::mem::take;
use std::ops::Range;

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

#[derive(Default)]
pub(crate) struct Encoder {
    pub column: Encoded,
    /// If the values are to be compared: for each row, the position of its shape and where its data ends.
    ends: Option<Vec<(usize, usize)>>,
    /// The last row's shape, its length, and its position in the column.
    shape: Vec<u8>,
    shape_len: usize,
    pub(super) position: usize,
    known: foldhash::HashMap<Vec<u8>, usize>,
}

impl Encoder {
    /// It writes all NaNs alike, and refuses a `HashSet`.
    pub fn for_comparison() -> Self {
        Self { ends: Some(Vec::new()), ..Self::default() }
    }

    pub fn row_ends(&self) -> &[(usize, usize)] {
        self.ends.as_deref().unwrap_or_default()
    }

    pub fn append<T: Serialize>(&mut self, values: &[T], rows: Range<usize>) -> Result<(), Error> {
        let mut row = self.begin(rows.len(), size_of::<T>());
        for at in rows {
            let value = &values[at];
            let start = row.begin(std::ptr::from_ref(value).cast(), size_of::<T>());
            value.serialize(&mut row)?;
            self.end_row(&mut row, start);
        }
        self.end(row);
        Ok(())
    }

    #[inline]
    fn begin(&mut self, rows: usize, size: usize) -> Row {
        reserve_large(&mut self.column.data, rows * size);
        reserve_large(&mut self.column.rows, rows);
        self.ends.iter_mut().for_each(|ends| ends.reserve(rows));
        let (shape, data, text) =
            (take(&mut self.shape), take(&mut self.column.data), String::new());
        Row {
            is_as_last: !self.column.rows.is_empty(),
            len: 0,
            shape,
            data,
            is_compared: self.ends.is_some(),
            text,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_row(&mut self, row: &mut Row, start: usize) {
        let shares = row.len <= MAX_SHARING * (1 + row.data.len() - start);
        if !(shares && row.is_as_last && row.len == self.shape_len) {
            self.position = self.find_shape(&row.shape[..row.len], shares);
            (row.is_as_last, self.shape_len) = (true, row.len);
        }
        push_varint(&mut self.column.rows, self.position);
        if let Some(ends) = &mut self.ends {
            ends.push((self.position, row.data.len()));
        }
    }

    #[inline]
    fn end(&mut self, row: Row) {
        (self.column.data, self.shape) = (row.data, row.shape);
    }

    fn find_shape(&mut self, shape: &[u8], shares: bool) -> usize {
        if let Some(&known) = self.known.get(shape).filter(|_| shares) {
            return known;
        }
        let position = self.column.shapes.len();
        self.column.shapes.push(String::from_utf8(shape.into()).expect("tags and names"));
        self.known.insert(shape.into(), position);
        position
    }
}

/// The serializer of a value.
struct Row {
    /// It starts as the last row's. Most rows repeat that, which then is only read.
    shape: Vec<u8>,
    /// How much of `shape` is this row's.
    len: usize,
    is_as_last: bool,
    /// The column's.
    data: Vec<u8>,
    is_compared: bool,
    text: String,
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

impl Row {
    /// Before a value of this address and size. It gives where that starts in the data.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, value: *const u8, size: usize) -> usize {
        prefetch_ahead(value, size);
        prefetch_ahead(self.data.as_ptr_range().end, size);
        self.len = 0;
        self.data.len()
    }

    /// Continues the shape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put(&mut self, piece: &[u8]) {
        let (at, end) = (self.len, self.len + piece.len());
        if self.shape.get(at..end) != Some(piece) {
            self.diverge(piece);
        }
        self.len = end;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&mut self, data: &[u8]) {
        self.data.extend_from_slice(data);
    }

    /// Where the shape differs from the last row's.
    #[inline(never)]
    fn diverge(&mut self, piece: &[u8]) {
        let end = self.len + piece.len();
        self.shape.resize(self.shape.len().max(end), 0);
        self.shape[self.len..end].copy_from_slice(piece);
        self.is_as_last = false;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leaf(&mut self, tag: u8, data: &[u8]) -> Result<(), Error> {
        self.put(&[tag]);
        self.write(data);
        Ok(())
    }

    /// `None` for a NaN that is to be written as all others are.
    #[inline]
    fn distinct<T>(&self, bits: T, is_nan: bool) -> Option<T> {
        if is_nan {
            std::hint::cold_path();
            return (!self.is_compared).then_some(bits);
        }
        Some(bits)
    }

    #[inline]
    fn sized(&mut self, tag: u8, data: &[u8]) -> Result<(), Error> {
        push_varint(&mut self.data, data.len());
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
        self.put(&[tag]);
        self.put(length.encode_utf8(&mut [0; 4]).as_bytes());
        self.put(name.as_bytes());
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

impl ser::Serializer for &mut Row {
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
            self.leaf(tag::F32, &self.distinct(value.to_le_bytes(), value.is_nan()).unwrap_or([!0; 4]));
        serialize_f64(value: f64) =>
            self.leaf(tag::F64, &self.distinct(value.to_le_bytes(), value.is_nan()).unwrap_or([!0; 8]));
        serialize_char(value: char) => self.leaf(tag::CHAR, &u32::from(value).to_le_bytes());
        serialize_str(value: &str) => self.sized(tag::STR, value.as_bytes());
        serialize_bytes(value: &[u8]) => self.sized(tag::BYTES, value);
        serialize_none() => self.leaf(tag::NONE, &[]);
        serialize_unit() => self.leaf(tag::UNIT, &[]);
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
        self.leaf(tag::END, &[])
    }

    /// Without the default's allocation, as each handle comes this way.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<(), Error> {
        let mut text = take(&mut self.text);
        text.clear();
        write!(text, "{value}").map_err(Error::new)?;
        self.serialize_str(&text)?;
        self.text = text;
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
        impl ser::$compound for &mut Row {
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
                self.leaf(tag::END, &[])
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
