//! Writing and reading one type's column, in any format.

use crate::support::{Values, reserve_large};
use serde::de::{self, DeserializeOwned, SeqAccess};
use serde::ser::{self, Serialize};
use std::fmt;
use std::ops::Range;

/// Appends some rows to a buffer.
type Pack = fn(&Values, Range<usize>, Vec<u8>) -> postcard::Result<Vec<u8>>;

type Writer<'a> = dyn FnMut(&dyn erased_serde::Serialize) + 'a;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    pub write: fn(&Values, &mut Writer<'_>),
    /// Given how many values to expect, it stops at the first one too many.
    pub read:
        fn(&mut dyn erased_serde::Deserializer<'_>, Option<usize>) -> erased_serde::Result<Values>,
    /// The same two for postcard alone, compiled for the type. See [`Self::is_postcard`].
    pub pack: Pack,
    pub unpack: fn(&[&[u8]], Option<usize>) -> postcard::Result<Values>,
    /// See [`Delicate`].
    pub count_delicate: fn(&Values) -> u64,
}

impl Codec {
    /// Whether this is the error type of postcard. A column's type and the format meet only at run
    /// time, so each number costs several virtual calls. postcard is the format that is chosen for
    /// speed, and a column inside it loses nothing by being byte strings in the same format.
    pub fn is_postcard<E>() -> bool {
        typeid::of::<E>() == typeid::of::<postcard::Error>()
    }

    pub const fn of<T: Serialize + DeserializeOwned + 'static>() -> Self {
        Self {
            write: |values, write| write(&values.as_slice::<T>()),
            read: |from, expected| {
                let mut values = Vec::<T>::new();
                de::Deserializer::deserialize_seq(from, Bounded(&mut values, expected))?;
                Ok(Values::from_vec(values))
            },
            pack: |values, rows, bytes| postcard::to_extend(&values.as_slice::<T>()[rows], bytes),
            unpack: |chunks, expected| {
                let mut values = Vec::<T>::new();
                for chunk in chunks {
                    let mut from = postcard::Deserializer::from_bytes(chunk);
                    de::Deserializer::deserialize_seq(&mut from, Bounded(&mut values, expected))?;
                    if !from.finalize()?.is_empty() {
                        return Err(postcard::Error::DeserializeBadEncoding);
                    }
                }
                Ok(Values::from_vec(values))
            },
            count_delicate: |values| {
                let mut delicate = Delicate::default();
                // A value that cannot be written fails the save itself.
                _ = values.as_slice::<T>().serialize(&mut delicate);
                delicate.count
            },
        }
    }
}

/// A tag takes no bytes in some formats, so only a count can end an absurdly long list of them.
struct Bounded<'a, T>(&'a mut Vec<T>, Option<usize>);

impl<'de, T: DeserializeOwned> de::Visitor<'de> for Bounded<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of values")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self(values, expected) = self;
        if values.is_empty() {
            reserve_large(values, expected.unwrap_or(0).min((8 << 20) / size_of::<T>().max(1)));
        }
        while let Some(value) = items.next_element()? {
            if Some(values.len()) == expected {
                return Err(de::Error::custom("it has more values than there are entities"));
            }
            reserve_large(values, 1);
            values.push(value);
        }
        Ok(())
    }
}

/// Counts the values that some formats write as null without complaint: floats that are not finite,
/// and `Some` of something empty. A file keeps the count, so that a load notices if any were lost.
#[derive(Default)]
struct Delicate {
    count: u64,
}

/// Each method says whether the value is one that such formats write as null.
type Null = Result<bool, fmt::Error>;

macro_rules! leaves {
    ($($method:ident($($type:ty),*) $null:literal)*) => {$(
        #[inline]
        fn $method(self, $(_: $type),*) -> Null {
            Ok($null)
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($type:ty),*) $compound:ident)*) => {$(
        type $compound = Self;

        #[inline]
        fn $method(self, $(_: $type),*) -> Result<Self, fmt::Error> {
            Ok(self)
        }
    )*};
}

impl ser::Serializer for &mut Delicate {
    type Ok = bool;
    type Error = fmt::Error;

    leaves! {
        serialize_bool(bool) false serialize_char(char) false
        serialize_i8(i8) false serialize_i16(i16) false serialize_i32(i32) false
        serialize_i64(i64) false serialize_i128(i128) false
        serialize_u8(u8) false serialize_u16(u16) false serialize_u32(u32) false
        serialize_u64(u64) false serialize_u128(u128) false
        serialize_str(&str) false serialize_bytes(&[u8]) false
        serialize_unit_variant(&'static str, u32, &'static str) false
        serialize_none() true serialize_unit() true serialize_unit_struct(&'static str) true
    }

    compounds! {
        serialize_seq(Option<usize>) SerializeSeq
        serialize_map(Option<usize>) SerializeMap
        serialize_tuple(usize) SerializeTuple
        serialize_tuple_struct(&'static str, usize) SerializeTupleStruct
        serialize_struct(&'static str, usize) SerializeStruct
        serialize_tuple_variant(&'static str, u32, &'static str, usize) SerializeTupleVariant
        serialize_struct_variant(&'static str, u32, &'static str, usize) SerializeStructVariant
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Null {
        self.count += u64::from(!value.is_finite());
        Ok(false)
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Null {
        self.count += u64::from(!value.is_finite());
        Ok(false)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Null {
        let null = value.serialize(&mut *self)?;
        self.count += u64::from(null);
        Ok(null)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Null {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        value: &T,
    ) -> Null {
        value.serialize(self).and(Ok(false))
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, _: &T) -> Null {
        Ok(false)
    }
}

macro_rules! members {
    ($($compound:ident: $($method:ident($($type:ty)?))*;)*) => {$(
        impl ser::$compound for &mut Delicate {
            type Ok = bool;
            type Error = fmt::Error;

            $(
                #[inline]
                fn $method<T: Serialize + ?Sized>(&mut self, $(_: $type,)? value: &T) -> fmt::Result {
                    value.serialize(&mut **self).map(drop)
                }
            )*

            #[inline]
            fn end(self) -> Null {
                Ok(false)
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
    SerializeStruct: serialize_field(&'static str);
    SerializeStructVariant: serialize_field(&'static str);
}
