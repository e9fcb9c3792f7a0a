//! The way from an archetype to the columns that a plan reaches in it.

#![allow(unsafe_code, reason = "every access to a row looks here, and is spared a bounds check")]

use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::storage::{ArchetypeMap, ArchetypeMapRef, Column, Storage};
use std::rc::Rc;

/// Each archetype has a position. Both lists have a line with a place for each position: one for the
/// entities, then one for each term.
#[derive(Default)]
pub(super) struct ColumnTable {
    positions: ArchetypeMap<u32>,
    /// So many of the world's first archetypes have their own number as their position, listed or not.
    /// Those are found without a load (`GetRandom`).
    direct: usize,
    /// How many positions are given out.
    len: usize,
    /// Whether a listed archetype is not among those, or is of transient entities.
    has_unusual: bool,
    columns: Vec<Option<Rc<Column>>>,
    /// Where the values start. Null for a column that is sparse or absent, and for the entities of an
    /// archetype that is not listed.
    starts: Vec<*mut u8>,
    /// The length of a line.
    line: usize,
}

/// A borrowed table, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct ColumnTableRef<'a> {
    positions: ArchetypeMapRef<'a, u32>,
    direct: usize,
    pub line: usize,
    pub has_unusual: bool,
    pub columns: &'a [Option<Rc<Column>>],
    pub starts: &'a [*mut u8],
}

impl<'a> ColumnTableRef<'a> {
    /// An archetype's position, if it is listed. The compiler takes the first test out of a loop.
    #[inline(always)]
    pub fn position(&self, archetype: ArchetypeIdx) -> Option<usize> {
        if self.has_unusual {
            return Some(*self.positions.get(archetype)? as usize);
        }
        let position = (archetype.get() < self.direct).then_some(archetype.get())?;
        // SAFETY: each of those archetypes has a place in the first line.
        (!unsafe { self.starts.get_unchecked(position) }.is_null()).then_some(position)
    }

    /// One term's column in the archetype at this position.
    #[inline]
    pub fn column(&self, position: usize, term: usize) -> Option<&'a Column> {
        self.columns[(term + 1) * self.line + position].as_deref()
    }
}

impl ColumnTable {
    /// Few worlds have more archetypes, and a plan spends 4 KiB a term on them at most.
    const MOST_DIRECT: usize = 256;

    #[inline]
    pub fn as_ref(&self) -> ColumnTableRef<'_> {
        let Self { direct, line, has_unusual, ref columns, ref starts, .. } = *self;
        let positions = self.positions.as_ref();
        ColumnTableRef { positions, direct, line, has_unusual, columns, starts }
    }

    /// An archetype's position, if it is listed.
    #[inline]
    pub fn position(&self, archetype: ArchetypeIdx) -> Option<u32> {
        self.positions.get(archetype).copied()
    }

    /// Lists an archetype, or looks at its columns again. It gives [`Self::position`]. The terms are the
    /// same in every call.
    pub fn list(&mut self, at: ArchetypeIdx, terms: &[ComponentIdx], storage: &Storage) -> u32 {
        let position = self.position(at).unwrap_or_else(|| self.add(at, terms.len() + 1));
        self.has_unusual |= at.get() >= self.direct || storage.archetype(at).is_transient;
        for (line, &term) in (1..).zip(terms) {
            let column = storage.archetype(at).column(term).cloned();
            self.columns[line * self.line + position as usize] = column;
        }
        self.follow(at, storage);
        position
    }

    fn add(&mut self, at: ArchetypeIdx, lines: usize) -> u32 {
        let can_extend = self.direct == self.len && at.get() < Self::MOST_DIRECT;
        let direct = if can_extend { self.direct.max(at.get() + 1) } else { self.direct };
        let position = if at.get() < direct { at.get() } else { self.len };
        let len = self.len.max(position + 1);
        if len > self.line {
            self.lengthen(len.next_power_of_two(), lines);
        }
        (self.direct, self.len, *self.positions.entry(at)) = (direct, len, position as u32);
        position as u32
    }

    fn lengthen(&mut self, line: usize, lines: usize) {
        let mut columns = vec![None; line * lines];
        let mut starts = vec![std::ptr::null_mut(); line * lines];
        for old in 0..self.starts.len() {
            let new = old / self.line * line + old % self.line;
            (columns[new], starts[new]) = (self.columns[old].take(), self.starts[old]);
        }
        (self.columns, self.starts, self.line) = (columns, starts, line);
    }

    /// After an archetype's rows have moved to other memory.
    pub fn follow(&mut self, at: ArchetypeIdx, storage: &Storage) {
        let Some(position) = self.position(at).map(|position| position as usize) else { return };
        self.starts[position] = storage.archetype(at).entities_start().cast_mut().cast();
        for term in (position + self.line..self.starts.len()).step_by(self.line) {
            self.starts[term] =
                self.columns[term].as_ref().map_or(std::ptr::null_mut(), |column| column.start());
        }
    }
}
