//! One component's values in one archetype.

#![allow(unsafe_code, reason = "a sparse column changes its pages while plans share it")]

use super::dirty::Followers;
use crate::component::{ComponentIdx, Descriptor, Stored};
use crate::support::{Buffer, Pages};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::ops::Range;
use std::rc::Rc;

/// Plans and routes share it.
pub(crate) struct Column {
    /// A value for each row, unless the component is sparse.
    pub values: Buffer,
    /// Indexes and change filters that are told of each row that is handed out mutably.
    pub writes: Followers,
    /// Change filters, whose marks go along with a row that moves. Each column of the component has
    /// the same ones in the same order.
    pub(super) filters: Followers,
    /// Indexes that are told of each row that gains or loses a sparse component.
    pub(super) presence: Followers,
    /// A sparse component's values. They come and go only through `&mut Storage`.
    pages: UnsafeCell<Pages>,
    /// For a sparse component, shared by its columns: rises whenever a value comes, goes or moves.
    pub(super) version: Rc<Cell<u64>>,
    /// For a sparse component: whether an index, a change filter or a reader of removals names it.
    pub(super) followed: Cell<bool>,
    /// For a sparse component: its archetype's list, and whether it is on that.
    pub(super) in_use: (Rc<InUse>, Cell<bool>),
    /// Its entities are tagged `Transient` and the component is not, so `Removed` skips them as a query does.
    is_skipped: bool,
    pub component: ComponentIdx,
}

/// An archetype's sparse components that may have values, ascending. A row that leaves looks at these, and
/// not at all that the archetype has ever had.
pub(super) type InUse = RefCell<Vec<ComponentIdx>>;

impl Column {
    pub(super) fn new(
        (component, descriptor): (ComponentIdx, &Descriptor),
        is_tagged_transient: bool,
        (version, in_use): (Rc<Cell<u64>>, Rc<InUse>),
    ) -> Self {
        let (item, is_skipped) = (descriptor.item, is_tagged_transient && !descriptor.transient);
        let (writes, filters, presence) = Default::default();
        let (values, pages) = (Buffer::new(item), Pages::new(item).into());
        Self {
            values,
            writes,
            filters,
            presence,
            pages,
            version,
            followed: Cell::new(false),
            in_use: (in_use, Cell::new(false)),
            is_skipped,
            component,
        }
    }

    /// Its component, and whether readers of removals hear of the losses here.
    pub(super) fn heard(&self) -> (ComponentIdx, bool) {
        (self.component, !self.is_skipped)
    }

    /// Whoever gives a sparse column a value calls this.
    #[inline]
    pub(super) fn note_use(&self) {
        #[cold]
        fn list(column: &Column) {
            let mut list = column.in_use.0.borrow_mut();
            let at = list.partition_point(|&listed| listed < column.component);
            list.insert(at, column.component);
            column.in_use.1.set(true);
        }
        if !self.in_use.1.get() {
            list(self);
        }
    }

    /// Empty, unless the component is sparse.
    #[inline]
    pub fn pages(&self) -> &Pages {
        // SAFETY: see `pages_mut`.
        unsafe { &*self.pages.get() }
    }

