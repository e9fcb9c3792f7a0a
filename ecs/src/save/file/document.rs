//! What a file will hold, whatever its format.

use super::checks::Checks;
use super::column::Column;
use super::names::Heading;
use crate::binary::Encoded;
use crate::component::{ComponentIdx, ComponentInfo};
use crate::entity::{Entity, IdRun};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::ser::{Serialize, Serializer};
use std::borrow::Cow;
use std::cell::Cell;

pub(super) enum Node<'a> {
    Number(u32),
    Id(Entity),
    Name(String),
    Ids(Vec<IdRun>),
    List(Vec<Self>),
    Map(Vec<(Cow<'static, str>, Self)>),
    Stored(Stored),
    /// For a serializer of the user's choice, like `Checks`. The cell is told the type if that fails in it.
    Native(Column<'a>, &'a Cell<Option<ComponentIdx>>),
    Checks(Checks),
}

/// Values of one type that are known to load.
pub(super) enum Stored {
    Encoded(Encoded),
    /// As it stands in a file of `Json` or `Ron`.
    Text(Vec<u8>),
}

impl Node<'_> {
    /// Values of this type, with their heading.
    pub fn headed(self, info: &ComponentInfo) -> (Cow<'static, str>, Self) {
        let is_encoded = matches!(self, Self::Stored(Stored::Encoded(_)));
        (Heading::of(info, is_encoded).to_string().into(), self)
    }

    pub fn table(entities: Vec<IdRun>, values: Vec<(Cow<'static, str>, Self)>) -> Self {
        Self::map([("entities", Self::Ids(entities)), ("values", Self::Map(values))])
    }

    pub fn map(entries: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, node)| (key.into(), node)).collect())
    }

    /// The outermost map. The version is first, so that it is read before what it may have changed.
    pub fn file(entries: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::map([("version", Self::Number(super::VERSION))].into_iter().chain(entries))
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => to.serialize_u32(*number),
            Self::Id(entity) => entity.serialize(to),
            Self::Name(name) => to.serialize_str(name),
            Self::Ids(runs) => runs.serialize(to),
            Self::List(nodes) => nodes.serialize(to),
            Self::Map(entries) => to.collect_map(entries.iter().map(|(key, node)| (key, node))),
            Self::Stored(Stored::Encoded(Encoded { shapes, rows, data })) => {
                (shapes, Bytes(rows), Bytes(data)).serialize(to)
            }
            Self::Stored(Stored::Text(_)) => unreachable!("text is printed"),
            Self::Native(column, failed) => {
                let written = column.serialize(to);
                failed.set(written.is_err().then_some(column.component));
                written
            }
            Self::Checks(checks) => checks.serialize(to),
        }
    }
}

/// Not every text format has bytes, so there they are Base64.
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => to.serialize_str(&BASE64_STANDARD.encode(self.0)),
            false => to.serialize_bytes(self.0),
        }
    }
}
