//! A [`Reflected`] as the input of a type's `Deserialize`.

use super::Reflected;
use crate::component::Codec;
use crate::entity::Entity;
use crate::input::{Answer, Error, Listener, Request, Scalar, Source};
use crate::key::{Schema, Value};
use crate::support::Values;

/// The one value that the type makes of it, or the type's complaint. Each variant that is read learns
/// its `choices`.
pub(super) fn build(codec: &Codec, value: &mut Reflected) -> Result<Values, String> {
    codec.read_one(&mut Reading::new(value)).map_err(|error| error.to_string())
}

type To<'a> = &'a mut dyn Listener<'static>;

enum Reading<'a> {
    Given(&'a mut Reflected),
    /// With how many more levels may follow: the first variant of an enum may hold that enum.
    Blank(usize),
    Scalar(Scalar<'static>),
}

impl<'a> Reading<'a> {
    fn new(value: &'a mut Reflected) -> Self {
        match value {
            Reflected::Blank => Self::Blank(Schema::MAX_DEPTH),
            given => Self::Given(given),
        }
    }

    fn text(text: impl ToString) -> Self {
        Self::Scalar(Scalar::Str(text.to_string().into()))
    }
}

impl Source<'static> for Reading<'_> {
    fn answer(&mut self, request: &Request, to: To<'_>) -> Result<(), Error> {
        match (request, self) {
            (Request::Ignored, _) => to.hear(Answer::Unit),
            (Request::Newtype(_), inside) => to.hear(Answer::Newtype(inside)),
            (_, Self::Given(value)) => given(value, request, to),
            (_, Self::Blank(levels)) => blank(*levels, request, to),
            (_, Self::Scalar(scalar)) => scalar.answer(request, to),
        }
    }
}

/// A list's items, a map's keys and values in turn, or a variant's name and fields.
struct Members<'a>(std::vec::IntoIter<Reading<'a>>);

impl<'a> Members<'a> {
    fn of(members: impl IntoIterator<Item = Reading<'a>>) -> Self {
        Self(Vec::from_iter(members).into_iter())
    }

    /// Gives them as a list or as a map, which the type must read to its end.
    fn give(mut self, is_map: bool, to: To<'_>) -> Result<(), Error> {
        to.hear(if is_map { Answer::Map(&mut self) } else { Answer::Seq(&mut self) })?;
        self.0.next().map_or(Ok(()), |_| Err(Error::new("a value has more members than its type")))
    }
}

impl Source<'static> for Members<'_> {
    fn answer(&mut self, request: &Request, to: To<'_>) -> Result<(), Error> {
        match (request, self.0.next()) {
            (_, None) => to.hear(Answer::End),
            (Request::Next | Request::Value, Some(mut next)) => to.hear(Answer::Member(&mut next)),
            (_, Some(mut fields)) => fields.answer(request, to),
        }
    }
}

/// How many fields a request is for, if it is for some.
fn arity(request: &Request) -> Option<usize> {
    match *request {
        Request::Tuple(len) | Request::TupleStruct(_, len) | Request::TupleVariant(len) => {
            Some(len)
        }
        Request::Struct(_, names) | Request::StructVariant(names) => Some(names.len()),
        _ => None,
    }
}

fn given(value: &mut Reflected, request: &Request, to: To<'_>) -> Result<(), Error> {
    match value {
        Reflected::Scalar(value) => scalar(value, to),
        Reflected::Tuple(none) if none.is_empty() && arity(request) != Some(0) => {
            to.hear(Answer::Unit)
        }
        Reflected::Tuple(items) | Reflected::List(items) => {
            Members::of(items.iter_mut().map(Reading::new)).give(false, to)
        }
        Reflected::Struct(fields) => {
            let fields =
                fields.iter_mut().map(|(name, value)| [Reading::text(name), Reading::new(value)]);
            Members::of(fields.flatten()).give(true, to)
        }
        Reflected::Map(pairs) => {
            let pairs = pairs.iter_mut().flat_map(|(key, value)| [key, value]);
            Members::of(pairs.map(Reading::new)).give(true, to)
        }
        Reflected::Optional(None) => to.hear(Answer::None),
        Reflected::Optional(Some(inner)) => to.hear(Answer::Some(&mut Reading::new(inner))),
        Reflected::Variant { name, fields, choices } => {
            let is_unit = **fields == Reflected::Tuple(Vec::new());
            let mut variant = Members::of([Reading::text(&name), Reading::new(fields)]);
            match request {
                Request::Enum(_, names) => {
                    *choices = names.iter().map(ToString::to_string).collect();
                    to.hear(Answer::Enum(&mut variant))
                }
                _ if is_unit => Reading::text(name).answer(request, to),
                _ => variant.give(true, to),
            }
        }
        Reflected::Opaque | Reflected::Blank => {
            Err(Error::new("an opaque value cannot be written"))
        }
    }
}

fn blank(levels: usize, request: &Request, to: To<'_>) -> Result<(), Error> {
    let endless = || Error::new("its blank value would have no end: give one in full");
    let inside = || levels.checked_sub(1).map(Reading::Blank).ok_or_else(endless);
    if let Some(count) = arity(request) {
        let fields = (0..count).map(|_| inside()).collect::<Result<Vec<_>, _>>()?;
        return to.hear(Answer::Seq(&mut Members::of(fields)));
    }
    let mut value = match request {
        Request::Enum(_, names) => {
            let name = Reading::text(names.first().unwrap_or(&""));
            return to.hear(Answer::Enum(&mut Members::of([name, inside()?])));
        }
        Request::Seq | Request::Map => {
            return Members::of([]).give(matches!(request, Request::Map), to);
        }
        Request::Option => return to.hear(Answer::None),
        Request::Unit | Request::UnitStruct(_) | Request::UnitVariant => {
            return to.hear(Answer::Unit);
        }
        // Of the types that do not say what they want, a handle is the common one.
        Request::Any => Scalar::Str(Entity::RESOURCES.to_string().into()),
        Request::Bool => Scalar::Bool(false),
        Request::Char => Scalar::Char(' '),
        Request::Str | Request::String | Request::Identifier => Scalar::Str("".into()),
        Request::Bytes | Request::ByteBuf => Scalar::Bytes(Vec::new().into()),
        _ => Scalar::U8(0),
    };
    to.hear(Answer::Scalar(&mut value))
}

fn scalar(value: &Value, to: To<'_>) -> Result<(), Error> {
    to.hear(Answer::Scalar(&mut match *value {
        Value::Bool(value) => Scalar::Bool(value),
        Value::I64(value) => Scalar::I64(value),
        Value::U64(value) => Scalar::U64(value),
        Value::I128(value) => Scalar::I128(value),
        Value::U128(value) => Scalar::U128(value),
        Value::F64(value) => Scalar::F64(value),
        Value::Char(value) => Scalar::Char(value),
        Value::String(ref text) => Scalar::Str(text.clone().into()),
        Value::Entity(handle) => Scalar::Str(handle.to_string().into()),
        Value::Duration(time) => {
            let parts = [time.as_secs(), time.subsec_nanos().into()].map(Scalar::U64);
            return Members::of(parts.map(Reading::Scalar)).give(false, to);
        }
        _ => return Err(Error::new("a `Reflected::Scalar` holds a `Value` that is no scalar")),
    }))
}
