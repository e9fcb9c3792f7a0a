//! What an index remembers between uses, which decides what it reports next.
//!
//! Taking a snapshot must not count as a use. So it holds the members as the index last saw them, and
//! the first upkeep after a restore compares with those to tell whether anything has changed.

use super::contents::{Contents, Duplicate};
use super::engine::Engine;
use super::table::{Reported, Seen, Stretch};
use super::upkeep::{Members, Rewound};
use super::{AnyEngine, WorldIndex};
use crate::key::Bytes;
use crate::storage::{ArchetypeMap, Storage, Turnover};
use crate::support::Blocks;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Default)]
pub(crate) struct History {
    pub version: u64,
    pub reported: Reported,
    pub unreported: Vec<Duplicate>,
}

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

/// A snapshot's part of the indexes, each at its position and with its serial.
#[derive(Clone, Default)]
pub(crate) struct IndexesMemory(pub(super) Vec<Option<(u64, IndexMemory)>>);

/// The time of a look at the mirror's stamps, and the members that it had then.
type Dated<K> = (u64, Blocks<Vec<Seen<K>>>);

struct Copied<K> {
    archetypes: ArchetypeMap<Option<Dated<K>>>,
    len: usize,
    /// The [legend](Contents::legend) of their keys.
    legend: Vec<Option<Bytes>>,
}

fn typed<K: 'static>(members: &Members) -> &Copied<K> {
    members.downcast_ref().expect("they are this index's")
}

/// What snapshots ask of an engine.
pub(crate) trait Rewindable {
    fn history(&self) -> History;
    fn set_history(&mut self, history: History);
    /// It shares what it can with an `earlier` copy.
    fn copy_members(&self, earlier: Option<Members>) -> Members;
    /// After the first upkeep since a rewind, which began at `version`: only a difference from
    /// `members` counts as a change.
    fn compare_with(&mut self, version: u64, members: Option<Members>, storage: &Storage);
}

impl<T: Contents> Rewindable for Engine<T> {
    fn history(&self) -> History {
        let (reported, unreported) = (self.contents.reported(), self.unreported.clone());
        History { version: self.version, reported, unreported }
    }

    fn set_history(&mut self, history: History) {
        self.contents.set_reported(history.reported);
        (self.version, self.unreported) = (history.version, history.unreported);
    }

    fn copy_members(&self, earlier: Option<Members>) -> Members {
        let Self { mirror, contents, .. } = self;
        let earlier = earlier.as_ref().map(typed::<T::Key>);
        let mut archetypes = ArchetypeMap::default();
        for Stretch { archetype, .. } in mirror.stretches() {
            let Some((seen @ [_, ..], stamps)) = mirror.stamped(archetype) else { continue };
            let (mut look, mut blocks) =
                match earlier.and_then(|earlier| earlier.archetypes.get(archetype)) {
                    Some(Some((look, blocks))) => (*look, blocks.clone()),
                    _ => (0, Blocks::of_values()),
                };
            blocks.follow(seen, stamps.look(&mut look));
            *archetypes.entry(archetype) = Some((look, blocks));
        }
        Arc::new(Copied { archetypes, len: mirror.len(), legend: contents.legend().to_vec() })
    }

    fn compare_with(&mut self, version: u64, members: Option<Members>, storage: &Storage) {
        let is_same = members.is_some_and(|members| has_members(self, &members, storage));
        self.version = version + u64::from(!is_same);
    }
}

/// Whether the mirror has just those members, with those keys. It is up to date.
fn has_members<T: Contents>(engine: &Engine<T>, copy: &Members, storage: &Storage) -> bool {
    let Engine { mirror, contents, .. } = engine;
    let Copied { archetypes, len, legend } = typed::<T::Key>(copy);
    if *len != mirror.len() {
        return false;
    }
    for (archetype, dated) in archetypes.iter() {
        let &Some((mut look, ref blocks)) = dated else { continue };
        let (rows, written) = match mirror.stamped(archetype) {
            Some((seen, stamps)) => (seen.len(), stamps.look(&mut look)),
            None => (0, Vec::new()),
        };
        for (_, block) in blocks.lacking_in(rows, Some(blocks), written) {
            for Seen { key, entity } in block.map_or(&[][..], Vec::as_slice) {
                let now = mirror.key_of(*entity, storage);
                if !now.is_some_and(|now| contents.is_as_before(now, key, legend)) {
                    return false;
                }
            }
        }
    }
    true
}

impl WorldIndex {
    /// Whether a transient component decides its members or their keys.
    pub fn is_transient(&self, storage: &Storage, turnover: &Turnover) -> bool {
        self.spec.members.sparse().into_iter().any(|sparse| turnover.is_transient(storage, sparse))
    }

    /// `None` if it has not been used.
    pub(super) fn remember(&self, with_members: bool) -> Option<IndexMemory> {
        self.watcher.get()?;
        let engine = self.engine.try_borrow().ok()?;
        let (members, count) = match &*self.rewound.borrow() {
            Some(rewound) => (rewound.members.clone(), rewound.count),
            None => (
                (with_members && self.trusted.get()).then(|| self.copy_members(&engine)),
                engine.members(),
            ),
        };
        let amounts =
            self.amounts().and_then(|amounts| amounts.remember(with_members)).map(Box::new);
        Some(IndexMemory { history: engine.history(), members, count, amounts })
    }

    fn copy_members(&self, engine: &AnyEngine) -> Members {
        let last = self.copy.take().and_then(|(version, copy)| Some((version, copy.upgrade()?)));
        let copy = match last {
            Some((version, copy)) if version == engine.version() => copy,
            _ => engine.copy_members(last.map(|(_, copy)| copy)),
        };
        self.copy.replace(Some((engine.version(), Arc::downgrade(&copy))));
        copy
    }

    /// Its table stays, and the next upkeep patches what differs.
    pub(super) fn rewind(&mut self, IndexMemory { history, members, count, amounts }: IndexMemory) {
        if let Some(summing) = &mut self.summing {
            summing.amounts.rewind(amounts.map(|memory| *memory).unwrap_or_default());
        }
        let before = self.rewound.take().is_some_and(|earlier| earlier.was_trusted);
        let was_trusted = self.trusted.replace(false) || before;
        self.copy
            .replace(members.as_ref().map(|members| (history.version, Arc::downgrade(members))));
        self.is_awaited.set(members.is_some());
        self.rewound.replace(Some(Rewound { was_trusted, members, count }));
        self.has_duplicates.fetch_or(!history.unreported.is_empty(), Relaxed);
        self.engine.get_mut().set_history(history);
    }
}
