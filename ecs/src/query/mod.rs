//! Reaching values: plans, holders and iteration.
//!
//! A holder is made in two steps. A [`PlanBuilder`] records the columns that are asked for, and the
//! resulting plan is filed in the ledger. Column pointers come only from that plan, so nothing can
//! be reached that was not claimed.

mod builder;
mod changes;
mod dealer;
mod filter;
mod holder;
mod iter;
mod one;
mod plan;
mod planned;
mod row;
mod selection;
mod shadow;
mod spans;
mod view;

pub use builder::PlanBuilder;
pub use filter::{Added, Changed, Filter, Or, PlainFilter, Touched, With, Without};
pub use holder::{Query, SingleError, Within};
pub use iter::Iter;
pub use one::{QueryOne, Ref, RefMut};
pub use plan::Columns;
pub(crate) use plan::{Plan, PlanRef, Plans};
pub use planned::{Planned, PlannedRow, Ticket};
pub use row::{Has, ReadOnlyRow, Row, SliceRow};
pub(crate) use selection::Selection;
pub(crate) use spans::Span;
pub(crate) use view::View;

use crate::borrow::{Hold, Ledger, Site, Wants};
use crate::storage::Storage;
use crate::support::{Threads, unique_serial};

/// The part of a world that holders borrow.
pub(crate) struct Core {
    pub storage: Storage,
    pub ledger: Ledger,
    pub plans: Plans,
    pub threads: Threads,
    /// Tells this world from every other.
    pub serial: u64,
}

impl Core {
    pub fn new() -> Self {
        Self {
            storage: Storage::new(),
            ledger: Ledger::new(),
            plans: Plans::new(),
            threads: Threads::default(),
            serial: unique_serial(),
        }
    }

    /// Files a plan's claims for a holder that the calling thread will use.
    #[inline(always)]
    #[track_caller]
    pub fn claim(&self, plan: &Plan, wants: Wants) -> Hold<'_> {
        if !plan.pinned.is_empty() {
            self.check_threads(plan);
        }
        self.ledger.file(&self.storage, wants, Site::caller())
    }

    #[cold]
    #[track_caller]
    fn check_threads(&self, plan: &Plan) {
        for (name, thread) in &plan.pinned {
            self.storage.home.check_borrow(name, thread);
        }
    }
}
