//! Upkeep: from the journal's dirty rows to a table that is right.

use super::changes::{BATCH, Changes};
use super::key_columns::KeyColumns;
use super::table::{Found, Mirror, Seen, Table};
use super::{Layout, Spec};
use crate::component::{Readable, Rows};
use crate::entity::{Entity, Location};
use crate::key::Bytes;
use crate::storage::{Dirty, DirtyArchetype, Watcher};
use crate::support::{bytes_of, prefetch, reserve_tight};

/// An index's size, and the work that it has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexStats {
    /// Members at its last use, hidden ones too.
    pub entries: usize,
    /// The memory that it holds.
    pub bytes: usize,
    /// How often its table was built from nothing, the first time included.
    pub rebuilds: u64,
    /// How many rows' keys it has read, in all.
    pub rows_examined: u64,
}

/// Two members of a unique index that were found to share a key.
pub(crate) struct Duplicate {
    pub key: String,
    pub kept: Entity,
    pub hidden: Entity,
}

/// An engine for each form of key.
pub(crate) enum AnyEngine {
    Word(Engine<u64>),
    Wide(Engine<u128>),
    Bytes(Engine<Bytes>),
}

/// Evaluates `$body` with `$engine` bound to the engine inside `$any`. With `const $layout`, only
/// the arm for that layout is compiled.
macro_rules! with_engine {
    (const $layout:expr, $any:expr, $engine:ident => $body:expr) => {{
        use $crate::index::AnyEngine;
        match $any {
            AnyEngine::Word($engine) if const { $layout.fits(8) } => $body,
            AnyEngine::Wide($engine) if const { !$layout.fits(8) && $layout.fits(16) } => $body,
            AnyEngine::Bytes($engine) if const { !$layout.fits(16) } => $body,
            _ => unreachable!("the layout chose the engine"),
        }
    }};
    ($any:expr, $engine:ident => $body:expr) => {{
        use $crate::index::AnyEngine;
        match $any {
            AnyEngine::Word($engine) => $body,
            AnyEngine::Wide($engine) => $body,
            AnyEngine::Bytes($engine) => $body,
        }
    }};
}
pub(crate) use with_engine;

impl AnyEngine {
    /// All visible members of a sorted index.
    pub fn everything(&self) -> Found<'_> {
        with_engine!(self, engine => {
            let tree = engine.table.tree();
            Found::ranked(tree, 0..tree.len())
        })
    }

    pub fn new(layout: Layout) -> Self {
        if layout.fits(8) {
            Self::Word(Engine::new(layout))
        } else if layout.fits(16) {
            Self::Wide(Engine::new(layout))
        } else {
            Self::Bytes(Engine::new(layout))
        }
    }
}

pub(crate) struct Engine<K> {
    pub mirror: Mirror<K>,
    pub table: Table<K>,
    /// Rises when an entity enters, leaves or changes its key.
    pub version: u64,
    pub unreported: Vec<Duplicate>,
    stats: IndexStats,
    rebuilt_last: bool,
    pub dirty: Dirty,
    changes: Changes<K>,
    keys: Vec<K>,
}

impl<K: Readable> Engine<K> {
    fn new(layout: Layout) -> Self {
        Self {
            mirror: Mirror::default(),
            table: Table::new(layout.sorted, layout.unique),
            version: 0,
            unreported: Vec::new(),
            stats: IndexStats::default(),
            rebuilt_last: false,
            dirty: Dirty::default(),
            changes: Changes::default(),
            keys: Vec::new(),
        }
    }

    pub fn stats(&self) -> IndexStats {
        let buffers = self.changes.bytes() + self.dirty.bytes() + bytes_of(&self.unreported);
        IndexStats {
            entries: self.mirror.len(),
            bytes: self.mirror.bytes() + self.table.bytes() + buffers,
            ..self.stats
        }
    }

    /// With `afresh` it trusts nothing that it holds: for the first use, and after a panic here.
    #[inline]
    pub fn catch_up(&mut self, columns: &KeyColumns<'_>, watcher: &Watcher, afresh: bool) {
        match watcher.take_lone_write().filter(|_| !afresh) {
            Some(at) => self.examine_one(columns, at),
            None => self.examine_all(columns, watcher, afresh),
        }
        self.report_duplicates(columns.spec());
    }

    #[inline]
    pub fn report_duplicates(&mut self, spec: &Spec) {
        if self.table.may_have_new_duplicates() {
            self.list_duplicates(spec);
        }
    }

