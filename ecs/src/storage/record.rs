//! The record of changes: what ordinary entities had that was handed out mutably or moved since a
//! reader last looked.
//! Snapshots, checksums and replication each keep one, and it costs nothing until its first use.

use super::dirty::{DirtyFlag, DirtyRows, NO_TAIL};
use super::{Column, Storage};
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::ArchetypeIdx;
use crate::support::BitSet;
use std::ops::Range;
use std::rc::Rc;

/// Stretches of rows in no order. They may overlap, and reach past the end of their list.
pub(crate) type ChangedRows = Vec<Range<usize>>;

pub(crate) struct Record {
    /// Which columns it follows.
    covers: fn(&Descriptor) -> bool,
    /// How much of the storage's layout it has met.
    met: usize,
    archetypes: Vec<Option<Followed>>,
    flag: Rc<DirtyFlag>,
    /// One for every [`GROUP`] archetypes.
    groups: Vec<Rc<DirtyFlag>>,
    /// The archetypes that had volatile values at the last look.
    volatile: Vec<ArchetypeIdx>,
    /// The last looks at the entity table and at the hierarchy.
    looks: [u64; 2],
}

const GROUP: usize = 32;

struct Followed {
    moves: Rc<DirtyRows>,
    columns: Vec<FollowedColumn>,
}

struct FollowedColumn {
    column: Rc<Column>,
    writes: Rc<DirtyRows>,
    is_volatile: bool,
    /// See [`Record::look_keeping_bits`].
    kept: BitSet,
}

/// Takes a column's marks. It is also given the rows that have moved.
type Take = fn(&mut FollowedColumn, &ChangedRows) -> ChangedRows;

/// What has changed between two looks.
pub(crate) struct Changes {
    /// Ascending.
    pub archetypes: Vec<ChangedArchetype>,
    /// The indexes of ordinary entities that came or went, apart from new slots at the table's end.
    pub slots: ChangedRows,
    /// Those whose parent, children or siblings changed.
    pub links: ChangedRows,
}

pub(crate) struct ChangedArchetype {
    pub at: ArchetypeIdx,
    /// The rows that may hold another entity, or none any more.
    pub moved: ChangedRows,
    /// Each covered column, with those rows and the ones whose value was handed out, came or went. A
    /// [volatile](Descriptor::is_volatile) one has all its rows here, at every look.
    pub columns: Vec<(ComponentIdx, ChangedRows)>,
}

impl Changes {
    pub fn of(&self, at: ArchetypeIdx) -> Option<&ChangedArchetype> {
        Some(&self.archetypes[self.archetypes.binary_search_by_key(&at, |one| one.at).ok()?])
    }
}

impl Record {
    pub fn new(covers: fn(&Descriptor) -> bool) -> Self {
        let (met, archetypes, flag, groups, volatile, looks) = Default::default();
        Self { covers, met, archetypes, flag, groups, volatile, looks }
    }

    /// The changes since the last call. At the first, everything has changed. A reader that fails to
    /// take them in must [`stop`](Self::stop).
    pub fn look(&mut self, storage: &Storage) -> Changes {
        self.look_with(storage, |column, moved| {
            let mut rows = column.writes.take_stretches();
            rows.extend_from_slice(moved);
            rows
        })
    }

    /// The same for a reader that asks about few rows, however many were written. A column's rows are only
    /// stretches without an end. The others that were written are its [`bits`](Self::bits).
    pub fn look_keeping_bits(&mut self, storage: &Storage) -> Changes {
        self.look_with(storage, |FollowedColumn { writes, kept, .. }, _| {
            let (mut rows, tail) = writes.drain();
            kept.clear();
            std::mem::swap(kept, &mut rows);
            Vec::from_iter((tail != NO_TAIL).then_some(tail as usize..usize::MAX))
        })
    }

    /// For each column of an archetype that had changed at the last look.
    pub fn bits(&self, at: ArchetypeIdx) -> impl Iterator<Item = &BitSet> {
        self.archetypes[at.get()].iter().flat_map(|followed| &followed.columns).map(|own| &own.kept)
    }

