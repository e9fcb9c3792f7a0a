//! Reads rows that have the shape that their type asks for, as most have. It need not check for
//! losses or report anything, and is compiled for each type: "`load_as` of 100,000, `Binary`".
//! The gain needs a type's whole `Deserialize` in one function, hence each `inline(always)`.

use super::{LENGTH_ZERO, MAX_DEPTH, prefetch_ahead, tag, take_varint};
use crate::entity::Entity;
use crate::input::{Name, Names, with_numbers};
use crate::support::Values;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use smallvec::SmallVec;

/// Some rows of a column, and the data from the first of them on.
pub(crate) struct Run<'a> {
    pub(super) shapes: &'a [&'a str],
    pub(super) rows: &'a [u8],
    pub(super) data: &'a [u8],
    /// A struct may lack fields, or have them in another order or under an alias.
    pub(super) by_name: bool,
}

/// Appends the rows up to the first that does not fit, and gives how much of `rows` and `data` is left.
pub(crate) type ReadRun = fn(&Run<'_>, &mut Values) -> (usize, usize);

pub(crate) fn read_run<T: DeserializeOwned + 'static>(
    &Run { shapes, mut rows, mut data, by_name }: &Run<'_>,
    values: &mut Values,
) -> (usize, usize) {
    let mut push = values.appender::<T>(rows.len());
    while let Some((tags, repeated, mut next)) = first_shape(shapes, rows) {
        // A loop of its own lets the compiler look at a shape's length once.
        loop {
            prefetch_ahead(data.as_ptr(), size_of::<T>());
            let mut row = Expecting { tags, data, depth: 0, by_name };
            match T::deserialize(&mut row) {
                Ok(value) if row.tags.is_empty() => push(value),
                _ => return (rows.len(), data.len()),
            }
            (data, rows) = (row.data, next);
            match rows {
                [first, rest @ ..] if *first as usize == repeated => next = rest,
                _ => break,
            }
        }
    }
    (rows.len(), data.len())
}

/// The first row's tags, the byte that stands for them if one does, and the other rows.
#[inline]
fn first_shape<'a>(shapes: &[&'a str], mut rows: &'a [u8]) -> Option<(&'a [u8], usize, &'a [u8])> {
    let position = take_varint(&mut rows)?;
    let byte = if position < 0x80 { position } else { usize::MAX };
    Some((shapes.get(position)?.as_bytes(), byte, rows))
}

/// What is left of the row's shape, and of the column's data.
#[derive(Clone, Copy)]
struct Expecting<'de> {
    tags: &'de [u8],
    data: &'de [u8],
    depth: usize,
    by_name: bool,
}

/// The row is to be read again, with care.
#[derive(Debug, thiserror::Error)]
#[error("the row has another shape")]
struct Unexpected;

impl de::Error for Unexpected {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

impl<'de> Expecting<'de> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expect(&mut self, piece: &[u8]) -> Result<(), Unexpected> {
        self.tags = self.tags.strip_prefix(piece).ok_or(Unexpected)?;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expect_name(&mut self, tag: u8, name: &str) -> Result<(), Unexpected> {
        let length = u8::try_from(LENGTH_ZERO as usize + name.len()).ok().filter(u8::is_ascii);
        let rest = self.tags.strip_prefix(&[tag, length.ok_or(Unexpected)?]).ok_or(Unexpected)?;
        self.tags = rest.strip_prefix(name.as_bytes()).ok_or(Unexpected)?;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn array<const N: usize>(&mut self, tag: u8) -> Result<[u8; N], Unexpected> {
        self.expect(&[tag])?;
        let (bytes, rest) = self.data.split_first_chunk().ok_or(Unexpected)?;
        self.data = rest;
        Ok(*bytes)
    }

    #[inline]
    fn bytes(&mut self, tag: u8) -> Result<&'de [u8], Unexpected> {
        self.expect(&[tag])?;
        let length = take_varint(&mut self.data).ok_or(Unexpected)?;
        self.data.split_off(..length).ok_or(Unexpected)
    }

