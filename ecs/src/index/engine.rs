//! Upkeep: from the journal's dirty rows to contents that are right.

use super::Layout;
use super::changes::{BATCH, Changes};
use super::contents::{Contents, Duplicate};
use super::key_columns::{KeyColumns, KeyRows};
#[cfg(feature = "rollback")]
use super::memory::Rewindable;
use super::table::{Entry, EntryRows, Mirror, Seen};
use crate::component::Rows;
use crate::entity::Location;
use crate::storage::{Dirty, DirtyArchetype, RowFilter, Watcher};
use crate::support::{bytes_of, prefetch, reserve_tight};

/// An index's size, and the work that it has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexStats {
    /// Members at its last use, hidden ones too. With `each(..)`, one for each of their keys.
    pub entries: usize,
    /// The memory that it holds.
    pub bytes: usize,
    /// How often its table was built from nothing, the first time included.
    pub rebuilds: u64,
    /// How many rows' keys it has read, in all.
    pub rows_examined: u64,
}

pub(crate) struct Engine<T: Contents> {
    pub mirror: Mirror<T::Key>,
    pub contents: T,
    pub(super) version: u64,
    pub(super) unreported: Vec<Duplicate>,
    stats: IndexStats,
    rebuilt_last: bool,
    dirty: Dirty,
    /// Those of its last upkeep, if the index has a `sum`.
    pub(super) changes: Changes<T::Key>,
    keys: Vec<T::Key>,
}

#[cfg(not(feature = "rollback"))]
pub(crate) trait Rewindable {}
#[cfg(not(feature = "rollback"))]
impl<T: Contents> Rewindable for Engine<T> {}

/// What an [`Engine`] does, without the type of its [`Contents`], where the rest are described.
pub(crate) trait Upkeep: Rewindable {
    /// With `afresh` it trusts nothing that it holds: for the first use, and after a panic here.
    /// It says whether it has duplicates to report.
    fn catch_up(&mut self, columns: &KeyColumns<'_>, watcher: &Watcher, afresh: bool) -> bool;

    /// Gives the member `at` the key made of `values`, unless the index is unique and another member
    /// has it. `write` stores those values, once no user code is left to run.
    fn rekey(
        &mut self,
        at: Location,
        values: &KeyRows<'_>,
        watcher: &Watcher,
        write: &mut dyn FnMut(),
    ) -> Result<(), Location>;

    /// Without `keep`, it forgets its members too.
    fn shrink_to_fit(&mut self, keep: bool);

    /// Rises when an entity enters, leaves or changes its key.
    fn version(&self) -> u64;
    fn unreported(&mut self) -> &mut Vec<Duplicate>;
    fn stats(&self) -> IndexStats;

    /// How many it had at its last upkeep, hidden ones too.
    fn members(&self) -> usize;
    fn each_member(&self, each: &mut dyn FnMut(Location));
    fn is_member(&self, at: Location) -> bool;

    fn is_visible(&self, at: Location) -> bool;
    fn visible(&self) -> usize;
    fn visible_entries(&self, at: Location, entries: &mut Vec<Entry>);
    fn rank(&self, entry: Entry) -> Option<u32>;
    fn entry_rows(&self) -> EntryRows<'_>;
    fn in_order(&self, due: Option<u64>, each: &mut dyn FnMut(&[Location]));
}

impl<T: Contents> Upkeep for Engine<T> {
    fn catch_up(&mut self, columns: &KeyColumns<'_>, watcher: &Watcher, afresh: bool) -> bool {
        let lists_changes = afresh || columns.spec().layout.sum.is_some();
        match if lists_changes { None } else { watcher.take_lone_write() } {
            Some(at) => {
                if let Some(key) = columns.read_one(at, |row| key_of(&mut self.contents, row)) {
                    self.set_key(at, key);
                }
            }
            None => self.examine_all(columns, watcher, afresh),
        }
        self.contents.report(&self.mirror, columns.spec(), &mut self.unreported);
        !self.unreported.is_empty()
    }

