//! Indexes: their declarations, their upkeep, and lookups.
//!
//! An index watches its key columns through the journal. When a lookup is created, the index
//! compares the noted rows with its mirror of the keys, and patches or rebuilds its table. So it is
//! never stale, and costs in proportion to the rows that were handed out or moved.

mod changes;
pub mod cmp;
mod declare;
mod engine;
mod kept;
mod lookup;
mod matches;
mod noted;
mod probe;
mod rekey;
mod search;
mod table;

pub use declare::{Declared, DeclaredKey, Index, KeyValues, Ordered, Part, Sorted, Unique};
pub(crate) use declare::{Layout, Spec, SpecPart};
pub use engine::IndexStats;
pub(crate) use engine::{AnyEngine, with_engine};
pub(crate) use kept::{Indexes, KeptIndex};
pub use lookup::Lookup;
pub use matches::Matches;
pub(crate) use matches::Opened;
pub use probe::Probe;
pub use rekey::{KeyClaim, ReadKeys, Rekey, RekeyError, WriteKeys};
pub(crate) use search::{Relation, Search};