    #[cold]
    fn list_duplicates(&mut self, spec: &Spec) {
        for (kept, at) in self.table.new_duplicates(&self.mirror) {
            let Seen { key, entity: hidden } = self.mirror[at].clone();
            self.unreported.push(Duplicate { key: spec.describe(&Bytes::of(&key)), kept, hidden });
        }
        // Where nothing ever runs, duplicates that have come and gone must not pile up. The first few of
        // those still fail the next run.
        const FEW: usize = 20;
        if self.unreported.len() > 2 * (self.mirror.len() + FEW) {
            let hidden = self.table.duplicates(&self.mirror).into_iter();
            let mut standing: foldhash::HashSet<_> =
                hidden.map(|(_, at)| self.mirror[at].entity).collect();
            let mut later = self.unreported.split_off(FEW);
            later.reverse();
            later.retain(|duplicate| standing.remove(&duplicate.hidden));
            self.unreported.extend(later.into_iter().rev());
        }
    }

    /// Without `keep`, it forgets its members too.
    pub fn shrink_to_fit(&mut self, keep: bool) {
        if !keep {
            self.mirror = Mirror::default();
        }
        self.mirror.shrink_to_fit();
        self.table.shrink_to_fit(&self.mirror);
        (self.dirty, self.changes, self.keys) = Default::default();
    }

    #[inline]
    fn examine_one(&mut self, columns: &KeyColumns<'_>, at: Location) {
        self.prepare_to_rekey(at);
        let mut key = [K::default()];
        columns.read_into(at.archetype, Rows::From(at.row), &mut key);
        let [key] = key;
        self.set_key(at, key);
    }

    /// Starts loading a member's bucket, before its new key is known.
    #[inline]
    pub fn prepare_to_rekey(&self, at: Location) {
        if self.table.is_hashed() {
            self.table.prefetch(&self.mirror[at].key);
        }
    }

    /// Takes in the key that a member has now.
    #[inline]
    pub fn set_key(&mut self, at: Location, key: K) {
        let seen = &mut self.mirror[at];
        self.stats.rows_examined += 1;
        if key != seen.key {
            let old = std::mem::replace(&mut seen.key, key);
            self.table.rekey(&self.mirror, old, at);
            self.version += 1;
        }
    }

    #[inline(never)]
    fn examine_all(&mut self, columns: &KeyColumns<'_>, watcher: &Watcher, afresh: bool) {
        let storage = columns.storage();
        watcher.drain(&mut self.dirty);
        if afresh {
            self.dirty.set_all(storage.archetypes_passing(&columns.spec().members, 0).into_iter());
            self.mirror = Mirror::default();
        }
        self.changes.reset(afresh);
        let most = self.table.most_changes(self.mirror.len());
        (0..self.dirty.archetypes.len()).for_each(|dirty| self.examine(columns, dirty, most));
        let rebuild = self.changes.exceed(most);
        self.version += u64::from(!self.changes.only_moves(storage, &self.mirror));
        if rebuild {
            self.table.rebuild(&self.mirror, columns.threads());
            self.stats.rebuilds += 1;
        } else {
            self.table.patch(&self.mirror, &self.changes.gone, &self.changes.arrived);
        }
        if !(rebuild && self.rebuilt_last) {
            self.table.release_scratch();
        }
        self.rebuilt_last = rebuild;
    }

    /// Brings one archetype's mirror up to date.
    #[inline(never)]
    fn examine(&mut self, columns: &KeyColumns<'_>, dirty: usize, most: usize) {
        let DirtyArchetype { archetype, listed, tail, moved } =
            self.dirty.archetypes[dirty].clone();
        let entities = columns.storage().archetype(archetype).entities();
        let (changes, keys) = (&mut self.changes, &mut self.keys);
        let seen = self.mirror.rows_mut(archetype, entities.len());
        let both = seen.len().min(entities.len());
        let tail = both.min(tail as usize);
        let listed = &self.dirty.rows[listed];
        let listed = &listed[..listed.partition_point(|&row| (row as usize) < tail)];
        self.stats.rows_examined += (listed.len() + entities.len() - tail) as u64;

        for rows in listed.chunks(BATCH) {
            rows.iter().for_each(|&row| prefetch(seen.as_ptr().wrapping_add(row as usize)));
            columns.read(archetype, Rows::Listed(rows), rows.len(), keys);
            let entity = |row, seen: &Seen<K>| if moved { entities[row] } else { seen.entity };
            changes.compare((archetype, seen), keys, rows.iter().copied(), entity);
            changes.abandon_past(most);
        }
        for first in (tail as u32..both as u32).step_by(BATCH) {
            columns.read(archetype, Rows::From(first), BATCH.min(both - first as usize), keys);
            changes.compare((archetype, seen), keys, first..both as u32, |row, _| entities[row]);
            changes.abandon_past(most);
        }

        changes.truncate(archetype, seen, both);
        reserve_tight(seen, entities.len() - both);
        for first in (both..entities.len()).step_by(BATCH) {
            let rows = first..entities.len().min(first + BATCH);
            columns.read(archetype, Rows::From(first as u32), rows.len(), keys);
            let new =
                keys.drain(..).zip(&entities[rows]).map(|(key, &entity)| Seen { key, entity });
            changes.extend(archetype, seen, new);
        }
    }
}
