//! The part of [`Input`] that is compiled for each visitor. A request is compiled only for the
//! answers that it can have, which keeps the code for a type small.

use super::checks::{Entries, Fields, Identifier};
use super::{Answer, Checks, Error, Input, Listener, Name, Names, Request};
use crate::entity::Entity;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use std::borrow::Cow;
use std::fmt;

/// A visitor that waits for its answer, and how to give it that.
struct Waiting<'a, 'de, V: Visitor<'de>, F> {
    visitor: Option<V>,
    visit: F,
    checks: &'a mut Checks,
    value: Option<V::Value>,
}

impl<'de, V: Visitor<'de>, F> Listener<'de> for Waiting<'_, 'de, V, F>
where
    F: Fn(V, &mut Answer<'_, 'de>, &mut Checks) -> Result<V::Value, Error>,
{
    fn hear(&mut self, mut answer: Answer<'_, 'de>) -> Result<(), Error> {
        let Some(visitor) = self.visitor.take() else { return Err(Error::out_of_turn()) };
        self.checks.note(&answer);
        // A copy of the answer would stall on its fresh parts: "`load_as` of 100,000, `Json`".
        match (self.visit)(visitor, &mut answer, self.checks) {
            Ok(value) => self.value = Some(value),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(visitor) = &self.visitor { visitor.expecting(f) } else { Ok(()) }
    }
}

/// The same for a seed.
struct Seeding<'a, 'de, S: DeserializeSeed<'de>> {
    seed: Option<S>,
    checks: &'a mut Checks,
    value: Option<S::Value>,
}

impl<'de, S: DeserializeSeed<'de>> Listener<'de> for Seeding<'_, 'de, S> {
    fn hear(&mut self, answer: Answer<'_, 'de>) -> Result<(), Error> {
        if let Answer::Member(source) = answer
            && let Some(seed) = self.seed.take()
        {
            self.value = Some(seed.deserialize(Input { source, checks: self.checks })?);
        } else {
            self.checks.note(&Answer::End);
        }
        Ok(())
    }

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a member")
    }
}

impl<'de> Input<'_, 'de> {
    #[inline]
    fn ask<V: Visitor<'de>>(
        self,
        request: &Request,
        visitor: V,
        visit: impl Fn(V, &mut Answer<'_, 'de>, &mut Checks) -> Result<V::Value, Error>,
    ) -> Result<V::Value, Error> {
        let depth = self.checks.path.len();
        let mut waiting =
            Waiting { visitor: Some(visitor), visit, checks: self.checks, value: None };
        self.source.answer(request, &mut waiting)?;
        waiting.checks.path.truncate(depth);
        if let Some(value) = waiting.value { Ok(value) } else { Err(Error::out_of_turn()) }
    }

    /// What the seed makes of a member of a list, a map or an enum, unless there are no more.
    #[inline]
    pub(super) fn member<S: DeserializeSeed<'de>>(
        &mut self,
        request: &Request,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let mut seeding = Seeding { seed: Some(seed), checks: self.checks, value: None };
        self.source.answer(request, &mut seeding)?;
        Ok(seeding.value)
    }

    fn value<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.member(&Request::Value, seed)?.ok_or_else(Error::out_of_turn)
    }
}

/// Defines a method for each set of answers that a request can have.
macro_rules! askers {
    ($visitor:ident $request:ident $checks:ident; $($name:ident { $($answer:pat => $visit:expr,)* })*) => {
        impl<'de> Input<'_, 'de> {$(
            #[inline]
            #[allow(unused_variables)]
            fn $name<V: Visitor<'de>>(self, $request: &Request, visitor: V) -> Result<V::Value, Error> {
                self.ask($request, visitor, |$visitor, answer, $checks| match answer {
                    $($answer => $visit,)*
                    other => Err(other.mismatch(&$visitor)),
                })
            }
        )*}
    };
}

