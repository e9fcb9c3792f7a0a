//! Encoding one value of a column, without its type.

#![allow(unsafe_code, reason = "reads values through column pointers")]

use crate::entity::Entity;
use crate::key::{Elements, Facts, Key, Schema, Sink, encode_element};

/// Reads a Rust component, or each of its elements. Every component has one, so it is a single
/// small function.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    pub(crate) facts: Facts,
    pub(crate) schema: fn() -> Schema,
    /// # Safety
    /// The pointer is a column of the component, and that row of it may be read.
    pub(super) encode: unsafe fn(*const u8, usize, &mut dyn Sink),
}

/// How to read the targets of a relation.
pub(crate) trait Targets {
    type Relation: 'static;

    fn of(source: &Self::Relation) -> &[Entity];
}

/// An encoder for a column of `$component`, whose body has `$value` and `$sink`.
macro_rules! encoder {
    ([$($generics:ident),*] $component:ty where [$($bounds:tt)*], $facts:expr, $schema:expr, |$value:ident, $sink:ident| $body:expr) => {{
        unsafe fn encode<$($generics),*>(column: *const u8, row: usize, mut $sink: &mut dyn Sink)
        where
            $($bounds)*
        {
            // SAFETY: see `Encoder::encode`.
            let ($value, $sink) = (unsafe { &*column.cast::<$component>().add(row) }, &mut $sink);
            $body
        }
        let encode = if $facts.is_refused() { |_, _, _: &mut dyn Sink| () } else { encode::<$($generics),*> };
        Self { facts: $facts, schema: $schema, encode }
    }};
}

impl Encoder {
    /// For the part `T`.
    pub(crate) const fn of<T: Key>() -> Self {
        encoder!([T] T where [T: Key], T::FACTS, T::schema, |value, sink| value.encode(sink))
    }

    /// For the part `each(T)`.
    pub(crate) const fn elements<T: Elements>() -> Self {
        encoder!([T] T where [T: Elements], T::FACTS, T::schema, |value, sink| value.encode_each(sink))
    }

    /// For each target of a relation.
    pub(crate) const fn targets<T: Targets>() -> Self {
        encoder!([T] T::Relation where [T: Targets], Entity::FACTS, Entity::schema, |value, sink| {
            T::of(value).iter().for_each(|target| encode_element(target, sink));
        })
    }

    /// For the part `each(T as V)`.
    pub(crate) const fn items<T, V: Key>() -> Self
    where
        for<'a> &'a T: IntoIterator<Item = V>,
    {
        encoder!(
            [T, V] T where [V: Key, for<'a> &'a T: IntoIterator<Item = V>],
            V::FACTS,
            V::schema,
            |value, sink| value.into_iter().for_each(|item| encode_element(&item, sink))
        )
    }
}