    /// Before what is inside a value, with the tags that open it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter(&mut self, tags: &[u8]) -> Result<&mut Self, Unexpected> {
        self.depth += 1;
        self.expect(tags)?;
        if self.depth <= MAX_DEPTH { Ok(self) } else { Err(Unexpected) }
    }

    /// After it, with the tags that close it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leave<T>(&mut self, inside: Result<T, Unexpected>, tags: &[u8]) -> Result<T, Unexpected> {
        self.depth -= 1;
        if inside.is_err() || self.expect(tags).is_ok() { inside } else { Err(Unexpected) }
    }

    /// It works on a copy, so that the original can stay in registers.
    #[inline(never)]
    fn visit_by_name<V: Visitor<'de>>(
        mut self,
        fields: Names,
        visitor: V,
    ) -> (Result<V::Value, Unexpected>, Self) {
        (visitor.visit_map(Fields(&mut self, fields)), self)
    }

    /// Passes the next name, which must be one of these.
    #[inline]
    fn name_among(&mut self, tag: u8, names: Names) -> Result<Name, Unexpected> {
        names.iter().copied().find(|name| self.expect_name(tag, name).is_ok()).ok_or(Unexpected)
    }

    #[inline]
    fn is_at_end(&self) -> bool {
        self.tags.first() == Some(&tag::END)
    }
}

macro_rules! requests {
    ($self:ident $visitor:ident; $($($method:ident($($argument:tt: $type:ty),*))|+ => $body:block)*) => {$($(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method<V: Visitor<'de>>(
            $self,
            $($argument: $type,)*
            $visitor: V,
        ) -> Result<V::Value, Unexpected> $body
    )+)*};
}

macro_rules! number_requests {
    ($($tag:ident $type:ident $request:ident $visit:ident)*) => {
        requests! { self visitor;
            $($request() => { visitor.$visit($type::from_le_bytes(self.array(tag::$tag)?)) })*
        }
    };
}

impl<'de> Deserializer<'de> for &mut Expecting<'de> {
    type Error = Unexpected;

    with_numbers!(number_requests);

    requests! { self visitor;
        deserialize_bool() => { visitor.visit_bool(self.array(tag::BOOL)? != [0]) }
        deserialize_char() => {
            let code = u32::from_le_bytes(self.array(tag::CHAR)?);
            visitor.visit_char(char::from_u32(code).ok_or(Unexpected)?)
        }
        deserialize_str() | deserialize_string() => {
            visitor.visit_borrowed_str(str::from_utf8(self.bytes(tag::STR)?).map_err(|_| Unexpected)?)
        }
        deserialize_bytes() | deserialize_byte_buf() => {
            visitor.visit_borrowed_bytes(self.bytes(tag::BYTES)?)
        }
        deserialize_unit() | deserialize_unit_struct(_: Name) => {
            self.expect(&[tag::UNIT])?;
            visitor.visit_unit()
        }
        deserialize_option() => {
            if self.expect(&[tag::NONE]).is_ok() {
                return visitor.visit_none();
            }
            let inside = visitor.visit_some(self.enter(&[tag::SOME])?);
            self.leave(inside, &[])
        }
        deserialize_newtype_struct(_: Name) => { visitor.visit_newtype_struct(self) }
        deserialize_seq() => {
            let inside = visitor.visit_seq(self.enter(&[tag::SEQ])?);
            self.leave(inside, &[tag::END])
        }
        deserialize_tuple(len: usize) | deserialize_tuple_struct(_: Name, len: usize) => {
            // Each member has a tag, so this one check stands for theirs.
            if self.tags.len() < len.saturating_add(2) {
                return Err(Unexpected);
            }
            let inside = visitor.visit_seq(Tuple(self.enter(&[tag::TUPLE])?, len));
            self.leave(inside, &[tag::END])
        }
        deserialize_struct(_: Name, fields: Names) => {
            self.enter(&[tag::STRUCT])?;
            let inside;
            if self.by_name {
                (inside, *self) = self.visit_by_name(fields, visitor);
            } else {
                inside = visitor.visit_seq(Fields(self, fields));
            }
            self.leave(inside, &[tag::END])
        }
        deserialize_map() => {
            let inside = visitor.visit_map(Entries(self.enter(&[tag::MAP])?, Default::default()));
            self.leave(inside, &[tag::END])
        }
        deserialize_enum(_: Name, variants: Names) => {
            let has_content = self.tags.first() == Some(&tag::VARIANT);
            let tag = if has_content { tag::VARIANT } else { tag::UNIT_VARIANT };
            let name = self.name_among(tag, variants)?;
            let content = has_content.then_some(self.enter(&[])?);
            let inside = visitor.visit_enum(Variant(name, content));
            self.leave(inside, &[])
        }
        deserialize_any() | deserialize_identifier() | deserialize_ignored_any() => {
            let is_handle = typeid::of::<V::Value>() == typeid::of::<Entity>();
            if is_handle { self.deserialize_str(visitor) } else { Err(Unexpected) }
        }
    }
}

