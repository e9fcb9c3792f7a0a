//! The fields of a type that has no serde code, as its derive lists them.

use crate::key::{Bytes, Key, Packer, Schema, Value};

/// A copy of a struct's fields, or of those of an enum's present variant.
pub struct Outline {
    /// Of an enum.
    pub variant: Option<&'static str>,
    /// Unnamed ones go by their position. One that is no key value has only its name.
    pub fields: Vec<(&'static str, Option<KeyValue>)>,
}

/// A key value, with its schema.
pub struct KeyValue(pub(crate) Schema, pub(crate) Value);

impl KeyValue {
    /// By way of its encoding. `None` for a type that keys refuse.
    pub(crate) fn of<T: Key>(value: &T) -> Option<Self> {
        if T::FACTS.is_refused() {
            return None;
        }
        let mut encoded = Packer::<Bytes>::default();
        value.encode(&mut encoded);
        let schema = T::schema();
        let value = schema.decode(&mut encoded.key.iter())?;
        Some(Self(schema, value))
    }
}
