//! Gives shapes and data to a type's `Deserialize`, under serde's rules for named fields.

use super::cursor::malformed;
use super::{Decoder, tag};
use crate::input::{Answer, Error, Listener, Request, Scalar, Source, with_numbers};

impl<'de> Source<'de> for Decoder<'de> {
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        match (request, self.peek()) {
            (Request::Next, Some(tag::END)) => to.hear(Answer::End),
            (Request::Next | Request::Value, _) => to.hear(Answer::Member(self)),
            (Request::Newtype(_), _) => to.hear(Answer::Newtype(self)),
            (Request::Ignored, _) => self.skip(to),
            // A field that has become optional has no such tag.
            (Request::Option, Some(found)) if found != tag::NONE && found != tag::SOME => {
                self.nested(|inside| to.hear(Answer::Some(inside)))
            }
            (Request::Enum(..), Some(tag::UNIT_VARIANT | tag::VARIANT | tag::STR))
            | (_, Some(tag::VARIANT)) => self.variant(request, to),
            // serde would match the members with the fields by position.
            (Request::Struct(..) | Request::StructVariant(_), Some(tag::SEQ | tag::TUPLE)) => {
                Err(Error::new("a list or a tuple has become a struct"))
            }
            _ => self.value(to),
        }
    }
}

impl<'de> Decoder<'de> {
    fn skip(&mut self, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        self.tree()?;
        to.hear(Answer::Unit)
    }

    /// Gives the next value as what it is.
    fn value(&mut self, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        match self.tag()? {
            tag::UNIT => to.hear(Answer::Unit),
            tag::NONE => to.hear(Answer::None),
            tag::SOME => self.nested(|inside| to.hear(Answer::Some(inside))),
            tag::SEQ | tag::TUPLE => self.members(|inside| to.hear(Answer::Seq(inside))),
            tag::MAP | tag::STRUCT => self.members(|inside| to.hear(Answer::Map(inside))),
            other => to.hear(Answer::Scalar(&mut self.scalar(other)?)),
        }
    }

    fn variant(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        let tag = self.tag()?;
        let name = Some(self.scalar(tag)?);
        self.nested(|inside| {
            let variant = &mut Variant { name, content: (tag == tag::VARIANT).then_some(inside) };
            // serde's buffer takes a variant only as JSON spells it: a name, or a map of one.
            let is_asked_for = matches!(request, Request::Enum(..));
            to.hear(if is_asked_for { Answer::Enum(variant) } else { Answer::Map(variant) })
        })
    }

    /// What follows a tag that has no members, or the name of a field or a variant.
    pub(super) fn scalar(&mut self, tag: u8) -> Result<Scalar<'de>, Error> {
        macro_rules! read {
            ($($number:ident $type:ident $request:ident $visit:ident)*) => {
                match tag {
                    $(tag::$number => Scalar::$number($type::from_le_bytes(self.array()?)),)*
                    tag::BOOL => Scalar::Bool(self.array()? != [0]),
                    tag::CHAR => {
                        let code = u32::from_le_bytes(self.array()?);
                        Scalar::Char(char::from_u32(code).ok_or_else(malformed)?)
                    }
                    tag::STR => {
                        Scalar::Str(str::from_utf8(self.bytes()?).map_err(|_| malformed())?.into())
                    }
                    tag::BYTES => Scalar::Bytes(self.bytes()?.into()),
                    tag::FIELD | tag::UNIT_VARIANT | tag::VARIANT => Scalar::Str(self.name()?.into()),
                    _ => return Err(malformed()),
                }
            };
        }
        Ok(with_numbers!(read))
    }
}

struct Variant<'a, 'de> {
    /// Until it is asked for.
    name: Option<Scalar<'de>>,
    content: Option<&'a mut Decoder<'de>>,
}

impl<'de> Source<'de> for Variant<'_, 'de> {
    fn answer(&mut self, request: &Request, to: &mut dyn Listener<'de>) -> Result<(), Error> {
        match (request, self.name.take(), &mut self.content) {
            (Request::Next, Some(mut name), _) => to.hear(Answer::Member(&mut name)),
            (Request::Next, None, _) => to.hear(Answer::End),
            (_, _, Some(content)) => content.answer(request, to),
            (Request::UnitVariant, _, None) => to.hear(Answer::Unit),
            (_, _, None) => Err(Error::new("a variant that had no fields now has some")),
        }
    }
}
