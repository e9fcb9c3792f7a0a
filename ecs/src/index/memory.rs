//! What an index remembers between uses, which decides what it reports next.
//!
//! Taking a snapshot must not count as a use. So it holds the members as the index last saw them, and
//! the first upkeep after a restore compares with those to tell whether anything has changed.

use super::contents::{Contents, Duplicate};
use super::table::{Mirror, Reported, Seen};
use crate::entity::ArchetypeIdx;
use crate::key::Bytes;
use crate::storage::Storage;
use crate::support::Blocks;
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
    /// That of its amounts, if it has a `sum`.
    pub amounts: Option<Box<Self>>,
}

/// A snapshot's part of the indexes, by their serials.
#[derive(Clone, Default)]
pub(crate) struct IndexesMemory(pub(super) foldhash::HashMap<u64, IndexMemory>);

/// The time of a look at the mirror's stamps, and the members that it had then.
type Dated<K> = (u64, Blocks<Vec<Seen<K>>>);

struct Copied<K> {
    archetypes: foldhash::HashMap<ArchetypeIdx, Dated<K>>,
    len: usize,
    /// The [legend](Contents::legend) of their keys.
    legend: Vec<Option<Bytes>>,
}

fn typed<K: 'static>(members: &Members) -> &Copied<K> {
    members.downcast_ref().expect("they are this index's")
}

pub(super) fn copy_members<T: Contents>(
    mirror: &Mirror<T::Key>,
    contents: &T,
    earlier: Option<Members>,
) -> Members {
    let earlier = earlier.as_ref().map(typed::<T::Key>);
    let occupied = mirror.stretches().filter(|stretch| !stretch.seen.is_empty());
    let archetypes = occupied.filter_map(|stretch| {
        let archetype = stretch.archetype;
        let known = earlier.and_then(|earlier| earlier.archetypes.get(&archetype)).cloned();
        let (mut look, mut blocks) = known.unwrap_or_else(|| (0, Blocks::of_values()));
        let (seen, stamps) = mirror.stamped(archetype)?;
        blocks.follow(seen, stamps.look(&mut look));
        Some((archetype, (look, blocks)))
    });
    let (archetypes, legend) = (archetypes.collect(), contents.legend().to_vec());
    Arc::new(Copied { archetypes, len: mirror.len(), legend })
}

/// Whether the mirror has just those members, with those keys. It is up to date.
pub(super) fn has_members<T: Contents>(
    mirror: &Mirror<T::Key>,
    contents: &T,
    copy: &Members,
    storage: &Storage,
) -> bool {
    let Copied { archetypes, len, legend } = typed::<T::Key>(copy);
    let is_kept = |seen: &Seen<T::Key>| {
        let now = storage.entities.locate(seen.entity).ok().and_then(|at| mirror.get(at));
        now.is_some_and(|now| contents.is_as_before(&now.key, &seen.key, legend))
    };
    *len == mirror.len()
        && archetypes.iter().all(|(&archetype, &(mut look, ref blocks))| {
            let Some((seen, stamps)) = mirror.stamped(archetype) else {
                return blocks.iter().flat_map(|block| block.1).all(is_kept);
            };
            let written = blocks.lacking_in(seen.len(), Some(blocks), stamps.look(&mut look));
            written.flat_map(|block| block.1).flatten().all(is_kept)
        })
}
