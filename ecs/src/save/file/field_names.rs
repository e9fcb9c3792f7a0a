//! Asks a type's serde code which fields it has.

use crate::component::Parser;
use crate::input::{Answer, Checks, Error, Input, Listener, Name, Request, Scalar, Source};
use crate::support::Values;
use serde::ser::{self, Serialize};

/// The fields of structs and variants, as `Serialize` names them. `Deserialize` does not tell a field
/// from an alias, and leaves out a field that is only written.
#[derive(Default)]
pub(super) struct WrittenFields(foldhash::HashMap<Name, Option<Vec<Name>>>);

impl WrittenFields {
    /// Looks for a struct in a value, once.
    pub fn learn(&mut self, name: Name, value: &dyn erased_serde::Serialize) {
        self.0.entry(name).or_insert_with(|| {
            let mut found = None;
            _ = value.serialize(Search { wanted: name, found: &mut found, is_inside: false });
            found
        });
    }

    pub fn of(&self, name: Name) -> Option<&[Name]> {
        self.0.get(name)?.as_deref()
    }
}

struct Search<'a> {
    wanted: Name,
    found: &'a mut Option<Vec<Name>>,
    is_inside: bool,
}

impl Search<'_> {
    fn open(mut self, name: Name) -> Result<Self, Error> {
        self.is_inside = name == self.wanted && self.found.is_none();
        if self.is_inside {
            *self.found = Some(Vec::new());
        }
        Ok(self)
    }

    fn member(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        value.serialize(Search { wanted: self.wanted, found: self.found, is_inside: false })
    }

    fn note(&mut self, field: Name) -> Result<(), Error> {
        self.found.iter_mut().filter(|_| self.is_inside).for_each(|fields| fields.push(field));
        Ok(())
    }
}

macro_rules! methods {
    ($self:ident -> $output:ty; $($($method:ident($($name:tt: $type:ty),*))|+ => $body:block)*) => {$($(
        fn $method($self, $($name: $type),*) -> Result<$output, Error> $body
    )+)*};
}

macro_rules! wrappers {
    ($($method:ident($($type:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(mut self, $(_: $type,)* value: &T) -> Result<(), Error> {
            self.member(value)
        }
    )*};
}

impl ser::Serializer for Search<'_> {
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
        serialize_i8(_: i8) | serialize_i16(_: i16) | serialize_i32(_: i32) | serialize_i64(_: i64)
        | serialize_u8(_: u8) | serialize_u16(_: u16) | serialize_u32(_: u32) | serialize_u64(_: u64)
        | serialize_i128(_: i128) | serialize_u128(_: u128) | serialize_f32(_: f32)
        | serialize_f64(_: f64) | serialize_bool(_: bool) | serialize_char(_: char)
        | serialize_str(_: &str) | serialize_bytes(_: &[u8]) | serialize_none() | serialize_unit()
        | serialize_unit_struct(_: Name) | serialize_unit_variant(_: Name, _: u32, _: Name) => { Ok(()) }
    }

    methods! { self -> Self;
        serialize_seq(_: Option<usize>) | serialize_map(_: Option<usize>) | serialize_tuple(_: usize)
        | serialize_tuple_struct(_: Name, _: usize)
        | serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) => { Ok(self) }
        serialize_struct(name: Name, _: usize)
        | serialize_struct_variant(_: Name, _: u32, name: Name, _: usize) => { self.open(name) }
    }

    wrappers! { serialize_some() serialize_newtype_struct(Name) serialize_newtype_variant(Name, u32, Name) }
}

macro_rules! members {
    ($($compound:ident: $($method:ident($($field:ident)?))*;)*) => {$(
        impl ser::$compound for Search<'_> {
            type Ok = ();
            type Error = Error;

            $(
                fn $method<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Result<(), Error> {
                    $(self.note($field)?;)?
                    self.member(value)
                }

                $(fn skip_field(&mut self, $field: Name) -> Result<(), Error> {
                    self.note($field)
                })?
            )*

            fn end(self) -> Result<(), Error> {
                Ok(())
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
    SerializeStruct: serialize_field(field);
    SerializeStructVariant: serialize_field(field);
}

/// Whether a type has a field, at the end of a path of fields and variants.
pub(super) fn has_field(parser: &Parser, path: &[Name], field: &str) -> bool {
    let mut guide = Guide { path, field, found: false, steps: 0 };
    let input = Input { source: &mut guide, checks: &mut Checks::default() };
    _ = (parser.read)(input, &mut Values::empty(parser.item));
    guide.found
}

/// Leads a `Deserialize` down a path, and fails at its end.
struct Guide<'a> {
    path: &'a [Name],
    field: &'a str,
    found: bool,
    steps: usize,
}

impl<'de> Source<'de> for Guide<'_> {
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        /// A list may hold lists without end.
        const MAX_STEPS: usize = 200;
        self.steps += 1;
        to.hear(match (request, self.path) {
            _ if self.steps > MAX_STEPS => Answer::End,
            (Request::Struct(_, fields) | Request::StructVariant(fields), []) => {
                self.found = fields.contains(&self.field);
                Answer::End
            }
            (Request::Struct(..) | Request::StructVariant(_), _) => Answer::Map(self),
            (Request::Identifier, [name, rest @ ..]) => {
                self.path = rest;
                return to.hear(Answer::Scalar(&mut Scalar::Str((*name).into())));
            }
            (Request::Enum(..), _) => Answer::Enum(self),
            (Request::Option, _) => Answer::Some(self),
            (Request::Newtype(_), _) => Answer::Newtype(self),
            (Request::Seq | Request::Tuple(_), _) => Answer::Seq(self),
            (Request::Next | Request::Value, _) => Answer::Member(self),
            _ => Answer::End,
        })
    }
}
