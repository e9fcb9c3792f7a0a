//! Blocks of rows outside the world: copying one out, and writing those that a restore must.

#![allow(unsafe_code, reason = "moves values between columns and blocks")]

use super::hierarchy::Indexes;
use super::record::{ChangedArchetype, Changes};
use super::{Column, Storage, split};
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::{Buffer, Panics, Values, stretches};
use std::ops::Range;

/// The values of some rows of a column, from a multiple of 64 on.
pub(crate) struct Block {
    pub values: Values,
    /// A bit for each row that has one, if the component is sparse.
    present: Box<[u64]>,
}

impl Block {
    /// `None` if no row has a value.
    ///
    /// # Safety
    /// The rows are live, and nothing writes them. The descriptor is the column's, and this thread may
    /// clone its values.
    pub unsafe fn copy(
        column: &Column,
        rows: Range<usize>,
        descriptor: &Descriptor,
    ) -> Option<Self> {
        let (item, clone, is_copy) = (descriptor.item, descriptor.clone?, (descriptor.is_copy)());
        // SAFETY: the caller's promise, and each run's values lie side by side.
        let add = |run: Range<u32>, values: &mut Values| unsafe {
            let (first, len) = (column.at(run.start), run.len());
            match is_copy {
                true => values.append(first, len),
                false => Values::lend((first, len), item, |run| clone(run, values)),
            }
        };
        let mut values = Values::empty(item);
        if !column.component.is_sparse() {
            add(rows.start as u32..rows.end as u32, &mut values);
            return Some(Self { values, present: Box::default() });
        }
        let words = rows.start / 64..rows.end.div_ceil(64);
        let present = Box::from_iter(words.clone().map(|word| column.word(word)));
        values.reserve(present.iter().map(|word| word.count_ones() as usize).sum());
        for (run, _) in words.flat_map(|word| split(word, column.word(word), column.breaks(word))) {
            add(run, &mut values);
        }
        (values.len() > 0).then_some(Self { values, present })
    }

    /// Those of its `rows` that have a value, in stretches.
    pub fn occupied(&self, rows: Range<usize>) -> impl Iterator<Item = Range<u32>> {
        let all = self.present.is_empty().then_some(rows.start as u32..rows.end as u32);
        let words = self.present.iter().zip((rows.start as u32..).step_by(64));
        words.flat_map(|(&word, first)| stretches(word, first)).chain(all)
    }
}

/// What makes one archetype equal to a copy of it.
pub(crate) struct TablePatch<'a> {
    pub at: ArchetypeIdx,
    pub len: usize,
    /// Each list with its first row.
    pub entities: Vec<(usize, &'a [Entity])>,
    pub columns: Vec<ColumnPatch<'a>>,
}

pub(crate) struct ColumnPatch<'a> {
    pub component: ComponentIdx,
    /// No row from this one on keeps its value.
    pub len: usize,
    /// Ascending.
    pub pieces: Vec<Piece<'a>>,
}

pub(crate) struct Piece<'a> {
    pub rows: Range<usize>,
    pub block: Option<&'a Block>,
    /// Of the block's values, unless their type is `Copy`.
    pub clones: Option<Values>,
}

/// By entity index: whether it was under a `Global`, and whether it was tagged.
type LiftedMarks = foldhash::HashMap<u32, (bool, bool)>;

