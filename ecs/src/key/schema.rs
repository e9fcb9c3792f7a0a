//! The shape of a value at run time.

use super::{Facts, Key};
use crate::entity::Entity;
use std::time::Duration;

/// The shape of a dynamic component or of a key part.
///
/// Every signed integer of up to 64 bits takes a [`Value::I64`](super::Value::I64) in its range,
/// every unsigned one a [`Value::U64`](super::Value::U64), and both floats a
/// [`Value::F64`](super::Value::F64). A struct of one field has that field's schema; other structs,
/// tuples and arrays are a `Tuple`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the scalars are named for their types")]
pub enum Schema {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    Duration,
    String,
    Entity,
    /// One value of each schema. With none, a tag.
    Tuple(Vec<Schema>),
    /// One of the variants, which order as they are listed.
    Enum(Vec<Variant>),
    /// Any number of values. It has no order.
    List(Box<Schema>),
    /// The items of a set. It cannot be in a key.
    Set(Box<Schema>),
    /// The pairs of a map. It cannot be in a key.
    Map(Box<Schema>, Box<Schema>),
    /// The same values, without an order.
    Unordered(Box<Schema>),
    /// An [`Aabb`](crate::space::Aabb), whose corners have this schema. Its value is a `Tuple` of
    /// `min` and `max`.
    Aabb(Box<Schema>),
    /// A Rust type that can change unseen. No [`Value`](super::Value) has this shape.
    Shared,
    /// A Rust type that is not data. No [`Value`](super::Value) has this shape.
    Opaque,
}

/// One variant of a [`Schema::Enum`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// What a [`Value::Variant`](super::Value::Variant) calls it.
    pub name: String,
    /// Its fields, in order.
    pub fields: Vec<Schema>,
}

impl Variant {
    /// A variant with these fields.
    pub fn new(name: impl Into<String>, fields: impl IntoIterator<Item = Schema>) -> Self {
        // A loop, as `collect` is five times the code for each number of fields.
        let mut variant = Self { name: name.into(), fields: Vec::new() };
        for field in fields {
            variant.fields.push(field);
        }
        variant
    }

    pub(super) fn facts(&self) -> Facts {
        Schema::facts_of_all(&self.fields)
    }
}

impl Schema {
    /// How deeply a dynamic component's schema may nest.
    pub const MAX_DEPTH: usize = 32;

    /// A list of `item`s.
    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    /// A set of `item`s.
    pub fn set(item: Self) -> Self {
        Self::Set(Box::new(item))
    }

    /// A box with two such corners.
    pub fn aabb(corner: Self) -> Self {
        Self::Aabb(Box::new(corner))
    }

    /// A map from `key`s to `value`s.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    /// The schema of a struct with these fields.
    pub fn of_fields(mut fields: Vec<Self>) -> Self {
        if fields.len() == 1 { fields.remove(0) } else { Self::Tuple(fields) }
    }

    pub(crate) fn fits_depth(&self, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        let all = |schemas: &[Self]| schemas.iter().all(|schema| schema.fits_depth(depth));
        match self {
            Self::Tuple(fields) => all(fields),
            Self::Enum(variants) => variants.iter().all(|variant| all(&variant.fields)),
            Self::List(item) | Self::Set(item) | Self::Unordered(item) | Self::Aabb(item) => {
                item.fits_depth(depth)
            }
            Self::Map(key, value) => key.fits_depth(depth) && value.fits_depth(depth),
            _ => true,
        }
    }

    pub(crate) fn facts(&self) -> Facts {
        match self {
            Self::Bool => bool::FACTS,
            Self::I8 => i8::FACTS,
            Self::I16 => i16::FACTS,
            Self::I32 => i32::FACTS,
            Self::U8 => u8::FACTS,
            Self::U16 => u16::FACTS,
            Self::U32 => u32::FACTS,
            Self::F32 => f32::FACTS,
            Self::F64 => f64::FACTS,
            Self::Char => char::FACTS,
            Self::I64 => i64::FACTS,
            Self::U64 => u64::FACTS,
            Self::Entity => Entity::FACTS,
            Self::I128 | Self::U128 => u128::FACTS,
            Self::Duration => Duration::FACTS,
            Self::String => Facts::STRING,
            Self::Tuple(fields) if fields.is_empty() => Facts::NOT_DATA,
            Self::Tuple(fields) => Self::facts_of_all(fields),
            Self::Enum(variants) => {
                Facts::of_variants(&variants.iter().map(Variant::facts).collect::<Vec<_>>())
            }
            Self::List(item) => item.facts().listed(),
            Self::Set(_) | Self::Map(..) => Facts::SET_OR_MAP,
            Self::Unordered(inner) => inner.facts().without_order(),
            Self::Aabb(corner) => corner.facts().boxed(),
            Self::Shared => Facts::SHARED,
            Self::Opaque => Facts::NOT_DATA,
        }
    }

    fn facts_of_all(fields: &[Self]) -> Facts {
        fields.iter().map(Self::facts).reduce(Facts::and).unwrap_or(Facts::fixed(0))
    }
}
