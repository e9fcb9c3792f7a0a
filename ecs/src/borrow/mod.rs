//! The ledger: who holds what, and where they asked for it.
//!
//! It is the only run-time check of aliasing. Filing is a few stores unless another holder names
//! one of the same components, and stays constant in time however many holders there are.

mod archetype_set;
mod claim;
mod labels;
mod ledger;
mod report;
mod tally;

pub(crate) use claim::{ClaimSet, SetIdx, Site, Wants};
pub(crate) use ledger::{Hold, Ledger};
pub use report::{ClaimInfo, Claims};
