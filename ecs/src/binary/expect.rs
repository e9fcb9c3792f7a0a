//! Reads a row that has exactly the shape that its type asks for, as most have. It need not look
//! fields up or report anything, which doubles the speed of "`load_as` of 100,000, `Binary`". That
//! gain needs a type's whole `Deserialize` in one function, hence each `inline(always)`.

use super::{LENGTH_ZERO, MAX_DEPTH, tag, take_varint};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

/// What is left of the row's shape, and of the column's data.
pub(super) struct Expecting<'de> {
    pub tags: &'de [u8],
    pub data: &'de [u8],
}

impl<'de> Expecting<'de> {
    /// Only a shape that is too short to nest beyond the limit is tried.
    pub const MAX_SHAPE: usize = MAX_DEPTH;

    #[inline(always)]
    fn expect(&mut self, piece: &[u8]) -> Result<(), Unexpected> {
        self.tags = self.tags.strip_prefix(piece).ok_or(Unexpected)?;
        Ok(())
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self, tag: u8) -> Result<[u8; N], Unexpected> {
        self.expect(&[tag])?;
        let (bytes, rest) = self.data.split_first_chunk().ok_or(Unexpected)?;
        self.data = rest;
        Ok(*bytes)
    }

    #[inline(always)]
    fn members<V: Visitor<'de>>(
        &mut self,
        tag: u8,
        members: impl Iterator<Item = Option<&'static str>>,
        visitor: V,
    ) -> Result<V::Value, Unexpected> {
        self.expect(&[tag])?;
        let value = visitor.visit_seq(Members(self, members))?;
        self.expect(&[tag::END]).map(|()| value)
    }
}

/// The row is to be read again, with care.
#[derive(Debug, thiserror::Error)]
#[error("the row has another shape")]
pub(super) struct Unexpected;

impl de::Error for Unexpected {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

macro_rules! number_requests {
    ($($tag:ident $type:ident $request:ident $visit:ident)*) => {
        requests! { self visitor -> Unexpected;
            $($request() => { visitor.$visit($type::from_le_bytes(self.array(tag::$tag)?)) })*
        }
    };
}

impl<'de> Deserializer<'de> for &mut Expecting<'de> {
    type Error = Unexpected;

    with_numbers!(number_requests);

    requests! { self visitor -> Unexpected;
        deserialize_bool() => { visitor.visit_bool(self.array(tag::BOOL)? != [0]) }
        deserialize_str() | deserialize_string() => {
            self.expect(&[tag::STR])?;
            let length = take_varint(&mut self.data).ok_or(Unexpected)?;
            let bytes = self.data.split_off(..length).ok_or(Unexpected)?;
            visitor.visit_borrowed_str(str::from_utf8(bytes).map_err(|_| Unexpected)?)
        }
        deserialize_unit() | deserialize_unit_struct(&'static str) => {
            self.expect(&[tag::UNIT])?;
            visitor.visit_unit()
        }
        deserialize_newtype_struct(&'static str) => { visitor.visit_newtype_struct(self) }
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Unexpected> {
        self.members(tag::TUPLE, (0..len).map(|_| None), visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Unexpected> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Unexpected> {
        self.members(tag::STRUCT, fields.iter().copied().map(Some), visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Unexpected> {
        Err(Unexpected)
    }

    serde::forward_to_deserialize_any! { char bytes byte_buf option seq map enum identifier ignored_any }
}

/// The members that are to come, with their names if they have any.
struct Members<'a, 'de, I>(&'a mut Expecting<'de>, I);

impl<'de, I: Iterator<Item = Option<&'static str>>> de::SeqAccess<'de> for Members<'_, 'de, I> {
    type Error = Unexpected;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Unexpected> {
        let Some(name) = self.1.next() else { return Ok(None) };
        if let Some(name) = name {
            let length = u8::try_from(LENGTH_ZERO as usize + name.len()).ok().filter(u8::is_ascii);
            self.0.expect(&[tag::FIELD, length.ok_or(Unexpected)?])?;
            self.0.expect(name.as_bytes())?;
        }
        seed.deserialize(&mut *self.0).map(Some)
    }

    #[inline(always)]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Unexpected> {
        self.next_element_seed(std::marker::PhantomData)
    }
}
