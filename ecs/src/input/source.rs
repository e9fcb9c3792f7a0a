//! serde's data model as requests and answers, so that it fits one method of a trait object.

use serde::de::{self, Expected, Unexpected, Visitor};
use std::borrow::Cow;
use std::fmt;
use std::mem::take;

pub(crate) type Name = &'static str;
pub(crate) type Names = &'static [Name];

/// A value, or the inside of a list, a map or an enum.
pub(crate) trait Source<'de> {
    /// Calls the listener once, unless it fails.
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error>;

    /// RON shapes its answers by the type of the visitor, which a request does not carry.
    #[cfg(feature = "ron")]
    fn as_ron(&mut self) -> Option<&mut ron::Deserializer<'de>> {
        None
    }
}

pub(crate) enum Answer<'a, 'de> {
    Scalar(&'a mut Scalar<'de>),
    Unit,
    None,
    Some(&'a mut dyn Source<'de>),
    Newtype(&'a mut dyn Source<'de>),
    Seq(&'a mut dyn Source<'de>),
    Map(&'a mut dyn Source<'de>),
    Enum(&'a mut dyn Source<'de>),
    /// To [`Request::Next`] and [`Request::Value`].
    Member(&'a mut dyn Source<'de>),
    /// To [`Request::Next`].
    End,
}

pub(crate) trait Listener<'de> {
    fn hear(&mut self, answer: Answer<'_, 'de>) -> Result<(), Error>;

    /// What a format's error says was expected.
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

macro_rules! data_model {
    ($($number:ident $type:ident $request:ident $visit:ident)*) => {
        /// Most stand for the method of `Deserializer` or `VariantAccess` with that name.
        #[derive(Clone, Copy)]
        pub(crate) enum Request {
            $($number,)*
            Any, Ignored, Identifier, Bool, Char, Str, String, Bytes, ByteBuf, Option, Unit, Seq, Map,
            UnitStruct(Name), Newtype(Name), Tuple(usize), TupleStruct(Name, usize),
            Struct(Name, Names), Enum(Name, Names),
            UnitVariant, TupleVariant(usize), StructVariant(Names),
            /// A list's next element, a map's next key, or a variant's name.
            Next,
            /// The value of that key, or the only field of that variant.
            Value,
        }

        #[repr(u8)]
        pub(crate) enum Scalar<'de> {
            $($number($type),)*
            Bool(bool),
            Char(char),
            Str(Cow<'de, str>),
            Bytes(Cow<'de, [u8]>),
        }

        impl<'de> Scalar<'de> {
            pub(super) fn as_number(&self) -> Option<f64> {
                match *self {
                    $(Self::$number(number) => Some(number as f64),)*
                    _ => None,
                }
            }

            #[inline]
            pub(super) fn visit<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Error> {
                match *self {
                    $(Self::$number(number) => visitor.$visit(number),)*
                    Self::Bool(value) => visitor.visit_bool(value),
                    Self::Char(value) => visitor.visit_char(value),
                    Self::Str(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
                    Self::Str(Cow::Owned(ref mut text)) => visitor.visit_string(take(text)),
                    Self::Bytes(Cow::Borrowed(bytes)) => visitor.visit_borrowed_bytes(bytes),
                    Self::Bytes(Cow::Owned(ref mut bytes)) => visitor.visit_byte_buf(take(bytes)),
                }
            }
        }

        impl fmt::Display for Scalar<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$number(number) => write!(f, "{number:?}"),)*
                    Self::Bool(value) => write!(f, "{value}"),
                    Self::Char(value) => write!(f, "{value:?}"),
                    Self::Str(text) => write!(f, "{text:?}"),
                    Self::Bytes(bytes) => write!(f, "{bytes:?}"),
                }
            }
        }
    };
}
with_numbers!(data_model);

impl<'de> Source<'de> for Scalar<'de> {
    fn answer(&mut self, _: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        to.hear(Answer::Scalar(self))
    }
}

impl Answer<'_, '_> {
    #[cold]
    pub(super) fn mismatch(&self, expected: &dyn Expected) -> Error {
        let found = match self {
            Self::Scalar(scalar) => &format!("`{scalar}`"),
            Self::Unit => "a unit",
            Self::None | Self::Some(_) => "an `Option`",
            Self::Newtype(_) => "a newtype",
            Self::Seq(_) => "a list",
            Self::Map(_) => "a map or a struct",
            Self::Enum(_) => "an enum",
            Self::Member(_) | Self::End => "nothing",
        };
        de::Error::invalid_type(Unexpected::Other(found), expected)
    }
}

/// It is one pointer wide, so that results fit in registers.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
#[allow(clippy::box_collection)]
pub(crate) struct Error(Box<String>);

impl Error {
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(message.to_string()))
    }

    #[cold]
    pub(super) fn too_large(float: &str) -> Self {
        Self::new(format_args!("a number is too large for an {float}"))
    }

    /// Only hand-written serde code can cause it.
    #[cold]
    pub fn out_of_turn() -> Self {
        Self::new("its `Deserialize` makes its calls in the wrong order")
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}
