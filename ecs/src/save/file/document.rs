//! What a file will hold, whatever its format.

use crate::binary::Encoded;
use crate::entity::{Entity, IdRun};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::ser::{Serialize, Serializer};
use std::borrow::Cow;

/// A `V` is one type's values, as some format stores them.
pub(super) enum Node<V> {
    Number(u32),
    Id(Entity),
    Name(String),
    Ids(Vec<IdRun>),
    List(Vec<Self>),
    Map(Vec<(Cow<'static, str>, Self)>),
    Values(V),
}

impl<V> Node<V> {
    pub fn map(entries: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, node)| (key.into(), node)).collect())
    }

    /// The outermost map. The version is first, so that it is read before what it may have changed.
    pub fn file(entries: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::map([("version", Self::Number(super::VERSION))].into_iter().chain(entries))
    }
}

impl<V: Serialize> Serialize for Node<V> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => to.serialize_u32(*number),
            Self::Id(entity) => entity.serialize(to),
            Self::Name(name) => to.serialize_str(name),
            Self::Ids(runs) => runs.serialize(to),
            Self::List(nodes) => nodes.serialize(to),
            Self::Map(entries) => to.collect_map(entries.iter().map(|(key, node)| (key, node))),
            Self::Values(values) => values.serialize(to),
        }
    }
}

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (&self.shapes, Bytes(&self.rows), Bytes(&self.data)).serialize(to)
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
