//! What an index remembers between uses, which decides what it reports next.
//!
//! Taking a snapshot must not count as a use. So it holds the members as the index last saw them, and
//! the first upkeep after a restore compares with those to tell whether anything has changed.

use super::contents::Duplicate;
use super::table::{Mirror, Mirrored, Reported, Seen};
use crate::storage::Storage;
use std::any::Any;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct History {
    pub version: u64,
    pub reported: Reported,
    pub unreported: Vec<Duplicate>,
}

/// A copy of a mirror's rows.
pub(super) type Members = Arc<dyn Any>;

#[derive(Clone, Default)]
pub(super) struct IndexMemory {
    pub history: History,
    /// `None` where no system could tell, and so the next upkeep may count as a change.
    pub members: Option<Members>,
}

/// A snapshot's part of the indexes, by their serials.
#[derive(Clone, Default)]
pub(crate) struct IndexesMemory(pub(super) foldhash::HashMap<u64, IndexMemory>);

impl<K: Mirrored + 'static> Mirror<K> {
    pub(super) fn copy_members(&self) -> Members {
        let mut rows = Vec::with_capacity(self.extent());
        self.archetypes().for_each(|(_, own)| rows.extend_from_slice(own));
        Arc::new(rows)
    }

    /// Whether it has just those members, with those keys. It is up to date.
    pub(super) fn has_members(&self, copy: &Members, storage: &Storage) -> bool {
        let rows: &Vec<Seen<K>> = copy.downcast_ref().expect("it is the index's own");
        let members = rows.iter().filter(|seen| seen.is_member());
        let now = |seen: &Seen<K>| self.get(storage.entities.locate(seen.entity).ok()?);
        members.clone().all(|seen| now(seen) == Some(seen)) && members.count() == self.len()
    }
}
