//! Values that `each(..)` takes apart.

use super::{Facts, Key, Schema, Sink, Value};
use std::collections::{BTreeSet, HashSet};

/// A list, array, `Option` or set of key values, or a struct that wraps one.
pub trait Elements {
    /// Of one element.
    const FACTS: Facts;

    /// Of one element.
    fn schema() -> Schema;

    /// Encodes each element, and ends it.
    fn encode_each(&self, sink: &mut impl Sink);
}

/// [`Elements`] of the type `E`. That is a parameter because a public struct can wrap private types.
pub trait ElementsOf<E> {}

#[inline]
pub(crate) fn encode_element(element: &impl Key, sink: &mut impl Sink) {
    element.encode(sink);
    sink.end_element();
}

macro_rules! elements {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<T: Key, $($generics)*> Elements for $type {
            const FACTS: Facts = T::FACTS;

            fn schema() -> Schema {
                T::schema()
            }

            fn encode_each(&self, sink: &mut impl Sink) {
                self.iter().for_each(|element| encode_element(element, sink));
            }
        }

        impl<T, $($generics)*> ElementsOf<T> for $type {}
    )*};
}
elements!([] Vec<T>, [] Box<[T]>, [const N: usize] [T; N], [] Option<T>, [] BTreeSet<T>, [H] HashSet<T, H>);

impl Schema {
    /// That of its elements, if it is a list or a set, or has the shape of an array or an `Option`.
    pub(crate) fn element(&self) -> Option<&Self> {
        match self {
            Self::List(item) | Self::Set(item) => Some(item),
            Self::Unordered(inner) => inner.element(),
            Self::Tuple(fields) => {
                fields.first().filter(|first| fields.iter().all(|field| field == *first))
            }
            Self::Enum(variants) => match &variants[..] {
                [none, some] if none.fields.is_empty() && some.fields.len() == 1 => {
                    some.fields.first()
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Value {
    /// The values directly inside it.
    pub(crate) fn elements(&self) -> &[Self] {
        match self {
            Self::List(all) | Self::Set(all) | Self::Tuple(all) | Self::Variant(_, all) => all,
            _ => &[],
        }
    }
}
