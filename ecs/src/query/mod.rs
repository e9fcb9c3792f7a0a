//! Reaching values: plans, holders and iteration.
//!
//! A holder is made in two steps. A [`PlanBuilder`] records the columns that are asked for, and the
//! resulting plan is filed in the ledger. Column pointers come only from that plan, so nothing can
//! be reached that was not claimed.

mod ahead;
mod batches;
mod builder;
mod changes;
mod column_table;
mod columns;
mod filter;
mod holder;
mod iter;
mod last_values;
mod narrow;
mod one;
mod plan;
mod planned;
mod request;
mod row;
mod selection;
mod spans;
mod splitter;
mod view;
mod world_data;

pub use builder::{PlanBuilder, Ticket};
pub(crate) use changes::Passing;
#[cfg(feature = "rollback")]
pub(crate) use changes::rewind::FilterMemory;
pub use columns::Columns;
pub use filter::{Added, Allow, Changed, Filter, Or, PlainFilter, Touched, With, Without};
pub use holder::{Query, SingleError, Within};
pub use iter::Iter;
pub use one::{QueryOne, Ref, RefMut};
pub(crate) use plan::{Finder, Matched, Plan};
pub use planned::{Planned, PlannedRow};
pub(crate) use request::Request;
pub use row::{Has, ReadOnlyRow, Row, SliceRow};
pub(crate) use selection::Selection;
pub(crate) use spans::{Span, Spans};
pub(crate) use view::View;

pub(crate) use world_data::{PlanRef, WorldData};