    fn look_with(&mut self, storage: &Storage, take: Take) -> Changes {
        for &at in &storage.layout[std::mem::replace(&mut self.met, storage.layout.len())..] {
            if !storage.archetype(at).is_transient {
                self.follow(at, storage);
            }
        }
        let mut changed = std::mem::take(&mut self.volatile);
        let groups = if self.flag.lower() { &self.groups[..] } else { &[] };
        for (first, _) in (0..).step_by(GROUP).zip(groups).filter(|(_, flag)| flag.lower()) {
            for (at, followed) in (first as u32..).zip(self.archetypes[first..].iter().take(GROUP))
            {
                changed.extend(
                    followed.as_ref().filter(|one| one.is_dirty()).map(|_| ArchetypeIdx(at)),
                );
            }
        }
        changed.sort_unstable();
        changed.dedup();
        Changes {
            archetypes: changed.into_iter().map(|at| self.take(at, storage, take)).collect(),
            slots: storage.entities.stamps().look(&mut self.looks[0]),
            links: storage.hierarchy.stamps().look(&mut self.looks[1]),
        }
    }

    fn take(&mut self, at: ArchetypeIdx, storage: &Storage, take: Take) -> ChangedArchetype {
        let Followed { moves, columns } =
            self.archetypes[at.get()].as_mut().expect("it is followed");
        let (moved, has_rows) = (moves.take_stretches(), storage.archetype(at).len() > 0);
        let column = |own: &mut FollowedColumn| {
            let mut rows = take(own, &moved);
            if own.is_volatile && has_rows && !own.column.is_empty() {
                rows.push(0..usize::MAX);
                self.volatile.push(at);
            }
            (own.column.component, rows)
        };
        ChangedArchetype { at, columns: columns.iter_mut().map(column).collect(), moved }
    }

    /// Follows an archetype, or those of its columns that are new.
    fn follow(&mut self, at: ArchetypeIdx, storage: &Storage) {
        let (archetype, len) = (storage.archetype(at), self.archetypes.len().max(at.get() + 1));
        self.archetypes.resize_with(len, || None);
        self.groups.resize_with(len.div_ceil(GROUP), || DirtyFlag::below(&self.flag));
        let all_dirty = || {
            let rows = DirtyRows::new(&self.groups[at.get() / GROUP]);
            rows.mark_from(0);
            rows
        };
        let followed = self.archetypes[at.get()].get_or_insert_with(|| {
            let moves = all_dirty();
            archetype.moves.add(&moves);
            archetype.followed.set(true);
            Followed { moves, columns: Vec::new() }
        });
        for column in archetype.all_columns() {
            let descriptor = &storage.components.info(column.component).descriptor;
            let is_new = !followed.columns.iter().any(|known| Rc::ptr_eq(&known.column, column));
            if is_new && (self.covers)(descriptor) {
                let writes = all_dirty();
                column.writes.add(&writes);
                column.presence.add(&writes);
                column.followed.set(true);
                let (column, is_volatile) = (column.clone(), descriptor.is_volatile());
                followed.columns.push(FollowedColumn {
                    column,
                    writes,
                    is_volatile,
                    kept: BitSet::default(),
                });
            }
        }
    }

    /// Stops following the storage, and is as new.
    pub fn stop(&mut self, storage: &Storage) {
        let old = std::mem::replace(self, Self::new(self.covers));
        for (archetype, followed) in storage.archetypes.iter().zip(old.archetypes) {
            let Some(Followed { moves, columns }) = followed else { continue };
            archetype.moves.remove(&moves);
            for FollowedColumn { column, writes, .. } in columns {
                column.writes.remove(&writes);
                column.presence.remove(&writes);
            }
        }
    }
}

impl Followed {
    fn is_dirty(&self) -> bool {
        self.moves.may_have_rows()
            || self.columns.iter().any(|column| column.writes.may_have_rows())
    }
}
