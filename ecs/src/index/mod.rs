//! Indexes: their declarations, their upkeep, and lookups.
//!
//! An index watches its key columns through the journal. When a lookup is created, the index
//! compares the dirty rows with its mirror of the keys, and patches or rebuilds its table. So it is
//! never stale, and costs in proportion to the rows that were handed out or moved.

mod changes;
pub mod cmp;
mod declare;
mod engine;

mod key_claim;
mod lookup;
mod matches;

mod key_columns;
mod probe;
mod registry;
mod rekey;
mod search;
mod table;
mod upkeep;

pub use declare::{Declared, DeclaredKey, Index, KeyValues, Ordered, Part, Sorted, Unique};
pub(crate) use declare::{Layout, Spec, SpecPart};
pub use engine::IndexStats;
pub(crate) use engine::{AnyEngine, with_engine};
pub use key_claim::{KeyClaim, ReadKeys, WriteKeys};
pub use lookup::Lookup;
pub use matches::Matches;
pub(crate) use matches::Opened;
pub use probe::Probe;
pub use registry::IndexId;
pub(crate) use registry::Indexes;
pub use rekey::{Rekey, RekeyError};
pub(crate) use search::{Operator, Search};
pub(crate) use upkeep::WorldIndex;
