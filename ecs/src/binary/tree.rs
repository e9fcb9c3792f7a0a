//! An encoded value as a tree, for the work that needs no type.

use super::cursor::malformed;
use super::{Decoder, Encoded, tag};
use crate::input::{Census, Error};
use std::borrow::Cow;
use std::fmt;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tree<'a> {
    pub tag: u8,
    /// The data of a number or a text, or the name of a field or a variant.
    pub bytes: &'a [u8],
    /// Those of a map are entries.
    pub members: Vec<Tree<'a>>,
}

impl Encoded {
    /// One for each row.
    pub fn trees(&self) -> impl Iterator<Item = Result<Tree<'_>, Error>> {
        let mut from = self.decoder();
        let mut next = move || from.next_row()?.then(|| from.tree()).transpose();
        std::iter::from_fn(move || next().transpose())
    }

    /// Whether the rows are equal, but for the order within each list and map. A set is written as
    /// a list, in another order each time, and no format changes an order.
    pub fn has_same_members(&self, other: &Self) -> bool {
        fn sorted(row: Result<Tree<'_>, Error>) -> Option<Tree<'_>> {
            let mut row = row.ok()?;
            row.sort_members();
            Some(row)
        }
        let mut others = other.trees().map(sorted);
        self == other
            || self.trees().map(sorted).all(|row| row.is_some() && Some(row) == others.next())
    }
}

impl<'a> Tree<'a> {
    pub fn parse(shape: &'a str, data: &'a [u8]) -> Result<Self, Error> {
        Decoder::of_row(shape, data).tree()
    }

    fn sort_members(&mut self) {
        self.members.iter_mut().for_each(Self::sort_members);
        if let tag::SEQ | tag::MAP = self.tag {
            self.members.sort();
        }
    }

    /// Of a field or a variant.
    pub fn name(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes)
    }

    pub fn as_float(&self) -> Option<f64> {
        match self.tag {
            tag::F32 => self.bytes.try_into().ok().map(|bytes| f32::from_le_bytes(bytes).into()),
            tag::F64 => self.bytes.try_into().ok().map(f64::from_le_bytes),
            _ => None,
        }
    }
}

/// On one line, much as Rust would write it.
impl fmt::Display for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, members) =
            (self.name(), Vec::from_iter(self.members.iter().map(Self::to_string)));
        let all = members.join(if self.tag == tag::ENTRY { ": " } else { ", " });
        match self.tag {
            tag::UNIT | tag::TUPLE => write!(f, "({all})"),
            tag::NONE => write!(f, "None"),
            tag::SOME => write!(f, "Some({all})"),
            tag::SEQ => write!(f, "[{all}]"),
            tag::MAP | tag::STRUCT => write!(f, "{{{all}}}"),
            tag::ENTRY => write!(f, "{all}"),
            tag::FIELD => write!(f, "{name}: {all}"),
            tag::UNIT_VARIANT => write!(f, "{name}"),
            tag::VARIANT if all.starts_with(['(', '{']) => write!(f, "{name}{all}"),
            tag::VARIANT => write!(f, "{name}({all})"),
            tag::STR => write!(f, "{name:?}"),
            tag::BYTES => write!(f, "{:?}", self.bytes),
            number => Decoder::of_row("", self.bytes)
                .scalar(number)
                .map_or(Ok(()), |number| number.fmt(f)),
        }
    }
}

/// Makes a census that of one value.
pub(crate) fn take_census(shape: &str, data: &[u8], census: &mut Census) -> Result<(), Error> {
    census.clear();
    Decoder::of_row(shape, data).count(census)
}

impl<'de> Decoder<'de> {
    /// Takes the next value.
    pub(super) fn tree(&mut self) -> Result<Tree<'de>, Error> {
        let (tag, data) = (self.tag()?, self.data);
        let bytes = match tag {
            tag::STR | tag::BYTES => self.bytes()?,
            tag::UNIT_VARIANT | tag::VARIANT => self.name()?.as_bytes(),
            tag::UNIT | tag::NONE | tag::SOME | tag::SEQ | tag::TUPLE | tag::MAP | tag::STRUCT => {
                &[]
            }
            tag::FIELD => return Err(malformed()),
            _ => self.scalar(tag).map(|_| &data[..data.len() - self.data.len()])?,
        };
        let members = match tag {
            tag::SOME | tag::VARIANT => vec![self.nested(Self::tree)?],
            tag::SEQ | tag::TUPLE | tag::MAP | tag::STRUCT => {
                self.members(|inside| inside.member_trees(tag))?
            }
            _ => Vec::new(),
        };
        Ok(Tree { tag, bytes, members })
    }

    /// Takes the next value into a census. It is one that was just written, so its depth is not checked.
    fn count(&mut self, census: &mut Census) -> Result<(), Error> {
        let (tag, before) = (self.tag()?, census.sum);
        match tag {
            tag::UNIT | tag::NONE => {}
            tag::SOME => self.count(census)?,
            tag::SEQ | tag::TUPLE | tag::MAP | tag::STRUCT => {
                while !self.eat(tag::END) {
                    let before = census.sum;
                    self.count(census)?;
                    if tag == tag::MAP {
                        self.count_content(census, before)?;
                    }
                }
            }
            _ => census.add(&self.scalar(tag)?),
        }
        if let tag::FIELD | tag::VARIANT = tag {
            self.count_content(census, before)
        } else {
            Ok(())
        }
    }

    fn count_content(&mut self, census: &mut Census, before_name: u64) -> Result<(), Error> {
        let field = census.open(before_name, "");
        self.count(census).map(|()| census.close(field, false))
    }

    fn member_trees(&mut self, of: u8) -> Result<Vec<Tree<'de>>, Error> {
        let mut members = Vec::new();
        while self.peek() != Some(tag::END) {
            members.push(if of == tag::MAP {
                Tree { tag: tag::ENTRY, bytes: &[], members: vec![self.tree()?, self.tree()?] }
            } else if self.eat(tag::FIELD) {
                Tree {
                    tag: tag::FIELD,
                    bytes: self.name()?.as_bytes(),
                    members: vec![self.tree()?],
                }
            } else {
                self.tree()?
            });
        }
        Ok(members)
    }
}
