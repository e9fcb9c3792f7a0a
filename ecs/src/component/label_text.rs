//! The text of a `#[component(label)]`: the type's `Display`, or else that of its only field.
#![allow(missing_docs, reason = "only the derive names these")]

use super::Describe;
use crate::support::Values;
use std::fmt::Display;

/// A value and its only field. The inherent `text` is chosen wherever its bound holds.
pub struct LabelSource<'a, T, Field: ?Sized>(&'a T, &'a Field);

/// Stands for the field of a type that does not have exactly one.
pub struct NoField;

impl<'a, T: 'static, Field: ?Sized> LabelSource<'a, T, Field> {
    pub fn new(values: &'a Values, field: fn(&T) -> &Field) -> Self {
        let value = &values.as_slice::<T>()[0];
        Self(value, field(value))
    }
}

impl<T: Display, Field: ?Sized> LabelSource<'_, T, Field> {
    pub fn text(self) -> String {
        self.0.to_string()
    }
}

#[diagnostic::on_unimplemented(
    message = "a `label` is shown as text, and this component has none",
    label = "needs `Display`",
    note = "implement `Display` for the component, or make it a struct with one `String` field"
)]
pub trait LabelText: Display {}
#[diagnostic::do_not_recommend]
impl<T: Display + ?Sized> LabelText for T {}

pub trait LabelsByField<Field: ?Sized> {
    fn text(self) -> String
    where
        Field: LabelText;
}

impl<T, Field: ?Sized> LabelsByField<Field> for LabelSource<'_, T, Field> {
    fn text(self) -> String
    where
        Field: LabelText,
    {
        self.1.to_string()
    }
}

impl<T> Describe<T> {
    /// Messages show it beside its entity's id.
    pub const fn labelled(mut self, text: fn(&Values) -> String) -> Self {
        self.0.label_text = Some(text);
        self
    }
}