askers! { visitor request checks;
    any {
        Answer::Scalar(scalar) => scalar.visit(visitor),
        Answer::Unit => visitor.visit_unit(),
        Answer::None => visitor.visit_none(),
        Answer::Some(source) => visitor.visit_some(Input { source: *source, checks }),
        Answer::Newtype(source) => visitor.visit_newtype_struct(Input { source: *source, checks }),
        Answer::Seq(source) => visitor.visit_seq(Input { source: *source, checks }),
        Answer::Map(source) => visitor.visit_map(Entries::new(Input { source: *source, checks })),
        Answer::Enum(source) => visitor.visit_enum(Variants(Input { source: *source, checks }, request)),
    }
    scalar {
        Answer::Scalar(scalar) => scalar.visit(visitor),
    }
    unit {
        Answer::Unit => visitor.visit_unit(),
    }
    option {
        Answer::None | Answer::Unit => visitor.visit_none(),
        Answer::Some(source) => visitor.visit_some(Input { source: *source, checks }),
    }
    newtype {
        Answer::Newtype(source) => visitor.visit_newtype_struct(Input { source: *source, checks }),
        // serde_json's `RawValue` is read so.
        Answer::Map(source) => visitor.visit_map(Entries::new(Input { source: *source, checks })),
    }
    seq {
        Answer::Seq(source) => visitor.visit_seq(Input { source: *source, checks }),
    }
    map {
        Answer::Map(source) => visitor.visit_map(Entries::new(Input { source: *source, checks })),
    }
    fields {
        Answer::Map(source) => visitor.visit_map(&mut Fields::new(Input { source: *source, checks }, request)),
        Answer::Seq(source) => visitor.visit_seq(Input { source: *source, checks }),
    }
    variants {
        Answer::Enum(source) => visitor.visit_enum(Variants(Input { source: *source, checks }, request)),
    }
}

impl<'de> Input<'_, 'de> {
    #[inline]
    fn float<V: Visitor<'de>>(mut self, request: &Request, visitor: V) -> Result<V::Value, Error> {
        let has_digits = self.is_at_digits();
        self.ask(request, visitor, |visitor, answer, checks| match answer {
            Answer::Scalar(scalar) => {
                checks.check_range(scalar, request, has_digits)?;
                scalar.visit(visitor)
            }
            other => Err(other.mismatch(&visitor)),
        })
    }
}

macro_rules! requests {
    ($($request:ident $(($($argument:ident: $type:ty),*))? $method:ident $ask:ident,)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($($argument: $type,)*)? visitor: V) -> Result<V::Value, Error> {
            self.$ask(&Request::$request $(($($argument),*))?, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Input<'_, 'de> {
    type Error = Error;

    with_requests!(requests);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // A handle asks only so as to accept its older spelling.
        if typeid::of::<V::Value>() != typeid::of::<Entity>() {
            self.checks.asked_for_any = true;
            #[cfg(feature = "ron")]
            if let Some(ron) = self.source.as_ron() {
                let text = ron.remainder();
                let value = ron.deserialize_any(visitor).map_err(Error::new)?;
                self.checks.check_ron(&text[..text.len() - ron.remainder().len()])?;
                return Ok(value);
            }
        }
        self.any(&Request::Any, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.checks.note_skip();
        self.unit(&Request::Ignored, visitor)
    }

    fn is_human_readable(&self) -> bool {
        !self.checks.is_compact
    }
}

impl<'de> de::SeqAccess<'de> for Input<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.member(&Request::Next, seed)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let start = self.begin_key();
        let key = self.input.member(&Request::Next, seed);
        self.end_key(start, matches!(key, Ok(Some(_))))?;
        key
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let value = self.input.value(seed);
        self.end_value();
        value
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(name) = self.next_name()? else { return Ok(None) };
        seed.deserialize(&name).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.input.value(seed)
    }
}

impl<'de> Deserializer<'de> for &Identifier<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Identifier::Name(Cow::Borrowed(name)) => visitor.visit_borrowed_str(name),
            Identifier::Name(name) => visitor.visit_str(name),
            Identifier::Position(position) => visitor.visit_u64(*position),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

struct Variants<'a, 'de>(Input<'a, 'de>, &'a Request);

impl<'a, 'de> de::EnumAccess<'de> for Variants<'a, 'de> {
    type Error = Error;
    type Variant = Input<'a, 'de>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        mut self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Error> {
        let variants = if let Request::Enum(_, variants) = *self.1 { variants } else { &[] };
        Ok((seed.deserialize(&self.0.variant(variants)?)?, self.0))
    }
}

impl<'de> de::VariantAccess<'de> for Input<'_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.unit(&Request::UnitVariant, de::IgnoredAny).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<S::Value, Error> {
        self.value(seed)
    }

    requests! {
        TupleVariant(len: usize) tuple_variant seq,
        StructVariant(fields: Names) struct_variant fields,
    }
}
