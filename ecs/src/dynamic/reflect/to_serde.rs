//! A [`Reflected`] as the input of a type's `Deserialize`.

use super::Reflected;
use crate::component::Codec;
use crate::entity::Entity;
use crate::key::{Schema, Value};
use crate::support::Values;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, Unexpected, Visitor,
};
use std::iter::{empty, once};

/// The one value that the type makes of it, or the type's complaint. Each variant that is read learns
/// its `choices`.
pub(super) fn build(codec: &Codec, value: &mut Reflected) -> Result<Values, String> {
    codec.read_one(Reading::new(value)).map_err(|error| error.to_string())
}

enum Reading<'a> {
    Given(&'a mut Reflected),
    /// With how many more levels may follow: the first variant of an enum may hold that enum.
    Blank(usize),
}

impl<'a> Reading<'a> {
    fn new(value: &'a mut Reflected) -> Self {
        match value {
            Reflected::Blank => Self::Blank(Schema::MAX_DEPTH),
            given => Self::Given(given),
        }
    }

    /// For what is inside a blank value.
    fn inside(levels: usize) -> Result<Self, Error> {
        let endless = || Error::custom("its blank value would have no end: give one in full");
        levels.checked_sub(1).map(Self::Blank).ok_or_else(endless)
    }

    fn fields<'de, V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        let levels = match self {
            Self::Blank(levels) => levels,
            Self::Given(Reflected::Tuple(none)) if none.is_empty() && count == 0 => 0,
            given => return given.deserialize_any(visitor),
        };
        let fields = (0..count).map(|_| Self::inside(levels)).collect::<Result<Vec<_>, _>>()?;
        visitor.visit_seq(SeqDeserializer::new(fields.into_iter()))
    }
}

/// Calls whose only special case is a blank value.
macro_rules! blanks {
    ($($($call:ident)+ => $visit:ident($blank:expr);)*) => {$($(
        fn $call<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self {
                Self::Blank(_) => visitor.$visit($blank),
                given => given.deserialize_any(visitor),
            }
        }
    )+)*};
}

impl<'de> Deserializer<'de> for Reading<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // Of the types that do not say what they want, a handle is the common one.
        let Self::Given(value) = self else { return scalar(&Entity::RESOURCES.into(), visitor) };
        match value {
            Reflected::Scalar(value) => scalar(value, visitor),
            Reflected::Tuple(fields) if fields.is_empty() => visitor.visit_unit(),
            Reflected::Tuple(items) | Reflected::List(items) => {
                SeqDeserializer::new(items.iter_mut().map(Reading::new)).deserialize_any(visitor)
            }
            Reflected::Struct(fields) => {
                let fields = fields.iter_mut().map(|(name, value)| (&**name, Reading::new(value)));
                MapDeserializer::new(fields).deserialize_any(visitor)
            }
            Reflected::Map(pairs) => {
                let pairs =
                    pairs.iter_mut().map(|(key, value)| (Reading::new(key), Reading::new(value)));
                MapDeserializer::new(pairs).deserialize_any(visitor)
            }
            Reflected::Optional(None) => visitor.visit_none(),
            Reflected::Optional(Some(inner)) => visitor.visit_some(Reading::new(inner)),
            Reflected::Variant { name, fields, .. } => match &**fields {
                Reflected::Tuple(none) if none.is_empty() => visitor.visit_str(name),
                _ => visitor.visit_map(MapDeserializer::new(once((&**name, Reading::new(fields))))),
            },
            Reflected::Opaque | Reflected::Blank => {
                Err(Error::invalid_type(Unexpected::Other("an opaque value"), &visitor))
            }
        }
    }

    blanks! {
        deserialize_bool => visit_bool(false);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 => visit_u8(0);
        deserialize_char => visit_char(' ');
        deserialize_str deserialize_string deserialize_identifier => visit_str("");
        deserialize_bytes deserialize_byte_buf => visit_bytes(&[]);
        deserialize_seq => visit_seq(SeqDeserializer::new(empty::<()>()));
        deserialize_map => visit_map(MapDeserializer::new(empty::<((), ())>()));
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Blank(_) => visitor.visit_none(),
            given => given.deserialize_any(visitor),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Blank(_) => visitor.visit_unit(),
            given => given.deserialize_any(visitor),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.fields(len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.fields(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.fields(names.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (name, fields) = match self {
            Self::Blank(levels) => (names.first().copied().unwrap_or(""), Self::inside(levels)?),
            Self::Given(Reflected::Variant { name, fields, choices }) => {
                *choices = names.iter().map(ToString::to_string).collect();
                (&**name, Reading::new(fields))
            }
            other => return other.deserialize_any(visitor),
        };
        visitor.visit_enum(Chosen(name, fields))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }
}

impl<'de> IntoDeserializer<'de> for Reading<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A variant's name and fields.
struct Chosen<'a>(&'a str, Reading<'a>);

impl<'de, 'a> de::EnumAccess<'de> for Chosen<'a> {
    type Error = Error;
    type Variant = Reading<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Reading<'a>), Error> {
        Ok((seed.deserialize(StrDeserializer::<Error>::new(self.0))?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for Reading<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.fields(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.fields(names.len(), visitor)
    }
}

fn scalar<'de, V: Visitor<'de>>(value: &Value, visitor: V) -> Result<V::Value, Error> {
    match *value {
        Value::Bool(value) => visitor.visit_bool(value),
        Value::I64(value) => visitor.visit_i64(value),
        Value::U64(value) => visitor.visit_u64(value),
        Value::I128(value) => visitor.visit_i128(value),
        Value::U128(value) => visitor.visit_u128(value),
        Value::F64(value) => visitor.visit_f64(value),
        Value::Char(value) => visitor.visit_char(value),
        Value::String(ref text) => visitor.visit_str(text),
        Value::Entity(handle) => visitor.visit_str(&handle.to_string()),
        Value::Duration(time) => visitor.visit_seq(SeqDeserializer::new(
            [time.as_secs(), time.subsec_nanos().into()].into_iter(),
        )),
        _ => Err(Error::invalid_type(Unexpected::Other("a `Value` that is no scalar"), &visitor)),
    }
}