    fn rekey(
        &mut self,
        at: Location,
        values: &KeyRows<'_>,
        watcher: &Watcher,
        write: &mut dyn FnMut(),
    ) -> Result<(), Location> {
        let key = key_of(&mut self.contents, values);
        if values.spec().layout.unique {
            self.contents.rival(&self.mirror, &key, at).map_or(Ok(()), Err)?;
        }
        write();
        if values.spec().layout.sum.is_some() {
            // The totals need the lists of a whole upkeep, which the caller runs next.
            return Ok(());
        }
        self.set_key(at, key);
        self.contents.report(&self.mirror, values.spec(), &mut self.unreported);
        // The only dirty row is the one that was just taken in.
        if watcher.take_lone_write().is_none() {
            watcher.drain(&mut self.dirty);
        }
        Ok(())
    }

    fn shrink_to_fit(&mut self, keep: bool) {
        if !keep {
            self.mirror = Mirror::default();
        }
        self.mirror.shrink_to_fit();
        self.contents.shrink_to_fit(&self.mirror);
        (self.dirty, self.changes, self.keys) = (Dirty::default(), Changes::default(), Vec::new());
    }

    fn version(&self) -> u64 {
        self.version
    }

    fn unreported(&mut self) -> &mut Vec<Duplicate> {
        &mut self.unreported
    }

    fn stats(&self) -> IndexStats {
        let buffers = self.changes.bytes() + self.dirty.bytes() + bytes_of(&self.unreported);
        IndexStats {
            entries: self.contents.entries(&self.mirror),
            bytes: self.mirror.bytes() + self.contents.bytes() + buffers,
            ..self.stats
        }
    }

    fn members(&self) -> usize {
        self.mirror.len()
    }

    fn each_member(&self, each: &mut dyn FnMut(Location)) {
        for stretch in self.mirror.stretches() {
            for position in 0..stretch.seen.len() {
                each(stretch.at(position));
            }
        }
    }

    fn is_member(&self, at: Location) -> bool {
        self.mirror.get(at).is_some()
    }

    fn is_visible(&self, at: Location) -> bool {
        self.contents.is_visible(&self.mirror, at)
    }

    fn visible(&self) -> usize {
        self.contents.visible(&self.mirror)
    }

    fn visible_entries(&self, at: Location, entries: &mut Vec<Entry>) {
        self.contents.visible_entries(&self.mirror, at, entries);
    }

    fn entry_rows(&self) -> EntryRows<'_> {
        self.contents.entry_rows()
    }

    fn rank(&self, entry: Entry) -> Option<u32> {
        self.contents.rank(&self.mirror, entry)
    }

    fn in_order(&self, due: Option<u64>, each: &mut dyn FnMut(&[Location])) {
        self.contents.in_order(&self.mirror, due, each);
    }
}

impl<T: Contents> Engine<T> {
    pub fn new(layout: Layout) -> Self {
        let (mirror, version, unreported, stats, rebuilt_last) = Default::default();
        let (contents, dirty, changes, keys) =
            (T::new(layout), Dirty::default(), Changes::default(), Vec::new());
        Self { mirror, contents, version, unreported, stats, rebuilt_last, dirty, changes, keys }
    }

    /// Takes in the key that a member has now.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_key(&mut self, at: Location, key: T::Key) {
        let seen = &mut self.mirror[at];
        self.stats.rows_examined += 1;
        if key != seen.key {
            let old = std::mem::replace(&mut seen.key, key);
            let new = seen.member(at);
            self.contents.rekey(&self.mirror, old, new);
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
        let most = self.contents.most_changes(self.mirror.len());
        for dirty in 0..self.dirty.archetypes.len() {
            match &columns.spec().per_row {
                None => self.examine(columns, dirty, most),
                Some(members) => self.examine_row_by_row(columns, members, dirty, most),
            }
        }
        let rebuild = self.changes.exceed(most);
        self.version += u64::from(!self.changes.only_moves(storage, &self.mirror));
        if rebuild {
            self.contents.rebuild(&self.mirror, columns.threads());
            self.stats.rebuilds += 1;
        } else {
            self.contents.patch(&self.mirror, &self.changes.gone, &self.changes.arrived);
        }
        if !(rebuild && self.rebuilt_last) {
            self.contents.release_scratch();
        }
        self.rebuilt_last = rebuild;
    }

