//! Gives shapes and data to a type's `Deserialize`, under serde's rules for named fields.
//!
//! Each request is compiled only for what can answer it, which keeps the code for a type small.

use super::cursor::malformed;
use super::{Decoder, Error, tag};
use crate::entity::Entity;
use crate::support::reserve_large;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

macro_rules! numbers {
    ($($tag:ident $type:ident $request:ident $visit:ident)*) => {
        impl<'de> Decoder<'de> {
            /// Gives the next value as what it is.
            fn visit<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Error> {
                match self.tag()? {
                    $(tag::$tag => visitor.$visit($type::from_le_bytes(self.array()?)),)*
                    other => self.visit_other(other, visitor),
                }
            }
        }

        macro_rules! number_requests {
            () => {$(
                #[inline]
                fn $request<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
                    if self.eat(tag::$tag) {
                        visitor.$visit($type::from_le_bytes(self.array()?))
                    } else {
                        self.visit_retyped(visitor)
                    }
                }
            )*};
        }
    };
}
with_numbers!(numbers);

impl<'de> Decoder<'de> {
    /// Appends every row.
    pub fn read_into<T: de::Deserialize<'de>>(&mut self, values: &mut Vec<T>) -> Result<(), Error> {
        let mut has_row = self.read_expected(values)?;
        while has_row {
            reserve_large(values, 1);
            values.push(T::deserialize(&mut *self)?);
            has_row = self.next_row()?;
        }
        Ok(())
    }

    fn visit_other<V: Visitor<'de>>(&mut self, tag: u8, visitor: V) -> Result<V::Value, Error> {
        match tag {
            tag::BOOL => visitor.visit_bool(self.array()? != [0]),
            tag::CHAR => {
                let code = u32::from_le_bytes(self.array()?);
                visitor.visit_char(char::from_u32(code).ok_or_else(malformed)?)
            }
            tag::STR => visitor.visit_borrowed_str(self.str()?),
            tag::BYTES => visitor.visit_borrowed_bytes(self.bytes()?),
            tag::UNIT => visitor.visit_unit(),
            tag::NONE => visitor.visit_none(),
            tag::SOME => self.nested(|inside| visitor.visit_some(inside)),
            tag::SEQ | tag::TUPLE => self.members(|members| visitor.visit_seq(members)),
            tag::MAP | tag::STRUCT => self.members(|members| visitor.visit_map(members)),
            // serde's buffer takes a variant only as JSON spells it: a name, or a map of one.
            tag::UNIT_VARIANT => visitor.visit_borrowed_str(self.name()?),
            tag::VARIANT => {
                let name = Some(self.name()?);
                self.nested(|content| visitor.visit_map(VariantAsMap { name, content }))
            }
            _ => Err(malformed()),
        }
    }

    #[cold]
    fn visit_retyped<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Error> {
        self.visit(visitor)
    }

    #[inline]
    fn str(&mut self) -> Result<&'de str, Error> {
        str::from_utf8(self.bytes()?).map_err(|_| malformed())
    }

    #[cold]
    fn mismatch(&self, expected: &dyn Expected) -> Error {
        let found = match self.peek() {
            Some(tag::UNIT) => "a unit",
            Some(tag::NONE | tag::SOME) => "an `Option`",
            Some(tag::STR | tag::CHAR) => "text",
            Some(tag::SEQ | tag::BYTES) => "a list",
            Some(tag::TUPLE) => "a tuple",
            Some(tag::MAP) => "a map",
            Some(tag::STRUCT) => "a struct",
            Some(tag::UNIT_VARIANT | tag::VARIANT) => "an enum",
            Some(tag::BOOL) => "a `bool`",
            Some(tag::END) | None => "nothing",
            Some(_) => "a number",
        };
        de::Error::invalid_type(Unexpected::Other(found), expected)
    }
}

type Name = &'static str;
type Names = &'static [Name];

impl<'de> Deserializer<'de> for &mut Decoder<'de> {
    type Error = Error;

    number_requests!();

    requests! { self visitor -> Error;
        deserialize_any() => {
            // A handle asks only so as to accept its older spelling.
            self.probed |= typeid::of::<V::Value>() != typeid::of::<Entity>();
            self.visit(visitor)
        }
        deserialize_bool() | deserialize_char() | deserialize_str() | deserialize_string()
        | deserialize_bytes() | deserialize_byte_buf() | deserialize_identifier()
        | deserialize_ignored_any() => {
            self.visit(visitor)
        }
        deserialize_unit() | deserialize_unit_struct(Name) => {
            if self.eat(tag::UNIT) { visitor.visit_unit() } else { Err(self.mismatch(&visitor)) }
        }
        deserialize_option() => {
            if self.eat(tag::NONE) {
                return visitor.visit_none();
            }
            // A field that has become optional has no such tag.
            self.eat(tag::SOME);
            self.nested(|inside| visitor.visit_some(inside))
        }
        deserialize_newtype_struct(Name) => {
            visitor.visit_newtype_struct(self)
        }
        deserialize_seq() | deserialize_tuple(usize) | deserialize_tuple_struct(Name, usize) => {
            if !self.eat(tag::TUPLE) && !self.eat(tag::SEQ) {
                return Err(self.mismatch(&visitor));
            }
            self.members(|members| visitor.visit_seq(members))
        }
        deserialize_map() | deserialize_struct(Name, Names) => {
            if !self.eat(tag::STRUCT) && !self.eat(tag::MAP) {
                return Err(self.mismatch(&visitor));
            }
            self.members(|members| visitor.visit_map(members))
        }
        deserialize_enum(Name, Names) => {
            let has_content = self.eat(tag::VARIANT);
            let name = match has_content || self.eat(tag::UNIT_VARIANT) {
                true => self.name()?,
                false if self.eat(tag::STR) => self.str()?,
                false => return Err(self.mismatch(&visitor)),
            };
            self.nested(|inside| visitor.visit_enum(Variant(name, has_content.then_some(inside))))
        }
    }
}

impl<'de> de::SeqAccess<'de> for Decoder<'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.peek() == Some(tag::END) { Ok(None) } else { seed.deserialize(self).map(Some) }
    }
}

impl<'de> de::MapAccess<'de> for Decoder<'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.eat(tag::FIELD) {
            return seed.deserialize(BorrowedStrDeserializer::new(self.name()?)).map(Some);
        }
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }
}

/// A variant's name, and the way to its content if it has any.
struct Variant<'a, 'de>(&'de str, Option<&'a mut Decoder<'de>>);

impl<'a, 'de> Variant<'a, 'de> {
    fn content(self) -> Result<&'a mut Decoder<'de>, Error> {
        self.1.ok_or_else(|| Error::new(format_args!("the variant `{}` had no fields", self.0)))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Error>::new(self.0))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.1.map_or(Ok(()), de::Deserialize::deserialize)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.content()?)
    }

    requests! { self visitor -> Error;
        tuple_variant(usize) => { self.content()?.deserialize_seq(visitor) }
        struct_variant(Names) => { self.content()?.deserialize_map(visitor) }
    }
}

struct VariantAsMap<'a, 'de> {
    name: Option<&'de str>,
    content: &'a mut Decoder<'de>,
}

impl<'de> de::MapAccess<'de> for VariantAsMap<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let name = self.name.take().map(BorrowedStrDeserializer::new);
        name.map(|name| seed.deserialize(name)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.content)
    }
}
