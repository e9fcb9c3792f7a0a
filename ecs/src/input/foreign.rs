//! Any serde deserializer as a [`Source`].

use super::{Answer, Error, Listener, Request, Scalar, Source};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, VariantAccess, Visitor};
use std::borrow::Cow;
use std::fmt;

pub(crate) struct Foreign<D>(Option<D>);

impl<D> Foreign<D> {
    pub fn new(deserializer: D) -> Self {
        Self(Some(deserializer))
    }
}

/// Passes on what a deserializer finds.
struct Relay<'a, 'de>(&'a mut dyn Listener<'de>);

impl<'de> Relay<'_, 'de> {
    #[inline]
    fn pass<E: de::Error>(self, answer: Answer<'_, 'de>) -> Result<(), E> {
        self.0.hear(answer).map_err(E::custom)
    }
}

macro_rules! scalar_visits {
    ($($visit:ident($value:ident: $type:ty) => $scalar:expr;)*) => {$(
        fn $visit<E: de::Error>(self, $value: $type) -> Result<(), E> {
            self.pass(Answer::Scalar(&mut $scalar))
        }
    )*};
}

macro_rules! number_visits {
    ($($number:ident $type:ident $request:ident $visit:ident)*) => {
        scalar_visits! { $($visit(number: $type) => Scalar::$number(number);)* }
    };
}

impl<'de> Visitor<'de> for Relay<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    with_numbers!(number_visits);

    scalar_visits! {
        visit_bool(value: bool) => Scalar::Bool(value);
        visit_char(value: char) => Scalar::Char(value);
        visit_borrowed_str(text: &'de str) => Scalar::Str(Cow::Borrowed(text));
        visit_str(text: &str) => Scalar::Str(Cow::Owned(text.into()));
        visit_borrowed_bytes(bytes: &'de [u8]) => Scalar::Bytes(Cow::Borrowed(bytes));
        visit_bytes(bytes: &[u8]) => Scalar::Bytes(Cow::Owned(bytes.into()));
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.pass(Answer::Unit)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.pass(Answer::None)
    }

    fn visit_some<D: Deserializer<'de>>(self, inside: D) -> Result<(), D::Error> {
        self.pass(Answer::Some(&mut Foreign::new(inside)))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inside: D) -> Result<(), D::Error> {
        self.pass(Answer::Newtype(&mut Foreign::new(inside)))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        self.pass(Answer::Seq(&mut List(list)))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        self.pass(Answer::Map(&mut Map(map)))
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, variant: A) -> Result<(), A::Error> {
        self.pass(Answer::Enum(&mut Enum { before_name: Some(variant), after_name: None }))
    }
}

impl<'de> DeserializeSeed<'de> for Relay<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, member: D) -> Result<(), D::Error> {
        self.pass(Answer::Member(&mut Foreign::new(member)))
    }
}

impl<'de, D: Deserializer<'de>> Source<'de> for Foreign<D> {
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        let (from, to) = (self.0.take().ok_or_else(Error::out_of_turn)?, Relay(to));
        macro_rules! call {
            ($($request:ident $(($($argument:ident: $type:ty),*))? $method:ident $ask:ident,)*) => {
                match *request {
                    $(Request::$request $(($($argument),*))? => from.$method($($($argument,)*)? to),)*
                    Request::Any => from.deserialize_any(to),
                    Request::Ignored => {
                        from.deserialize_ignored_any(IgnoredAny).and_then(|_| to.visit_unit())
                    }
                    _ => return Err(Error::out_of_turn()),
                }
            };
        }
        with_requests!(call).map_err(Error::new)
    }

    #[cfg(feature = "ron")]
    #[allow(unsafe_code, reason = "serde gives a member's deserializer only as some `D`")]
    fn as_ron(&mut self) -> Option<&mut ron::Deserializer<'de>> {
        let is_ron = typeid::of::<D>() == typeid::of::<&mut ron::Deserializer<'de>>();
        let from: *mut D = self.0.as_mut().filter(|_| is_ron)?;
        // SAFETY: the types differ at most in lifetimes. The inner one is `'de`, for which alone
        // `D` is a `Deserializer<'de>`, and the outer one lasts while `self` is borrowed.
        Some(unsafe { &mut **from.cast::<&mut ron::Deserializer<'de>>() })
    }
}

struct List<A>(A);

impl<'de, A: de::SeqAccess<'de>> Source<'de> for List<A> {
    fn answer(&mut self, _: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        let element = self.0.next_element_seed(Relay(to)).map_err(Error::new)?;
        element.map_or_else(|| to.hear(Answer::End), Ok)
    }
}

struct Map<A>(A);

impl<'de, A: de::MapAccess<'de>> Source<'de> for Map<A> {
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        if let Request::Value = request {
            return self.0.next_value_seed(Relay(to)).map_err(Error::new);
        }
        let key = self.0.next_key_seed(Relay(to)).map_err(Error::new)?;
        key.map_or_else(|| to.hear(Answer::End), Ok)
    }
}

struct Enum<'de, A: de::EnumAccess<'de>> {
    before_name: Option<A>,
    after_name: Option<A::Variant>,
}

impl<'de, A: de::EnumAccess<'de>> Source<'de> for Enum<'de, A> {
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        let to = Relay(to);
        if let Some(variant) = self.before_name.take() {
            self.after_name = Some(variant.variant_seed(to).map_err(Error::new)?.1);
            return Ok(());
        }
        let variant = self.after_name.take().ok_or_else(Error::out_of_turn)?;
        let answered = match *request {
            Request::UnitVariant => variant.unit_variant().and_then(|()| to.visit_unit()),
            Request::TupleVariant(len) => variant.tuple_variant(len, to),
            Request::StructVariant(fields) => variant.struct_variant(fields, to),
            _ => variant.newtype_variant_seed(to),
        };
        answered.map_err(Error::new)
    }
}
