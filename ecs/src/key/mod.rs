//! The one key encoding.
//!
//! A key is a byte string that orders as its value does, and that is never the start of another
//! value's string. Equality, hashing, order, prefixes and radix sort all follow from that.

mod bytes;
mod elements;
mod encoding;
mod facts;
mod fields;
mod impls;
mod numbers;
mod packed;
mod schema;
mod value;

pub(crate) use bytes::Bytes;
pub(crate) use elements::encode_element;
pub use elements::{Elements, ElementsOf};
pub(crate) use encoding::Integer;
pub use facts::Facts;
pub use fields::{FieldKind, Fields, facts_of, schemas_of, struct_facts};
pub use numbers::Coordinates;
pub(crate) use numbers::{Arrangement, Number, Numbers};
pub(crate) use packed::{Packed, Packer, Rest, Tag};
pub use schema::{Schema, Variant};
pub use value::{Value, ValueError};

use crate::entity::Entity;

/// A value that can be part of an index's key. Derive it with [`Key`](derive@crate::Key), or with
/// [`Component`](derive@crate::Component) for a component.
///
/// `Hash`, `Eq` and `Ord` are never consulted.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not data that a key can hold",
    note = "derive `Key` for it, or `Component` if it is a component"
)]
pub trait Key {
    /// Of a derived struct.
    #[doc(hidden)]
    const FIELDS: Fields = &[];
    #[doc(hidden)]
    const FACTS: Facts = struct_facts(Self::FIELDS);

    /// The shape of the value, as dynamic lookups see it.
    fn schema() -> Schema {
        Schema::of_fields(schemas_of(Self::FIELDS))
    }

    #[doc(hidden)]
    fn encode<S: Sink>(&self, sink: &mut S);
}

/// A key value that is one string, so that lookups can give it as a `&str`.
pub trait Text {}

/// What a `Vec` in a key can hold. Derived types are left out, so that recursive ones compile.
pub trait Element: Key {}

/// Takes a key's encoding.
pub trait Sink {
    /// The low `bytes` bytes of `value`, most significant first. The rest of `value` is zero.
    fn bits(&mut self, value: u64, bytes: usize);

    /// A string.
    fn text(&mut self, text: &str);

    /// A handle.
    #[inline]
    fn entity(&mut self, entity: Entity) {
        self.bits(entity.to_bits().rotate_left(32), 8);
    }

    /// A number that can be a coordinate, with its encoding.
    #[inline]
    fn number(&mut self, _value: f64, encoded: u64, bytes: usize) {
        self.bits(encoded, bytes);
    }

    /// Follows each element of an `each(..)` part.
    fn end_element(&mut self) {}
}

impl Sink for &mut dyn Sink {
    fn bits(&mut self, value: u64, bytes: usize) {
        (**self).bits(value, bytes);
    }

    fn text(&mut self, text: &str) {
        (**self).text(text);
    }

    fn entity(&mut self, entity: Entity) {
        (**self).entity(entity);
    }

    fn number(&mut self, value: f64, encoded: u64, bytes: usize) {
        (**self).number(value, encoded, bytes);
    }

    fn end_element(&mut self) {
        (**self).end_element();
    }
}

/// A value of an enum is its variant's rank, its fields, and zeros up to the widest variant.
#[inline(always)]
pub fn begin_variant(sink: &mut impl Sink, variants: usize, rank: usize) {
    sink.bits(rank as u64, Facts::rank_width(variants));
}

/// Adds those zeros.
#[inline(always)]
pub fn end_variant(sink: &mut impl Sink, (whole, variants): (Facts, usize), variant: Facts) {
    for _ in 0..whole.padding(variants, variant) {
        sink.bits(0, 1);
    }
}

/// The position of `discriminants[variant]` in their ascending order.
pub const fn variant_rank(discriminants: &[i128], variant: usize) -> usize {
    let (mut rank, mut other) = (0, 0);
    while other < discriminants.len() {
        rank += (discriminants[other] < discriminants[variant]) as usize;
        other += 1;
    }
    rank
}
