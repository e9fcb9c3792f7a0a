//! Indexes: their declarations, their upkeep, and lookups.
//!
//! An index watches its key columns through the journal. When a lookup is created, the index
//! compares the dirty rows with its mirror of the keys, and patches or rebuilds its table. So it is
//! never stale, and costs in proportion to the rows that were handed out or moved.

mod abilities;
mod any_engine;
mod blueprint;
pub mod bounds;
mod changes;
pub mod cmp;
mod contents;
mod declare;
mod each;
mod engine;
mod groups;
mod key_claim;
mod key_columns;
mod lookup;
mod matches;
#[cfg(feature = "rollback")]
mod memory;
mod opened;
mod probe;
mod registry;
mod rekey;
mod search;
mod spatial;
mod spec;
mod table;
mod totals;
mod upkeep;

pub use abilities::{DeclaredKey, KeyValues, Ordered, RowOrder, Sorted, Unique};
pub(crate) use any_engine::{AnyEngine, MakeEngine, with_table};
pub(crate) use blueprint::Blueprint;
pub use declare::{Declared, Index, Part};
pub use engine::IndexStats;
pub(crate) use groups::Counted;
pub use groups::Group;
pub use key_claim::{KeyClaim, ReadKeys, WriteKeys};
pub use lookup::Lookup;
pub use matches::Matches;
#[cfg(feature = "rollback")]
pub(crate) use memory::IndexesMemory;
pub(crate) use opened::Opened;
pub use probe::Probe;
pub use registry::IndexId;
pub(crate) use registry::Indexes;
pub use rekey::{Rekey, RekeyError};
pub(crate) use search::{Operator, Prefix, Search};
pub use spatial::{
    Among, DeclaredPlace, Distance, EarlierValues, Nearby, PlaceValue, Point, Spatial,
};
pub(crate) use spatial::{Geometry, Searched, with_place};
pub(crate) use spec::{Layout, Membership, Source, Spec, SpecPart};
pub(crate) use table::{EntryRows, Found, Table};
pub use totals::{AmountOf, Summed, Total, TotalOf, Unfiltered, amount_kind};
pub(crate) use totals::{MakeTotals, Sum, maker as totals_maker};
pub(crate) use upkeep::WorldIndex;