    /// # Safety
    /// The caller has the storage exclusively, and uses no other result of this or `pages` meanwhile.
    #[inline]
    #[allow(clippy::mut_from_ref, reason = "the storage's `&mut` stands for the column's")]
    pub(super) unsafe fn pages_mut(&self) -> &mut Pages {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.pages.get() }
    }

    /// Whether it is sparse, and no row has a value.
    pub fn is_empty(&self) -> bool {
        self.component.is_sparse() && self.pages().present().occupied_words().next().is_none()
    }

    /// Whether one of the archetype's rows has a value.
    #[inline]
    pub fn has(&self, row: u32) -> bool {
        !self.component.is_sparse() || self.pages().present().contains(row)
    }

    /// [`Self::has`] for each of the rows from `64 * word` on.
    #[inline]
    pub fn word(&self, word: usize) -> u64 {
        if self.component.is_sparse() { self.pages().present().word(word) } else { u64::MAX }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.values.item.size()
    }

    /// The address of a row's value. It has one.
    #[inline]
    pub fn at(&self, row: u32) -> *mut u8 {
        let size = self.size();
        match self.component.is_sparse() {
            true => self.pages().at(row, size),
            false => self.values.start().wrapping_add(row as usize * size),
        }
    }

    /// Of a sparse column: which page has a row's value, if it has one.
    #[inline]
    pub fn page(&self, row: u32) -> Option<u32> {
        self.has(row).then(|| Pages::number(row, self.size()))
    }

    /// [`Self::has`] for a column of `T`s, which mostly tells whether it is sparse.
    #[inline]
    pub fn has_typed<T: Stored>(&self, row: u32) -> bool {
        !self.is_sparse_as(Descriptor::of::<T>()) || self.pages().present().contains(row)
    }

    /// The address of a row's value, if it has one. For a constant descriptor, this knows its size and
    /// whether it is sparse.
    #[inline(always)]
    pub fn value_as(&self, values: &Descriptor, row: u32) -> Option<*mut u8> {
        let size = values.item.size();
        match self.is_sparse_as(values) {
            true => self.pages().present().contains(row).then(|| self.pages().at(row, size)),
            false => Some(self.values.start().wrapping_add(row as usize * size)),
        }
    }

    /// Where the values start, unless the component is sparse.
    pub fn start(&self) -> *mut u8 {
        if self.component.is_sparse() { std::ptr::null_mut() } else { self.values.start() }
    }

    /// Where row 0 would be, were all the column's `T`s side by side with this row's.
    #[inline]
    pub fn origin_typed<T: Stored>(&self, row: u32) -> *mut T {
        match self.is_sparse_as(Descriptor::of::<T>()) {
            true => self.pages().at(row, size_of::<T>()).cast::<T>().wrapping_sub(row as usize),
            false => self.values.start().cast(),
        }
    }

    /// Whether it is sparse, given the type of its values. For a Rust type that is a constant.
    #[inline]
    pub(super) fn is_sparse_as(&self, values: &Descriptor) -> bool {
        values.is_sparse() && (!values.is_dynamic() || self.component.is_sparse())
    }

    /// Among the rows from `64 * word` on, a bit for each that cannot be in one slice with the row
    /// before it.
    #[inline]
    pub fn breaks(&self, word: usize) -> u64 {
        let (own, before) = (self.word(word), self.word(word.wrapping_sub(1)));
        let starts =
            if self.component.is_sparse() { Pages::page_starts(word, self.size()) } else { 0 };
        own ^ (own << 1 | before >> 63) | own & starts
    }

    /// The rows that have values, in stretches whose values lie side by side.
    pub fn slices(&self, len: usize) -> Vec<Range<u32>> {
        if !self.component.is_sparse() {
            return std::iter::once(0..len as u32).collect();
        }
        let mut slices = Vec::<Range<u32>>::new();
        for word in self.pages().present().occupied_words() {
            for (rows, joins) in split(word, self.word(word), self.breaks(word)) {
                match slices.last_mut() {
                    Some(last) if joins => last.end = rows.end,
                    _ => slices.push(rows),
                }
            }
        }
        slices
    }
}

/// The stretches of ones in the word at this position, cut before each of the `breaks`. Each comes
/// with whether it starts without a break.
#[inline]
pub(crate) fn split(
    word: usize,
    mut rows: u64,
    breaks: u64,
) -> impl Iterator<Item = (Range<u32>, bool)> {
    std::iter::from_fn(move || {
        let start = (rows != 0).then(|| rows.trailing_zeros())?;
        let end = ((!rows | breaks) & !1 << start).trailing_zeros();
        rows &= u64::MAX.unbounded_shl(end);
        let first = 64 * word as u32;
        Some((first + start..first + end, breaks >> start & 1 == 0))
    })
}
