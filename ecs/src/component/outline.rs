//! The fields of a type that has no serde code, as its derive lists them.

use crate::key::{Bytes, FieldKind, Fields, Key, Packer, Schema, Sink, Value};

/// A copy of a struct's fields, or of those of an enum's present variant.
pub struct Outline {
    /// Of an enum.
    pub variant: Option<&'static str>,
    /// Unnamed ones go by their position. One that is no key value has only its name.
    pub fields: Vec<(&'static str, Option<KeyValue>)>,
}

/// A key value, with its schema.
pub struct KeyValue(pub(crate) Schema, pub(crate) Value);

/// A [`Key`] without its type, so that a derive adds little code to each component.
pub trait KeyField {
    /// By way of its encoding. `None` for a type that keys refuse.
    fn copy(&self) -> Option<KeyValue>;
}

impl<T: Key> KeyField for T {
    fn copy(&self) -> Option<KeyValue> {
        if T::FACTS.is_refused() {
            return None;
        }
        KeyValue::decoded(T::schema(), &|mut sink| self.encode(&mut sink))
    }
}

impl KeyValue {
    fn decoded(schema: Schema, encode: &dyn Fn(&mut dyn Sink)) -> Option<Self> {
        let mut encoded = Packer::<Bytes>::default();
        encode(&mut encoded);
        let value = schema.decode(&mut encoded.key.iter())?;
        Some(Self(schema, value))
    }
}

impl Outline {
    /// From the encoding of a struct, in which the fields that keys refuse have no part.
    pub(crate) fn of_key(fields: Fields, encode: &dyn Fn(&mut dyn Sink)) -> Self {
        let mut encoded = Packer::<Bytes>::default();
        encode(&mut encoded);
        let mut bytes = encoded.key.iter();
        let mut decode =
            |schema: Schema| schema.decode(&mut bytes).map(|value| KeyValue(schema, value));
        let fields = fields.iter().map(|&(name, FieldKind(facts, schema))| {
            (name, (!facts.is_refused()).then(schema).and_then(&mut decode))
        });
        Self { variant: None, fields: fields.collect() }
    }
}
