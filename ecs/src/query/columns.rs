//! From a plan's terms to pointers into one archetype's columns.

#![allow(unsafe_code, reason = "trusts a row to take the terms that it asked for")]

use super::Finder;
use super::column_table::ColumnTableRef;
use crate::component::{Descriptor, Stored};
use crate::entity::{ArchetypeIdx, Entity};
use crate::storage::{Column, Storage};

/// The rows that written columns mark in the journal.
#[derive(Clone, Copy)]
pub(super) enum HandedOut<'a> {
    Row(u32),
    Rows(u32, u32),
    /// The first, and all of them.
    Listed(u32, &'a [u32]),
    /// The rows from this one on.
    MarkedAlready(u32),
}

/// One archetype's columns, in the order in which they were asked of the builder.
#[derive(Clone)]
pub struct Columns<'a> {
    table: ColumnTableRef<'a>,
    position: usize,
    /// The place of the next term.
    next: usize,
    storage: &'a Storage,
    at: ArchetypeIdx,
    handed_out: HandedOut<'a>,
}

impl<'a> Columns<'a> {
    /// The archetype comes with its position in the plan's table.
    #[inline]
    pub(super) fn new(
        finder: &Finder<'a>,
        (at, position): (ArchetypeIdx, usize),
        handed_out: HandedOut<'a>,
    ) -> Self {
        let Finder { table, storage, .. } = *finder;
        Self { table, position, next: table.line + position, storage, at, handed_out }
    }

    #[inline]
    pub(crate) fn skip(&mut self, terms: usize) {
        self.next += terms * self.table.line;
    }

    /// # Safety
    /// There is a next term.
    #[inline]
    unsafe fn take(&mut self) -> Option<&'a Column> {
        // SAFETY: the caller's promise.
        let column = unsafe { self.table.columns.get_unchecked(self.next) };
        self.skip(1);
        column.as_deref()
    }

    /// The first of the rows that are entered. The others have what it has, beside it.
    #[inline]
    fn row(&self) -> u32 {
        let (HandedOut::Row(row)
        | HandedOut::Rows(row, _)
        | HandedOut::Listed(row, _)
        | HandedOut::MarkedAlready(row)) = self.handed_out;
        row
    }

    /// Whether the rows have the next term's component, which is `T`.
    ///
    /// # Safety
    /// There is a next term.
    #[inline]
    pub(crate) unsafe fn has<T: Stored>(&mut self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.take() }.is_some_and(|own| own.has_typed::<T>(self.row()))
    }

    /// # Safety
    /// There is a next term, and the rows have its component.
    #[inline]
    pub(crate) unsafe fn read<T: Stored>(&mut self) -> *const T {
        // SAFETY: the caller's promise.
        unsafe { self.take_values::<T>() }.1
    }

    /// # Safety
    /// As for `read`.
    #[inline]
    pub(crate) unsafe fn write<T: Stored>(&mut self) -> *mut T {
        // SAFETY: the caller's promise.
        let (column, origin) = unsafe { self.take_values() };
        self.mark(column);
        origin
    }

    #[inline]
    fn mark(&self, column: &Column) {
        match self.handed_out {
            HandedOut::Row(row) => column.writes.mark(row),
            HandedOut::Rows(start, end) if !column.writes.is_empty() => {
                std::hint::cold_path();
                let all = (end - start) as usize == self.storage.archetype(self.at).len();
                column.writes.mark_range(start..end, all && !column.component.is_sparse());
            }
            HandedOut::Listed(_, rows) if !column.writes.is_empty() => {
                column.writes.mark_each(rows)
            }
            _ => {}
        }
    }

    /// The next term's column, and where its row 0 is or would be.
    ///
    /// # Safety
    /// As for `read`.
    #[inline]
    unsafe fn take_values<T: Stored>(&mut self) -> (&'a Column, *mut T) {
        // SAFETY: the caller's promise.
        let (column, start) = unsafe { self.take_present() };
        if const { Descriptor::of::<T>().is_sparse() }
            && (!Descriptor::of::<T>().is_dynamic() || start.is_null())
        {
            return (column, column.origin_typed(self.row()));
        }
        (column, start.cast())
    }

    /// # Safety
    /// As for `read`.
    #[inline]
    unsafe fn take_present(&mut self) -> (&'a Column, *mut u8) {
        // SAFETY: the caller's promise.
        let (start, column) = unsafe {
            (*self.table.starts.get_unchecked(self.next), self.take().unwrap_unchecked())
        };
        debug_assert_eq!(start, column.start());
        (column, start)
    }

    #[inline]
    pub(crate) fn entities(&self) -> *const Entity {
        // SAFETY: the table's first line has a place for them.
        let start = unsafe { *self.table.starts.get_unchecked(self.position) }.cast_const().cast();
        debug_assert_eq!(start, self.storage.archetype(self.at).entities_start());
        start
    }
}
