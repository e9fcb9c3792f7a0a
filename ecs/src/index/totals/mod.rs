//! `sum = ..`: the total of each key, kept beside an index.
//!
//! The members' amounts have an index of their own, which is a mirror and nothing else. So a write to an
//! amount leaves the keys' table alone, and an index without `sum` has none of this. The totals follow
//! first the changes of the keys, with the old amounts, and then those of the amounts.

mod amounts;
mod by_key;
mod lookup;
mod sum;
mod tally_tree;

pub(crate) use amounts::Amounts;
pub(crate) use by_key::{MakeTotals, Totals, maker};
pub use lookup::{AmountOf, Summed, Total, TotalOf, Unfiltered, amount_kind};
pub(crate) use {lookup::sealed, sum::Sum};
