//! Splits values into shapes and data.
//!
//! Each `inline(always)` lets tags and names be compared as constants: "`save_as` of 100,000,
//! `Binary`".

use super::{Decoder, Error, LENGTH_ZERO, MAX_SHARING, push_varint, tag};
use crate::support::reserve_large;
use serde::ser::{self, Serialize};
use std::fmt::{Display, Write};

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
    /// For each shape, the first row that has it.
    pub first_rows: Vec<usize>,
    /// Whether any float was NaN or infinite.
    pub non_finite: bool,
    /// The last row's shape, which the row in hand has followed up to `at`, or has overwritten.
    shape: Vec<u8>,
    at: usize,
    known: foldhash::HashMap<Vec<u8>, usize>,
    /// The position of `shape` in the column, unless it has been changed.
    position: Option<usize>,
    count: usize,
    text: String,
}

impl Encoder {
    pub fn append<T: Serialize>(&mut self, values: &[T]) -> Result<(), Error> {
        reserve_large(&mut self.column.data, size_of_val(values));
        for value in values {
            let start = self.column.data.len();
            self.at = 0;
            value.serialize(&mut *self)?;
            self.end_row(start);
        }
        Ok(())
    }

    #[inline]
    fn end_row(&mut self, start: usize) {
        let shares = self.at <= MAX_SHARING * (1 + self.column.data.len() - start);
        let position = match self.position {
            Some(position) if shares && self.at == self.shape.len() => position,
            _ => self.find_shape(shares),
        };
        push_varint(&mut self.column.rows, position);
        self.count += 1;
    }

    fn find_shape(&mut self, shares: bool) -> usize {
        self.shape.truncate(self.at);
        let known = self.known.get(&self.shape).copied().filter(|_| shares);
        let position = known.unwrap_or_else(|| self.add_shape());
        *self.position.insert(position)
    }

    fn add_shape(&mut self) -> usize {
        let position = self.column.shapes.len();
        self.column.shapes.push(String::from_utf8(self.shape.clone()).expect("tags and names"));
        self.known.insert(self.shape.clone(), position);
        self.first_rows.push(self.count);
        position
    }

    /// Continues the shape. Most rows repeat the last one's, which then is only read.
    #[inline(always)]
    fn put(&mut self, piece: &[u8]) {
        let end = self.at + piece.len();
        if self.shape.get(self.at..end) != Some(piece) {
            self.diverge(piece);
        }
        self.at = end;
    }

    #[cold]
    fn diverge(&mut self, piece: &[u8]) {
        self.shape.truncate(self.at);
        self.shape.extend_from_slice(piece);
        self.position = None;
    }

    #[inline]
    fn leaf(&mut self, tag: u8, data: &[u8]) -> Result<(), Error> {
        let end = self.at + 1;
        self.put(&[tag]);
        self.column.data.extend_from_slice(data);
        // Said again, so that the compiler knows it even if the data had to grow.
        self.at = end;
        Ok(())
    }

    #[inline]
    fn float(&mut self, tag: u8, data: &[u8], is_finite: bool) -> Result<(), Error> {
        if !is_finite {
            std::hint::cold_path();
            self.non_finite = true;
        }
        self.leaf(tag, data)
    }

    #[inline]
    fn sized(&mut self, tag: u8, data: &[u8]) -> Result<(), Error> {
        push_varint(&mut self.column.data, data.len());
        self.leaf(tag, data)
    }

    #[inline]
    fn open(&mut self, tag: u8) -> Result<&mut Self, Error> {
        self.put(&[tag]);
        Ok(self)
    }

    #[inline(always)]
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

type Name = &'static str;

impl ser::Serializer for &mut Encoder {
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
        serialize_f32(value: f32) => self.float(tag::F32, &value.to_le_bytes(), value.is_finite());
        serialize_f64(value: f64) => self.float(tag::F64, &value.to_le_bytes(), value.is_finite());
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

    /// Without the default's allocation, as each handle comes this way.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<(), Error> {
        let mut text = std::mem::take(&mut self.text);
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

    #[inline(always)]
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
        impl ser::$compound for &mut Encoder {
            type Ok = ();
            type Error = Error;

            $(
                #[inline(always)]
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
