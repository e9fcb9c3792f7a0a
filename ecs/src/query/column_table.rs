//! The way from an archetype to the columns that a plan reaches in it.

#![allow(unsafe_code, reason = "every access to a row looks here, and is spared a bounds check")]

use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::storage::{ArchetypeMap, ArchetypeMapRef, Column, Storage};
use std::rc::Rc;

/// Each archetype has a stretch of both lists: a place for its entities, then one for each term.
#[derive(Default)]
pub(super) struct ColumnTable {
    /// Where each archetype's first term is.
    firsts: ArchetypeMap<u32>,
    /// So many of the world's first archetypes have a stretch, in their order, listed or not. Those are
    /// found without a load (`GetRandom`).
    direct: usize,
    /// Whether a listed archetype is not among those, or is of transient entities.
    has_unusual: bool,
    columns: Vec<Option<Rc<Column>>>,
    /// Where the values start. Null for a column that is sparse or absent, and for the entities of an
    /// archetype that is not listed.
    starts: Vec<*mut u8>,
    /// The length of a stretch.
    width: usize,
}

/// A borrowed table, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct ColumnTableRef<'a> {
    firsts: ArchetypeMapRef<'a, u32>,
    direct: usize,
    width: usize,
    pub has_unusual: bool,
    pub columns: &'a [Option<Rc<Column>>],
    pub starts: &'a [*mut u8],
}

impl ColumnTableRef<'_> {
    /// Where an archetype's first term is, if it is listed. The compiler takes the test out of a loop.
    #[inline(always)]
    pub fn first(&self, archetype: ArchetypeIdx) -> Option<usize> {
        if self.has_unusual {
            return Some(*self.firsts.get(archetype)? as usize);
        }
        let entities = (archetype.get() < self.direct).then(|| archetype.get() * self.width)?;
        // SAFETY: each of those archetypes has a stretch.
        (!unsafe { self.starts.get_unchecked(entities) }.is_null()).then_some(entities + 1)
    }
}

impl ColumnTable {
    /// Few worlds have more archetypes, and a plan spends 4 KiB a term on them at most.
    const MOST_DIRECT: usize = 256;

    #[inline]
    pub fn as_ref(&self) -> ColumnTableRef<'_> {
        let Self { direct, width, has_unusual, ref columns, ref starts, .. } = *self;
        ColumnTableRef { firsts: self.firsts.as_ref(), direct, width, has_unusual, columns, starts }
    }

    /// Where an archetype's first term is, if it is listed.
    #[inline]
    pub fn first(&self, archetype: ArchetypeIdx) -> Option<u32> {
        self.firsts.get(archetype).copied()
    }

    /// Lists an archetype, or looks at its columns again. It gives [`Self::first`]. The terms are the
    /// same in every call.
    pub fn list(&mut self, at: ArchetypeIdx, terms: &[ComponentIdx], storage: &Storage) -> u32 {
        self.width = terms.len() + 1;
        let first = self.first(at).unwrap_or_else(|| self.add(at));
        self.has_unusual |= at.get() >= self.direct || storage.archetype(at).is_transient;
        for (column, &term) in self.columns[first as usize..].iter_mut().zip(terms) {
            *column = storage.archetype(at).column(term).cloned();
        }
        self.follow(at, storage);
        first
    }

    fn add(&mut self, at: ArchetypeIdx) -> u32 {
        let stretches = self.starts.len() / self.width;
        let can_extend = self.direct == stretches && at.get() < Self::MOST_DIRECT;
        let direct = if can_extend { self.direct.max(at.get() + 1) } else { self.direct };
        let stretch = if at.get() < direct { at.get() } else { stretches };
        let len = stretches.max(stretch + 1) * self.width;
        let first = u32::try_from(stretch * self.width + 1).expect("a plan is too large");
        self.columns.resize(len, None);
        self.starts.resize(len, std::ptr::null_mut());
        (self.direct, *self.firsts.entry(at)) = (direct, first);
        first
    }

    /// After an archetype's rows have moved to other memory.
    pub fn follow(&mut self, at: ArchetypeIdx, storage: &Storage) {
        let Some(first) = self.first(at).map(|first| first as usize) else { return };
        self.starts[first - 1] = storage.archetype(at).entities_start().cast_mut().cast();
        for term in first..first + self.width - 1 {
            self.starts[term] =
                self.columns[term].as_ref().map_or(std::ptr::null_mut(), |column| column.start());
        }
    }
}