struct Tuple<'a, 'de>(&'a mut Expecting<'de>, usize);

struct Fields<'a, 'de>(&'a mut Expecting<'de>, Names);

/// Each body passes what comes before the next member, and gives the way to that.
macro_rules! sequences {
    ($self:ident; $($type:ty => $next:block)*) => {$(
        impl<'de> de::SeqAccess<'de> for $type {
            type Error = Unexpected;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn next_element_seed<S: DeserializeSeed<'de>>(
                &mut $self,
                seed: S,
            ) -> Result<Option<S::Value>, Unexpected> {
                seed.deserialize($next).map(Some)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Unexpected> {
                self.next_element_seed(std::marker::PhantomData)
            }
        }
    )*};
}

sequences! { self;
    &mut Expecting<'de> => { if self.is_at_end() { return Ok(None) } else { &mut **self } }
    Tuple<'_, 'de> => {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        &mut *self.0
    }
    Fields<'_, 'de> => {
        let Some(name) = self.1.split_off_first() else { return Ok(None) };
        self.0.expect_name(tag::FIELD, name)?;
        &mut *self.0
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = Unexpected;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Unexpected> {
        if self.0.is_at_end() {
            return Ok(None);
        }
        seed.deserialize(BorrowedStrDeserializer::new(self.0.name_among(tag::FIELD, self.1)?))
            .map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Unexpected> {
        seed.deserialize(&mut *self.0)
    }
}

/// With the data and the tags of each key so far.
struct Entries<'a, 'de>(&'a mut Expecting<'de>, SmallVec<[[&'de [u8]; 2]; 8]>);

fn has_repeats(keys: &mut [[&[u8]; 2]]) -> bool {
    keys.sort_unstable();
    keys.array_windows().any(|[one, next]| one == next)
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Unexpected;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Unexpected> {
        let Self(row, keys) = self;
        let Expecting { tags, data, .. } = **row;
        let key = de::SeqAccess::next_element_seed(row, seed)?;
        keys.push([&data[..data.len() - row.data.len()], &tags[..tags.len() - row.tags.len()]]);
        if key.is_none() && has_repeats(keys) { Err(Unexpected) } else { Ok(key) }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Unexpected> {
        seed.deserialize(&mut *self.0)
    }
}

/// A variant's name, and the way to its content if it has any.
struct Variant<'a, 'de>(Name, Option<&'a mut Expecting<'de>>);

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Unexpected;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self), Unexpected> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Unexpected>::new(self.0))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Unexpected;

    #[inline]
    fn unit_variant(self) -> Result<(), Unexpected> {
        self.1.map_or(Ok(()), |_| Err(Unexpected))
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<S::Value, Unexpected> {
        seed.deserialize(self.1.ok_or(Unexpected)?)
    }

    requests! { self visitor;
        tuple_variant(len: usize) => { self.1.ok_or(Unexpected)?.deserialize_tuple(len, visitor) }
        struct_variant(fields: Names) => {
            self.1.ok_or(Unexpected)?.deserialize_struct("", fields, visitor)
        }
    }
}
