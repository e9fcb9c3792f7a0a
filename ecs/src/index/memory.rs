//! What an index remembers between uses, which decides what it reports next.
//!
//! Taking a snapshot must not count as a use. So it holds the members as the index last saw them, and
//! the first upkeep after a restore compares with those to tell whether anything has changed.

use super::contents::{Contents, Duplicate};
use super::table::{Mirror, Reported, Seen};
use crate::key::Bytes;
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
    /// How many they were.
    pub count: usize,
}

/// A snapshot's part of the indexes, by their serials.
#[derive(Clone, Default)]
pub(crate) struct IndexesMemory(pub(super) foldhash::HashMap<u64, IndexMemory>);

/// The rows, and the [legend](Contents::legend) of their keys.
type Copied<K> = (Vec<Seen<K>>, Vec<Option<Bytes>>);

pub(super) fn copy_members<T: Contents>(mirror: &Mirror<T::Key>, contents: &T) -> Members {
    let mut rows = Vec::with_capacity(mirror.len());
    mirror.stretches().for_each(|stretch| rows.extend_from_slice(stretch.seen));
    Arc::<Copied<T::Key>>::new((rows, contents.legend().to_vec()))
}

/// Whether the mirror has just those members, with those keys. It is up to date.
pub(super) fn has_members<T: Contents>(
    mirror: &Mirror<T::Key>,
    contents: &T,
    copy: &Members,
    storage: &Storage,
) -> bool {
    let (rows, legend): &Copied<T::Key> = copy.downcast_ref().expect("it is the index's own");
    let is_kept = |seen: &Seen<T::Key>| {
        let now = storage.entities.locate(seen.entity).ok().and_then(|at| mirror.get(at));
        now.is_some_and(|now| contents.is_as_before(&now.key, &seen.key, legend))
    };
    rows.len() == mirror.len() && rows.iter().all(is_kept)
}
