//! A serializer that writes nothing, and counts the values that some formats would spoil.

use serde::ser::{self, Serialize};
use std::fmt;

/// Counts the values that some formats write as null without complaint: floats that are not finite,
/// and `Some` of something empty. A file keeps the count, so that a load notices if any were lost.
#[derive(Default)]
pub(super) struct Delicate {
    pub count: u64,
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
