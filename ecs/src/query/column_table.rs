//! The way from an archetype to the columns that a plan reaches in it.

use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::storage::{ArchetypeMap, ArchetypeMapRef, Column, Storage};
use std::rc::Rc;

/// Each archetype has a stretch of both lists: a place for its entities, then one for each term.
#[derive(Default)]
pub(super) struct ColumnTable {
    /// Where each archetype's first term is.
    firsts: ArchetypeMap<u32>,
    /// The same by position, for the archetypes below `DIRECT`. Zero for one that is not listed.
    direct: Vec<u32>,
    columns: Vec<Option<Rc<Column>>>,
    /// Where the values start. Null for a column that is sparse or absent.
    starts: Vec<*mut u8>,
    terms: usize,
}

/// A borrowed table, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct ColumnTableRef<'a> {
    pub firsts: ArchetypeMapRef<'a, u32>,
    pub direct: &'a [u32],
    pub columns: &'a [Option<Rc<Column>>],
    pub starts: &'a [*mut u8],
}

impl ColumnTable {
    /// Few worlds have more archetypes, and a plan spends at most 2 KiB on them (`GetRandom`).
    const DIRECT: usize = 512;

    #[inline]
    pub fn as_ref(&self) -> ColumnTableRef<'_> {
        ColumnTableRef {
            firsts: self.firsts.as_ref(),
            direct: &self.direct,
            columns: &self.columns,
            starts: &self.starts,
        }
    }

    /// Where an archetype's first term is, if it is listed.
    #[inline]
    pub fn first(&self, archetype: ArchetypeIdx) -> Option<u32> {
        self.firsts.get(archetype).copied()
    }

    /// Lists an archetype, or looks at its columns again. It gives [`Self::first`].
    pub fn list(&mut self, at: ArchetypeIdx, terms: &[ComponentIdx], storage: &Storage) -> u32 {
        self.terms = terms.len();
        let first = self.first(at).unwrap_or_else(|| {
            let first = self.columns.len() + 1;
            self.columns.resize(first + terms.len(), None);
            self.starts.resize(first + terms.len(), std::ptr::null_mut());
            *self.firsts.entry(at) = u32::try_from(first).expect("a plan is too large");
            if at.get() < Self::DIRECT {
                self.direct.resize(self.direct.len().max(at.get() + 1), 0);
                self.direct[at.get()] = first as u32;
            }
            first as u32
        });
        for (column, &term) in self.columns[first as usize..].iter_mut().zip(terms) {
            *column = storage.archetype(at).column(term).cloned();
        }
        self.follow(at, storage);
        first
    }

    /// After an archetype's rows have moved to other memory.
    pub fn follow(&mut self, at: ArchetypeIdx, storage: &Storage) {
        let Some(first) = self.first(at).map(|first| first as usize) else { return };
        self.starts[first - 1] = storage.archetype(at).entities_start().cast_mut().cast();
        for term in first..first + self.terms {
            self.starts[term] =
                self.columns[term].as_ref().map_or(std::ptr::null_mut(), |column| column.start());
        }
    }
}
