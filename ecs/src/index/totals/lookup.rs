//! The calls that read totals, and their types.

#![allow(unsafe_code, reason = "casts the totals to the type that the layout chose")]

use super::Sum;
use super::by_key::KeyTotals;
use crate::component::Readable;
use crate::index::abilities::ByKey;
use crate::index::probe::FoundBy;
use crate::index::table::Found;
use crate::index::{Index, KeyClaim, Lookup, Opened, Probe, with_table};
use crate::key::{Facts, Number};
use crate::query::{PlainFilter, Row};

/// An index that is declared with `sum`.
#[diagnostic::on_unimplemented(
    message = "this call needs an index with a `sum`, and `{Self}` has none",
    label = "needs `sum`",
    note = "add `sum = Amount` to its `#[index(..)]`, where `Amount` is a component that wraps a number"
)]
pub trait Summed: Index {
    /// What its totals are.
    type Total: Total;
}

/// The type of a total: `i64` for integers of up to 32 bits, `i128` for those of 64, and `f64` for
/// floats. It is sealed.
pub trait Total:
    sealed::Sealed + Copy + Default + PartialOrd + std::fmt::Debug + std::fmt::Display
{
}

pub(crate) mod sealed {
    pub trait Sealed {
        fn of(sum: &super::Sum) -> Self;
    }
}

/// Leads from [`amount_kind`] to the type of the totals.
pub struct AmountOf<const KIND: u8>;

/// See [`AmountOf`].
pub trait TotalOf {
    /// `i64`, `i128` or `f64`.
    type Total;
}

/// For an amount that is no number, which the rules refuse, that of any.
pub const fn amount_kind(facts: Facts) -> u8 {
    match facts.amount() {
        Some(Number::F32 | Number::F64) => 2,
        Some(Number::I64 | Number::U64) => 1,
        _ => 0,
    }
}

macro_rules! totals {
    ($($kind:literal $total:ty, |$sum:ident| $value:expr;)*) => {$(
        impl TotalOf for AmountOf<$kind> {
            type Total = $total;
        }

        impl Total for $total {}

        impl sealed::Sealed for $total {
            #[inline]
            fn of($sum: &Sum) -> Self {
                $value
            }
        }
    )*};
}
totals! {
    0 i64, |sum| sum.whole() as i64;
    1 i128, |sum| sum.whole();
    2 f64, |sum| sum.rounded();
}

/// The filter of a lookup that has none.
#[diagnostic::on_unimplemented(
    message = "a total is of all members, so it cannot be read beside the filter `{Self}`",
    label = "this lookup has a filter",
    note = "declare an index with that `with` or `not`, or sum the rows that `find` gives"
)]
pub trait Unfiltered {}
#[diagnostic::do_not_recommend]
impl Unfiltered for () {}

/// These are `inline`, so that only a program which calls them compiles them.
impl Opened<'_> {
    /// The total of what a search has found. The index has a `sum`.
    #[inline]
    pub fn total(&self, found: Found<'_>) -> Sum {
        let (totals, amounts) = self.totals();
        match self.is_scoped() {
            true => totals.of_rows(amounts, &mut self.counted_rows(found, None)),
            false => totals.of(self.engine(), found),
        }
    }

    #[inline]
    pub fn grand_total(&self) -> Sum {
        let ((totals, amounts), rows) = (self.totals(), self.entry_rows());
        match self.counted_entries(None) {
            Some(entries) => {
                totals.of_rows(amounts, &mut entries.into_iter().map(|entry| rows.of(entry)))
            }
            None => totals.grand(),
        }
    }
}

/// The calls of an index with a `sum`.
///
/// A total is exact, and a float's is rounded once, so it never overflows or drifts. It counts each
/// member that [`len`](Self::len) counts, whether or not that matches `Q`. In a scope it scans.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Team(u8);
/// #[derive(Component)] struct Gold(u32);
/// #[index(key = Team, sorted, sum = Gold)] struct Wealth;
///
/// let mut world = World::new();
/// let ada = world.spawn((Team(1), Gold(5)));
/// world.spawn_batch([(Team(1), Gold(7)), (Team(2), Gold(100))]);
/// world.get_mut::<Gold>(ada)?.0 += 1;
///
/// let wealth = world.lookup::<Wealth, Entity>();
/// assert_eq!((wealth.total(Team(1)), wealth.total(Team(2)..), wealth.grand_total()), (13, 100, 113));
/// # Ok::<(), EntityError>(())
/// ```
// They do not return `I::Total`, as an index without one would then get the compiler's own message.
impl<I: Index, Q: Row, F: PlainFilter, C: KeyClaim> Lookup<'_, I, Q, F, C> {
    /// The total of the members that [`find`](Self::find) would give. It takes constant time, or in a
    /// sorted index logarithmic time.
    #[inline]
    pub fn total<M, P: Probe<I, M>, T: Total>(&self, key: P) -> T
    where
        I: Summed<Total = T> + ByKey,
        F: Unfiltered,
        P::Extent: FoundBy<I>,
    {
        if const { !Self::LAYOUT.sorted } && !self.opened.is_scoped() {
            return with_table!(const Self::LAYOUT, self, keyed => {
                self.total_of_key(self.whole_key(&keyed, &key))
            });
        }
        sealed::Sealed::of(&self.opened.total(self.search(&key, false)))
    }

    /// In a hashed index, and outside a scope, it needs no search.
    #[inline(always)]
    fn total_of_key<K: Readable, T: Total>(&self, key: Option<K>) -> T {
        assert!(const { Self::LAYOUT.is_held_in::<K>() });
        // SAFETY: the index is `I`'s, so its totals were made for this layout.
        let totals = unsafe { &*std::ptr::from_ref(self.opened.totals().0).cast::<KeyTotals<K>>() };
        match key.and_then(|key| totals.hashed.get(&key)) {
            Some(tally) => T::of(&tally.sum),
            None => T::default(),
        }
    }

    /// The total of all members.
    pub fn grand_total<T: Total>(&self) -> T
    where
        I: Summed<Total = T>,
        F: Unfiltered,
    {
        sealed::Sealed::of(&self.opened.grand_total())
    }
}