    /// [`Self::examine`] where sparse components decide which rows are members. No other's key is read.
    #[inline(never)]
    fn examine_row_by_row(
        &mut self,
        columns: &KeyColumns<'_>,
        members: &RowFilter,
        dirty: usize,
        most: usize,
    ) {
        let DirtyArchetype { archetype, listed, tail, .. } = self.dirty.archetypes[dirty].clone();
        let entities = columns.storage().archetype(archetype).entities();
        let later = members.rows_from(columns.storage().archetype(archetype), tail);
        let mut lost = self.mirror.rows_from(archetype, tail);
        remove_all(&mut lost, &later);
        for &row in self.dirty.rows[listed].iter().chain(&later).chain(&lost) {
            let (at, mut seen) = (Location { archetype, row }, None);
            if let Some(&entity) = entities.get(row as usize) {
                seen = columns
                    .read_one(at, |row| Seen { key: key_of(&mut self.contents, row), entity });
                self.stats.rows_examined += u64::from(seen.is_some());
            }
            self.changes.replace(&mut self.mirror, at, seen);
            self.changes.abandon_past(most, columns.storage());
        }
    }

    /// Brings one archetype's mirror up to date.
    #[inline(never)]
    fn examine(&mut self, columns: &KeyColumns<'_>, dirty: usize, most: usize) {
        let DirtyArchetype { archetype, listed, tail, moved } =
            self.dirty.archetypes[dirty].clone();
        let entities = columns.storage().archetype(archetype).entities();
        let (changes, keys) = (&mut self.changes, &mut self.keys);
        let mut read = |rows: Rows<'_>, len, keys: &mut Vec<_>| {
            keys.clear();
            keys.resize_with(len, T::Key::default);
            columns.read(archetype, rows, len, |rows| self.contents.read(rows, keys));
        };
        self.mirror.stamp(archetype, entities.len(), &self.dirty.rows[listed.clone()], tail);
        let seen = self.mirror.rows_mut(archetype, entities.len());
        let both = seen.len().min(entities.len());
        let tail = both.min(tail as usize);
        let listed = &self.dirty.rows[listed];
        let listed = &listed[..listed.partition_point(|&row| (row as usize) < tail)];
        self.stats.rows_examined += (listed.len() + entities.len() - tail) as u64;

        for rows in listed.chunks(BATCH) {
            for &row in rows {
                prefetch(seen.as_ptr().wrapping_add(row as usize));
            }
            read(Rows::Listed(rows), rows.len(), keys);
            changes.compare((archetype, seen), keys, Rows::Listed(rows), moved.then_some(entities));
            changes.abandon_past(most, columns.storage());
        }
        for first in (tail as u32..both as u32).step_by(BATCH) {
            read(Rows::From(first), BATCH.min(both - first as usize), keys);
            changes.compare((archetype, seen), keys, Rows::From(first), Some(entities));
            changes.abandon_past(most, columns.storage());
        }

        changes.truncate(archetype, seen, both);
        reserve_tight(seen, entities.len() - both);
        for first in (both..entities.len()).step_by(BATCH) {
            let rows = first..entities.len().min(first + BATCH);
            read(Rows::From(first as u32), rows.len(), keys);
            changes.extend(archetype, seen, keys, &entities[rows]);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn key_of<T: Contents>(contents: &mut T, row: &KeyRows<'_>) -> T::Key {
    let mut key = T::Key::default();
    contents.read(row, std::slice::from_mut(&mut key));
    key
}

/// Both lists ascend.
fn remove_all(rows: &mut Vec<u32>, unwanted: &[u32]) {
    let mut unwanted = unwanted.iter().peekable();
    rows.retain(|row| {
        while unwanted.next_if(|&next| next < row).is_some() {}
        unwanted.peek() != Some(&row)
    });
}
