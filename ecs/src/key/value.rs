//! Values whose type is known only at run time.

use super::Schema;
use crate::entity::{Entity, Map, MapEntities};
use std::fmt;
use std::time::Duration;

/// A value whose type is known only at run time. A [`Schema`] says which are valid.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are named for their types")]
pub enum Value {
    // Saved worlds hold these names and positions: add new variants at the end.
    Bool(bool),
    I64(i64),
    U64(u64),
    I128(i128),
    U128(u128),
    F64(f64),
    Char(char),
    Duration(Duration),
    String(String),
    Entity(Entity),
    Tuple(#[cfg_attr(feature = "serde", serde(deserialize_with = "nested"))] Vec<Value>),
    /// A variant of an enum, by name, with its fields.
    Variant(String, #[cfg_attr(feature = "serde", serde(deserialize_with = "nested"))] Vec<Value>),
    List(#[cfg_attr(feature = "serde", serde(deserialize_with = "nested"))] Vec<Value>),
    Set(#[cfg_attr(feature = "serde", serde(deserialize_with = "nested"))] Vec<Value>),
    Map(#[cfg_attr(feature = "serde", serde(deserialize_with = "nested"))] Vec<(Value, Value)>),
}

/// Reads the values inside a value. Not every format limits nesting, and a file must not be able to
/// overflow the stack.
#[cfg(feature = "serde")]
fn nested<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    thread_local!(static DEPTH: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    struct Level(usize);
    impl Drop for Level {
        fn drop(&mut self) {
            DEPTH.set(self.0);
        }
    }
    let level = Level(DEPTH.replace(DEPTH.get() + 1));
    if level.0 >= Schema::MAX_DEPTH {
        return Err(serde::de::Error::custom(
            "a dynamic value is nested more deeply than any schema",
        ));
    }
    T::deserialize(from)
}

impl Value {
    /// Refuses a map, at any depth, that repeats a key.
    pub(crate) fn check_keys(&self) -> Result<(), String> {
        let Self::Map(pairs) = self else {
            return self.elements().iter().try_for_each(Self::check_keys);
        };
        let mut keys = foldhash::HashSet::default();
        pairs.iter().try_for_each(|(key, item)| match keys.replace(key.to_string()) {
            Some(key) => Err(format!("a map has the key {key} twice: remove one")),
            None => key.check_keys().and_then(|()| item.check_keys()),
        })
    }
}

impl MapEntities for Value {
    fn map_entities(&mut self, map: Map<'_>) {
        match self {
            Self::Entity(entity) => entity.map_entities(map),
            Self::Tuple(values)
            | Self::Variant(_, values)
            | Self::List(values)
            | Self::Set(values) => values.map_entities(map),
            Self::Map(pairs) => pairs.map_entities(map),
            _ => {}
        }
    }
}

/// As Rust would write it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |f: &mut fmt::Formatter<'_>, values: &[Self], [open, close]: [&str; 2]| {
            f.write_str(open)?;
            for (at, value) in values.iter().enumerate() {
                write!(f, "{}{value}", if at > 0 { ", " } else { "" })?;
            }
            f.write_str(close)
        };
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::I64(value) => write!(f, "{value}"),
            Self::U64(value) => write!(f, "{value}"),
            Self::I128(value) => write!(f, "{value}"),
            Self::U128(value) => write!(f, "{value}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Char(value) => write!(f, "{value:?}"),
            Self::Duration(value) => write!(f, "{value:?}"),
            Self::String(value) => write!(f, "{value:?}"),
            Self::Entity(value) => write!(f, "{value}"),
            Self::Tuple(values) => joined(f, values, ["(", ")"]),
            Self::Variant(name, values) if values.is_empty() => f.write_str(name),
            Self::Variant(name, values) => {
                f.write_str(name).and_then(|()| joined(f, values, ["(", ")"]))
            }
            Self::List(values) => joined(f, values, ["[", "]"]),
            Self::Set(values) => joined(f, values, ["{", "}"]),
            Self::Map(pairs) => {
                f.write_str("{")?;
                for (at, (key, value)) in pairs.iter().enumerate() {
                    write!(f, "{}{key}: {value}", if at > 0 { ", " } else { "" })?;
                }
                f.write_str("}")
            }
        }
    }
}

impl Value {
    /// `*self = new`. A number that replaces its like needs no call to drop that
    /// ("a dynamic query that writes").
    #[inline]
    pub(crate) fn assign(&mut self, new: Self) {
        match (self, &new) {
            (Self::F64(old), &Self::F64(new)) => *old = new,
            (Self::I64(old), &Self::I64(new)) => *old = new,
            (Self::U64(old), &Self::U64(new)) => *old = new,
            (old, _) => {
                std::hint::cold_path();
                return *old = new;
            }
        }
        std::mem::forget(new);
    }

    /// The variant and, for a scalar, its content. It never descends, so any depth is fine.
    pub(crate) fn outline(&self) -> String {
        match self {
            Self::Tuple(values) => format!("a Tuple of {}", values.len()),
            Self::Variant(name, values) => format!("the Variant `{name}` of {}", values.len()),
            Self::List(_) => "a List".into(),
            Self::Set(_) => "a Set".into(),
            Self::Map(_) => "a Map".into(),
            scalar => format!("{scalar:?}"),
        }
    }
}

macro_rules! from {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}
from! {
    Bool: bool;
    I64: i8, i16, i32, i64;
    U64: u8, u16, u32, u64;
    I128: i128;
    U128: u128;
    F64: f32, f64;
    Char: char;
    Duration: Duration;
    String: String, &str;
    Entity: Entity;
}

/// A [`Value`], or a part of one, does not fit its [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ValueError(Box<str>);

impl ValueError {
    #[cold]
    pub(super) fn new(expected: &Schema, found: &Value) -> Self {
        Self(
            format!("expected a value of the schema {expected:?}, found {}", found.outline())
                .into(),
        )
    }
}
