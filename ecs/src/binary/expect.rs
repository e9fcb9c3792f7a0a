//! Reads rows that have the shape that their type asks for, as most have. It need not check for
//! losses or report anything, and is compiled for each type: "`load_as` of 100,000, `Binary`".
//! The gain needs a type's whole `Deserialize` in one function, hence each `inline(always)`.

use super::{LENGTH_ZERO, MAX_DEPTH, prefetch_ahead, tag, take_sized};
use crate::entity::Entity;
use crate::input::{Name, Names, with_numbers};
use crate::support::Values;
use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use smallvec::SmallVec;

/// How far a column has been read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run<'de> {
    /// From the next row on. It may end within a row, which then does not fit.
    pub data: &'de [u8],
    /// A struct may lack fields, or have them in another order or under an alias.
    pub by_name: bool,
    /// Whether the type has asked what comes next. It may then have dropped something out of our sight.
    pub asked_for_any: bool,
}

/// Appends up to so many rows of one shape, and gives their number. Asked for one, it gives 0 only if
/// that does not fit.
pub(crate) type ReadRun = for<'de> fn(&mut Run<'de>, &'de str, usize, &mut Values) -> usize;

pub(crate) fn read_run<'de, T: DeserializeOwned + 'static>(
    run: &mut Run<'de>,
    shape: &'de str,
    count: usize,
    values: &mut Values,
) -> usize {
    let (mut push, mut read) = (values.appender::<T>(count), 0);
    // Each row sees as many bytes, so that for a type of fixed size all checks can leave the loop.
    let window = if count == 1 { run.data.len() } else { run.data.len() / 2 };
    let mut data = &run.data[..window];
    loop {
        let Run { by_name, asked_for_any, .. } = *run;
        let mut row = Expecting { tags: shape.as_bytes(), data, depth: 0, by_name, asked_for_any };
        match T::deserialize(&mut row) {
            Ok(value) if row.tags.is_empty() => push(value),
            _ => return read,
        }
        prefetch_ahead(data.as_ptr(), size_of::<T>());
        run.data = &run.data[window - row.data.len()..];
        (run.asked_for_any, read) = (row.asked_for_any, read + 1);
        if read == count || run.data.len() < window {
            return read;
        }
        data = &run.data[..window];
    }
}

/// What is left of the row's shape, and of the column's data. A tag is passed only with its data, so
/// a row that is cut short never fits, even if its type ignores errors.
#[derive(Clone, Copy)]
struct Expecting<'de> {
    tags: &'de [u8],
    data: &'de [u8],
    depth: usize,
    by_name: bool,
    asked_for_any: bool,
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
        let (found, rest) = self.tags.split_at_checked(2 + name.len()).ok_or(Unexpected)?;
        if found[..2] != [tag, length.ok_or(Unexpected)?] || found[2..] != *name.as_bytes() {
            return Err(Unexpected);
        }
        self.tags = rest;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn array<const N: usize>(&mut self, tag: u8) -> Result<[u8; N], Unexpected> {
        let (bytes, rest) = self.data.split_first_chunk().ok_or(Unexpected)?;
        self.expect(&[tag])?;
        self.data = rest;
        Ok(*bytes)
    }

    #[inline]
    fn bytes(&mut self, tag: u8) -> Result<&'de [u8], Unexpected> {
        let mut rest = self.data;
        let bytes = take_sized(&mut rest).ok_or(Unexpected)?;
        self.expect(&[tag])?;
        self.data = rest;
        Ok(bytes)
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

    /// Passes the next name, whatever it is.
    fn any_name(&mut self) -> Option<BorrowedStrDeserializer<'de, Unexpected>> {
        let [_, length @ ..0x80, rest @ ..] = self.tags else { return None };
        let length = u32::from(*length).checked_sub(LENGTH_ZERO)?;
        let (name, rest) = rest.split_at_checked(length as usize)?;
        self.tags = rest;
        str::from_utf8(name).ok().map(BorrowedStrDeserializer::new)
    }

    /// Gives the next value as what it is.
    fn visit_any<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Unexpected> {
        self.asked_for_any = true;
        let tag = *self.tags.first().ok_or(Unexpected)?;
        macro_rules! visit {
            ($($number:ident $type:ident $request:ident $visit:ident)*) => {
                match tag {
                    $(tag::$number => self.$request(visitor),)*
                    tag::BOOL => self.deserialize_bool(visitor),
                    tag::CHAR => self.deserialize_char(visitor),
                    tag::STR => self.deserialize_str(visitor),
                    tag::BYTES => self.deserialize_bytes(visitor),
                    tag::UNIT => self.deserialize_unit(visitor),
                    tag::NONE | tag::SOME => self.deserialize_option(visitor),
                    tag::FIELD | tag::UNIT_VARIANT => self.any_name().ok_or(Unexpected)?.deserialize_any(visitor),
                    // serde's buffer takes a variant only as a map of one.
                    tag::VARIANT => {
                        let entry = (self.any_name().ok_or(Unexpected)?, self.enter(&[])?);
                        let inside = visitor.visit_map(MapDeserializer::new([entry].into_iter()));
                        self.leave(inside, &[])
                    }
                    tag::SEQ | tag::TUPLE => self.visit_list(tag, visitor),
                    tag::MAP | tag::STRUCT => self.visit_entries(tag, visitor),
                    _ => Err(Unexpected),
                }
            };
        }
        with_numbers!(visit)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_list<V: Visitor<'de>>(&mut self, tag: u8, to: V) -> Result<V::Value, Unexpected> {
        let inside = to.visit_seq(self.enter(&[tag])?);
        self.leave(inside, &[tag::END])
    }

    #[inline]
    fn visit_entries<V: Visitor<'de>>(&mut self, tag: u8, to: V) -> Result<V::Value, Unexpected> {
        let inside = to.visit_map(Entries(self.enter(&[tag])?, SmallVec::new()));
        self.leave(inside, &[tag::END])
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
        deserialize_str() | deserialize_string() | deserialize_identifier() => {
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
        deserialize_seq() => { self.visit_list(tag::SEQ, visitor) }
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
        deserialize_map() => { self.visit_entries(tag::MAP, visitor) }
        deserialize_enum(_: Name, variants: Names) => {
            let has_content = self.tags.first() == Some(&tag::VARIANT);
            let tag = if has_content { tag::VARIANT } else { tag::UNIT_VARIANT };
            let name = self.name_among(tag, variants)?;
            let content = has_content.then_some(self.enter(&[])?);
            let inside = visitor.visit_enum(Variant(name, content));
            self.leave(inside, &[])
        }
        deserialize_any() => {
            let is_handle = typeid::of::<V::Value>() == typeid::of::<Entity>();
            if is_handle { self.deserialize_str(visitor) } else { self.visit_any(visitor) }
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Unexpected> {
        Err(Unexpected)
    }
}

impl<'de> de::IntoDeserializer<'de, Unexpected> for &mut Expecting<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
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

/// With the tags and the data of each key so far.
struct Entries<'a, 'de>(&'a mut Expecting<'de>, SmallVec<[[&'de [u8]; 2]; 8]>);

fn has_repeats(keys: &mut [[&[u8]; 2]]) -> bool {
    if keys.len() <= 8 {
        return (1..keys.len()).any(|at| keys[..at].contains(&keys[at]));
    }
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
        keys.push([&tags[..tags.len() - row.tags.len()], &data[..data.len() - row.data.len()]]);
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
