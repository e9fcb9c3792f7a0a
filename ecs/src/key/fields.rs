//! The list of a derived key value's fields, from which its facts and its schema follow. The less a
//! derive writes, the sooner `cargo check` is done.

use super::{Facts, Schema};

/// What is known of a field's type.
#[derive(Clone, Copy)]
pub struct FieldKind(pub Facts, pub fn() -> Schema);

/// The fields that are not skipped, by name.
pub type Fields = &'static [Field];

type Field = (&'static str, FieldKind);

impl FieldKind {
    /// Of a type that is no key value.
    pub const OPAQUE: Self = Self(Facts::NOT_DATA, || Schema::Opaque);

    /// Tells an `Arc` from the other types that are no key values.
    pub const fn shared_if(self, is_arc: bool) -> Self {
        if is_arc && self.0.not_data { Self(Facts::SHARED, self.1) } else { self }
    }
}

/// Of a value that holds them all.
pub const fn facts_of(fields: &[Field]) -> Facts {
    match *fields {
        [] => Facts::of_fields(&[]),
        [(name, FieldKind(facts, _))] => {
            let field = if facts.is_refused() { Some(name) } else { None };
            Facts::of_fields(&[Facts { field, ..facts }])
        }
        _ => {
            let (first, second) = fields.split_at(fields.len() / 2);
            facts_of(first).and(facts_of(second))
        }
    }
}

/// The same for a struct, which is only a tag if it has no field.
pub const fn struct_facts(fields: &[Field]) -> Facts {
    if fields.is_empty() { Facts::NOT_DATA } else { facts_of(fields) }
}

/// One for each.
pub fn schemas_of(fields: &[Field]) -> Vec<Schema> {
    fields.iter().map(|(_, FieldKind(_, schema))| schema()).collect()
}