impl Storage {
    /// Before patches: takes the marks from the rows that they replace, and gives each entity there with
    /// its mark and its tag.
    pub(super) fn lift_marks(&mut self, patches: &[TablePatch<'_>]) -> LiftedMarks {
        let mut lifted = LiftedMarks::default();
        for patch in patches {
            let archetype = &mut self.archetypes[patch.at.get()];
            let replaced =
                patch.entities.iter().flat_map(|&(first, list)| first..first + list.len());
            for row in replaced.chain(patch.len..archetype.len()) {
                let Some(entity) = archetype.entities.get(row) else { continue };
                let marks = (archetype.under_global.remove(row as u32), archetype.is_tagged_global);
                lifted.extend((marks != (false, false)).then_some((entity.index(), marks)));
            }
        }
        lifted
    }

    /// After them: gives the marks back, and corrects them wherever rows or links have `changed`
    /// among so many `slots`.
    pub(super) fn put_marks_back(&mut self, lifted: LiftedMarks, changed: Changes, slots: usize) {
        let linked = changed.links.into_iter().flat_map(|rows| rows.start..rows.end.min(slots));
        let mut open = Indexes::from_iter(linked.map(|index| index as u32));
        for ChangedArchetype { at: archetype, moved, .. } in changed.archetypes {
            let len = self.archetype(archetype).len();
            for row in moved.into_iter().flat_map(|rows| rows.start..rows.end.min(len)) {
                let at = Location { archetype, row: row as u32 };
                let index = self.entity_at(at).index();
                let (was_under, was_tagged) = lifted.get(&index).copied().unwrap_or_default();
                if was_under {
                    self.mark_under_global(at);
                }
                if was_tagged != self.is_tagged_global(archetype) {
                    open.extend(self.hierarchy.children(index));
                }
                open.push(index);
            }
        }
        self.update_marks(open);
    }

    /// Drops the values that a patch replaces, and moves its own in. The hierarchy, the entity table but
    /// for its locations, and the sparse columns that it does not list are the caller's to update.
    ///
    /// # Safety
    /// It has every dense column, with blocks of that type. Those and its entities fill each row that
    /// the archetype gains. The thread may touch the values.
    pub(super) unsafe fn patch(&mut self, patch: TablePatch<'_>, panics: &mut Panics) {
        let TablePatch { at, len, entities, columns } = patch;
        let before = self.archetype(at).len();
        self.reserve(at, len.saturating_sub(before));
        for ColumnPatch { component, len, pieces } in columns {
            let column = self.sparse_column(at, component);
            let is_whole = pieces.iter().map(|piece| piece.rows.len()).sum::<usize>() == len;
            // SAFETY: the caller's promise. Each row is emptied once, and only then filled.
            unsafe {
                self.empty(&column, len..before, panics);
                for piece in pieces {
                    self.empty(&column, piece.rows.start..piece.rows.end.min(before), panics);
                    fill(&column, piece, is_whole);
                }
            }
        }

        let archetype = &mut self.archetypes[at.get()];
        archetype.entities.truncate(len);
        if len != before {
            archetype.moves.mark_from(len.min(before));
        }
        for (first, list) in entities {
            let (replacing, added) = list.split_at(list.len().min(archetype.len() - first));
            archetype.entities[first..][..replacing.len()].copy_from_slice(replacing);
            archetype.entities.extend_from_slice(added);
            archetype.moves.mark_range(first as u32..(first + list.len()) as u32, false);
            for (row, &entity) in (first as u32..).zip(list) {
                self.entities.relocate(entity, Location { archetype: at, row });
            }
        }
    }

    /// # Safety
    /// The rows are live, and their values are not used again.
    unsafe fn empty(&mut self, column: &Column, rows: Range<usize>, panics: &mut Panics) {
        // SAFETY: the caller's promise, and the storage is borrowed exclusively.
        let mut drop = |row| unsafe { column.values.drop_value(column.at(row), panics) };
        if !column.component.is_sparse() {
            let rows = if column.values.item.needs_drop() { rows } else { 0..0 };
            return rows.for_each(|row| drop(row as u32));
        }
        let words = rows.start / 64..rows.end.div_ceil(64);
        let present = words.flat_map(|word| stretches(column.word(word), 64 * word as u32));
        for row in present.flatten().filter(|&row| rows.contains(&(row as usize))) {
            drop(row);
            // SAFETY: as above.
            unsafe { column.pages_mut() }.vacate(row, column.size());
            column.presence.mark(row);
        }
        self.record_presence(column);
    }
}

/// With `is_whole`, the other pieces fill the rest of the column.
///
/// # Safety
/// The rows have room and no values, and the piece is of the column's type. The caller has the storage
/// exclusively.
unsafe fn fill(column: &Column, Piece { rows, block, clones }: Piece<'_>, is_whole: bool) {
    let Some(block) = block else { return };
    let (clones, size) = (clones.map(Values::into_buffer), column.size());
    let mut source = clones.as_ref().map_or(block.values.start(), Buffer::start);
    let mut take = |count: usize, room: *mut u8| {
        // SAFETY: the values are `Copy`, or are clones whose buffer only frees its memory.
        unsafe { source.copy_to_nonoverlapping(room, count * size) };
        source = source.wrapping_add(count * size);
    };
    for run in block.occupied(rows) {
        if column.component.is_sparse() {
            // SAFETY: the caller's promise.
            run.clone().for_each(|row| take(1, unsafe { column.pages_mut() }.occupy(row, size)));
            column.note_use();
            column.presence.mark_range(run.clone(), false);
        } else {
            take(run.len(), column.at(run.start));
        }
        column.writes.mark_range(run, is_whole && !column.component.is_sparse());
    }
}
