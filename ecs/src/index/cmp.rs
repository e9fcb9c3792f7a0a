//! Comparisons for the last part that is given to `find`, on a sorted index. Rust's ranges do too.
//!
//! They speak of values, so `gt` means greater for a `desc(..)` part as well.
//!
//! ```
//! use ecs::cmp::{gt, ne};
//! use ecs::prelude::*;
//!
//! #[derive(Component)]
//! #[index(sorted)]
//! struct Score(u32);
//!
//! let mut world = World::new();
//! world.spawn_batch((0..5).map(Score));
//! let scores = world.lookup::<Score, &Score>();
//! let found: Vec<_> = scores.find(gt(Score(0)).and(ne(Score(3)))).map(|score| score.0).collect();
//! assert_eq!(found, [1, 2, 4]);
//! ```

use super::Operator;

/// One comparison with a value.
#[derive(Clone, Copy, Debug)]
pub struct Cmp<T> {
    pub(crate) operator: Operator,
    pub(crate) value: T,
}

/// Two comparisons that both hold.
#[derive(Clone, Copy, Debug)]
pub struct And<A, B>(pub(crate) A, pub(crate) B);

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident $operator:ident)*) => {$(
        $(#[$doc])*
        pub fn $name<T>(value: T) -> Cmp<T> {
            Cmp { operator: Operator::$operator, value }
        }
    )*};
}
comparisons! {
    /// Less than `value`.
    lt Less
    /// At most `value`.
    le AtMost
    /// Greater than `value`.
    gt Greater
    /// At least `value`.
    ge AtLeast
    /// Other than `value`.
    ne Unequal
}

impl<T> Cmp<T> {
    /// This and another comparison, or a range.
    pub fn and<B>(self, other: B) -> And<Self, B> {
        And(self, other)
    }
}

impl<A, B> And<A, B> {
    /// These and another comparison, or a range.
    pub fn and<C>(self, other: C) -> And<Self, C> {
        And(self, other)
    }
}
