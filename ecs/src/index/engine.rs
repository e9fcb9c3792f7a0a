//! Upkeep: from the journal's notes to a table that is right.

use super::kept::KeyColumns;
use super::table::{Found, Member, Mirror, Seen, Table};
use super::{Layout, Spec};
use crate::component::{Readable, Rows};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::Bytes;
use crate::storage::{Notes, Storage, Watcher};
use crate::support::{bytes_of, prefetch, reserve_tight};
use fixedbitset::FixedBitSet;
use std::ops::Range;

/// Keys are read this many at a time.
const BATCH: usize = 128;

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
    noted: Noted,
    changes: Changes<K>,
    keys: Vec<K>,
}

/// The journal's notes, copied out so that no user code runs while it is drained.
#[derive(Default)]
struct Noted {
    archetypes: Vec<NotedArchetype>,
    rows: Vec<u32>,
    /// All clear between uses.
    marks: FixedBitSet,
}

#[derive(Clone)]
struct NotedArchetype {
    archetype: ArchetypeIdx,
    /// Its stretch of `Noted::rows`.
    stretch: Range<usize>,
    /// The row from which on all are noted.
    tail: u32,
    moved: bool,
}

impl Noted {
    #[inline]
    fn collect<K: Readable>(&mut self, watcher: &Watcher, mirror: &Mirror<K>) {
        self.archetypes.clear();
        recycle(&mut self.rows);
        watcher.drain(|Notes { archetype, listed, tail, moved, mirror: hint }| {
            let first = mirror
                .get(Location { archetype, row: 0 })
                .map_or(std::ptr::null(), std::ptr::from_ref);
            hint.set((first.cast(), size_of::<Seen<K>>()));
            let start = self.rows.len();
            self.rows.extend_from_slice(listed);
            match self.archetypes.last_mut() {
                Some(last) if last.archetype == archetype => {
                    (last.stretch.end, last.tail, last.moved) =
                        (self.rows.len(), last.tail.min(tail), last.moved | moved);
                }
                _ => self.archetypes.push(NotedArchetype {
                    archetype,
                    stretch: start..self.rows.len(),
                    tail,
                    moved,
                }),
            }
        });
    }

    /// The rows of a stretch that are below `end`, each once: a key that is computed may differ
    /// from one reading to the next.
    #[inline]
    fn distinct(&mut self, stretch: Range<usize>, end: u32) -> &[u32] {
        let rows = &mut self.rows[stretch];
        if let [only] = *rows {
            return &rows[..usize::from(only < end)];
        }
        self.marks.grow(end as usize);
        let mut kept = 0;
        for at in 0..rows.len() {
            rows[kept] = rows[at];
            kept += usize::from(rows[at] < end && !self.marks.put(rows[at] as usize));
        }
        rows[..kept].iter().for_each(|&row| self.marks.remove(row as usize));
        &rows[..kept]
    }
}

/// Empties a buffer, and frees it if its last use was far below its size.
#[inline]
fn recycle<T>(buffer: &mut Vec<T>) {
    if buffer.capacity() > 4096 && buffer.len() < buffer.capacity() / 16 {
        *buffer = Vec::new();
    }
    buffer.clear();
}

/// How the rows differ from the mirror.
#[derive(Default)]
struct Changes<K> {
    gone: Vec<Member<K>>,
    arrived: Vec<Member<K>>,
    /// The entities of `gone`, until `certain`.
    left: Vec<Entity>,
    /// Something is known to have changed, beyond rows moving.
    certain: bool,
    /// The table will be rebuilt, so the lists are not needed.
    abandoned: bool,
}

impl<K: Readable> Changes<K> {
    /// Brings some rows of the mirror up to date. `rows` has the row of each key, and `entity`
    /// tells who is in a row now.
    #[inline(always)]
    fn compare(
        &mut self,
        (archetype, mirror): (ArchetypeIdx, &mut [Seen<K>]),
        keys: &mut [K],
        rows: impl Iterator<Item = u32>,
        entity: impl Fn(usize, &Seen<K>) -> Entity,
    ) {
        if self.abandoned {
            for (key, row) in keys.iter_mut().zip(rows.map(|row| row as usize)) {
                mirror[row] = Seen { key: std::mem::take(key), entity: entity(row, &mirror[row]) };
            }
            return;
        }

        // No branch depends on whether a row has changed.
        let (mut changed, mut count) = ([(0, 0); BATCH], 0);
        for ((key, row), position) in keys.iter().zip(rows).zip(0_u32..) {
            let seen = &mirror[row as usize];
            changed[count % BATCH] = (position, row);
            count += usize::from((seen.key != *key) | (seen.entity != entity(row as usize, seen)));
        }
        let changed = changed[..count].iter().map(|&(position, row)| (position as usize, row));
        if !self.certain {
            let old = changed.clone().map(|(_, row)| (row as usize, &mirror[row as usize]));
            self.certain = old.clone().any(|(row, seen)| seen.entity == entity(row, seen));
            self.left.extend(old.map(|(_, seen)| seen.entity));
        }
        let at = |row| Location { archetype, row };
        self.gone.extend(changed.clone().map(|(_, row)| mirror[row as usize].member(at(row))));
        self.arrived.extend(changed.map(|(position, row)| {
            let seen = &mut mirror[row as usize];
            *seen = Seen {
                key: std::mem::take(&mut keys[position]),
                entity: entity(row as usize, seen),
            };
            seen.member(at(row))
        }));
    }

    /// Takes the last rows, from `first` on, out of the mirror.
    fn truncate(&mut self, archetype: ArchetypeIdx, mirror: &mut Vec<Seen<K>>, first: usize) {
        if !self.abandoned {
            let old = mirror[first..].iter().zip(first as u32..);
            self.left.extend(old.clone().map(|(seen, _)| seen.entity));
            self.gone.extend(old.map(|(seen, row)| seen.member(Location { archetype, row })));
        }
        mirror.truncate(first);
    }

    /// Past `most` changes the table is rebuilt.
    #[inline]
    fn abandon_past(&mut self, most: usize) {
        self.abandoned |= self.certain && self.len() > most;
    }

    fn len(&self) -> usize {
        self.gone.len() + self.arrived.len()
    }

    fn only_moves(&self, storage: &Storage, mirror: &Mirror<K>) -> bool {
        let kept_key = |(old, &entity): (&Member<K>, _)| {
            let now = storage.entities.locate(entity).ok().and_then(|at| mirror.get(at));
            now.is_some_and(|now| now.key == old.key)
        };
        !self.certain
            && self.gone.len() == self.arrived.len()
            && self.gone.iter().zip(&self.left).all(kept_key)
    }
}

impl<K: Readable> Engine<K> {
    fn new(layout: Layout) -> Self {
        let (mirror, version, unreported, stats, rebuilt_last, noted, changes, keys) =
            Default::default();
        let table = Table::new(layout.sorted, layout.unique);
        Self { mirror, table, version, unreported, stats, rebuilt_last, noted, changes, keys }
    }

    pub fn stats(&self) -> IndexStats {
        let Changes { gone, arrived, left, .. } = &self.changes;
        let buffers =
            bytes_of(gone) + bytes_of(arrived) + bytes_of(left) + bytes_of(&self.noted.rows);
        IndexStats {
            entries: self.mirror.len(),
            bytes: self.mirror.bytes() + self.table.bytes() + buffers,
            ..self.stats
        }
    }

    /// With `afresh` it trusts nothing that it holds: for the first use, and after a panic here.
    #[inline]
    pub fn catch_up(&mut self, columns: &KeyColumns<'_>, watcher: &Watcher, afresh: bool) {
        match if afresh { None } else { watcher.take_lone_write() } {
            Some(at) => self.examine_one(columns, at),
            None => self.examine_all(columns, watcher, afresh),
        }
        self.report_duplicates(columns.spec());
    }

    #[inline(always)]
    pub fn report_duplicates(&mut self, spec: &Spec) {
        if self.table.may_have_new_duplicates() {
            self.list_duplicates(spec);
        }
    }

    #[cold]
    fn list_duplicates(&mut self, spec: &Spec) {
        let room = Storage::DEFAULT_BACKLOG - self.unreported.len();
        for (kept, at) in self.table.new_duplicates(&self.mirror).take(room) {
            let Seen { key, entity: hidden } = self.mirror[at].clone();
            self.unreported.push(Duplicate { key: spec.describe(&key.widened()), kept, hidden });
        }
    }

    #[inline(always)]
    fn examine_one(&mut self, columns: &KeyColumns<'_>, at: Location) {
        self.prepare_to_rekey(at);
        let mut key = [K::default()];
        columns.read_into(at.archetype, Rows::From(at.row), &mut key);
        let [key] = key;
        self.set_key(at, key);
    }

    /// Starts loading a member's bucket, before its new key is known.
    #[inline(always)]
    pub fn prepare_to_rekey(&self, at: Location) {
        if self.table.is_hashed() {
            self.table.prefetch(&self.mirror[at].key);
        }
    }

    /// Takes in the key that a member has now.
    #[inline(always)]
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
        self.noted.collect(watcher, &self.mirror);
        if afresh {
            let members =
                storage.archetypes_from(0).filter(|(_, own)| columns.spec().members.admits(own));
            self.noted.archetypes = members
                .map(|(archetype, _)| NotedArchetype {
                    archetype,
                    stretch: 0..0,
                    tail: 0,
                    moved: true,
                })
                .collect();
            self.mirror = Mirror::default();
        }
        let changes = &mut self.changes;
        recycle(&mut changes.gone);
        recycle(&mut changes.arrived);
        recycle(&mut changes.left);
        (changes.certain, changes.abandoned) = (afresh, afresh);

        let most = self.table.most_changes(self.mirror.len());
        (0..self.noted.archetypes.len()).for_each(|noted| self.examine(columns, noted, most));
        let rebuild = self.changes.abandoned || self.changes.len() > most;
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
    fn examine(&mut self, columns: &KeyColumns<'_>, noted: usize, most: usize) {
        let NotedArchetype { archetype, stretch, tail, moved } =
            self.noted.archetypes[noted].clone();
        let entities = columns.storage().archetype(archetype).entities();
        let (changes, keys) = (&mut self.changes, &mut self.keys);
        let seen = self.mirror.rows_mut(archetype, entities.len());
        let at = |row: usize| Location { archetype, row: row as u32 };
        let both = seen.len().min(entities.len());
        let tail = both.min(tail as usize);
        let listed = self.noted.distinct(stretch, tail as u32);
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
            seen.extend(
                keys.drain(..)
                    .zip(&entities[rows.clone()])
                    .map(|(key, &entity)| Seen { key, entity }),
            );
            if !changes.abandoned {
                changes.arrived.extend(rows.map(|row| seen[row].member(at(row))));
            }
        }
    }
}
