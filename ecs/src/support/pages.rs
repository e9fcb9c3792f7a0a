//! Values of a type that is known only at run time, for some rows out of many.

#![allow(unsafe_code, reason = "type-erased memory")]

use super::{BitSet, Item, bytes_of};
use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// A bit for each row, and a page of room wherever a row has a value. Its owner drops the values.
///
/// Its calls take the size of a value again, so that typed code gets them with a constant.
pub(crate) struct Pages {
    present: BitSet,
    pages: Vec<Option<NonNull<u8>>>,
    /// The page that was emptied last, so that a value which comes and goes allocates nothing.
    spare: Option<NonNull<u8>>,
    /// Of a page.
    layout: Layout,
}

/// The logarithm of the rows to a page. With what it takes to keep one, a page is under 4 KiB.
#[inline]
const fn shift(size: usize) -> u32 {
    match (4096_usize - 64).checked_div(size) {
        Some(rows) => (rows | 1).ilog2(),
        None => 31,
    }
}

impl Pages {
    pub fn new(item: Item) -> Self {
        let layout = Layout::from_size_align(item.size() << shift(item.size()), item.align());
        let layout = layout.expect("a page is no larger than 4 KiB, or than one value");
        Self { present: BitSet::default(), pages: Vec::new(), spare: None, layout }
    }

    pub fn bytes(&self) -> usize {
        let pages = self.pages.iter().flatten().chain(&self.spare).count();
        pages * self.layout.size() + self.present.bytes() + bytes_of(&self.pages)
    }

    #[inline]
    pub fn present(&self) -> &BitSet {
        &self.present
    }

    /// Among the rows from `64 * word` on, a bit for each that starts a page.
    #[inline]
    pub fn page_starts(word: usize, size: usize) -> u64 {
        const EVERY: [u64; 6] = [!0, !0 / 0x3, !0 / 0xF, !0 / 0xFF, !0 / 0xFFFF, !0 / 0xFFFF_FFFF];
        let first = || u64::from(word.trailing_zeros() + 6 >= shift(size));
        EVERY.get(shift(size) as usize).copied().unwrap_or_else(first)
    }

    /// Of the page for a row.
    #[inline]
    pub fn number(row: u32, size: usize) -> u32 {
        row >> shift(size)
    }

    /// The address of a row's value, if it has one.
    #[inline]
    pub fn at(&self, row: u32, size: usize) -> *mut u8 {
        let page = self.pages[(row >> shift(size)) as usize];
        let within = row as usize & ((1 << shift(size)) - 1);
        page.map_or(std::ptr::null_mut(), NonNull::as_ptr).wrapping_add(within * size)
    }

    /// Gives room to a row that has no value.
    #[inline]
    pub fn occupy(&mut self, row: u32, size: usize) -> *mut u8 {
        debug_assert!(!self.present.contains(row));
        let number = (row >> shift(size)) as usize;
        let page =
            self.pages.get(number).copied().flatten().unwrap_or_else(|| self.add_page(number));
        self.present.insert(row);
        page.as_ptr().wrapping_add((row as usize & ((1 << shift(size)) - 1)) * size)
    }

    #[cold]
    fn add_page(&mut self, number: usize) -> NonNull<u8> {
        self.pages.resize(self.pages.len().max(number + 1), None);
        let page = self.spare.take().or_else(|| match self.layout.size() {
            0 => Some(self.layout.dangling_ptr()),
            // SAFETY: the size is not zero.
            _ => NonNull::new(unsafe { alloc::alloc(self.layout) }),
        });
        *self.pages[number].insert(page.unwrap_or_else(|| alloc::handle_alloc_error(self.layout)))
    }

    /// Takes the room from a row whose value has been moved out or dropped.
    #[inline]
    pub fn vacate(&mut self, row: u32, size: usize) {
        debug_assert!(self.present.contains(row));
        self.present.remove(row);
        if shift(size) < 6 || self.present.word(row as usize / 64) == 0 {
            self.release_if_empty(row >> shift(size), shift(size));
        }
    }

    #[cold]
    fn release_if_empty(&mut self, page: u32, shift: u32) {
        let (first, count) = ((page as usize) << shift, 1 << shift);
        let rows = u64::MAX >> 64_usize.saturating_sub(count) << (first % 64);
        let mut words = first / 64..(first + count).div_ceil(64);
        if self.layout.size() != 0 && words.all(|word| self.present.word(word) & rows == 0) {
            let older = std::mem::replace(&mut self.spare, self.pages[page as usize].take());
            self.free(older);
        }
    }

    /// The page is its own, and is listed nowhere any more.
    fn free(&self, page: Option<NonNull<u8>>) {
        if let Some(page) = page.filter(|_| self.layout.size() != 0) {
            // SAFETY: `add_page` allocated it so.
            unsafe { alloc::dealloc(page.as_ptr(), self.layout) }
        }
    }

    /// Moves a value to a row that has none, here or in `other`.
    ///
    /// # Safety
    /// `from` has a value, `to` has none, and the values of both are of this size.
    #[inline]
    pub unsafe fn relocate(&mut self, from: u32, other: Option<&mut Self>, to: u32, size: usize) {
        let value = self.at(from, size);
        // SAFETY: the caller's promise. Pages do not move when others are added.
        unsafe { value.copy_to_nonoverlapping(other.unwrap_or(self).occupy(to, size), size) };
        self.vacate(from, size);
    }

    pub fn shrink_to_fit(&mut self) {
        let used = self.pages.iter().rposition(Option::is_some);
        self.pages.truncate(used.map_or(0, |last| last + 1));
        self.pages.shrink_to_fit();
        self.present.shrink_to_fit();
        let spare = self.spare.take();
        self.free(spare);
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.pages.iter().chain([&self.spare]).for_each(|&page| self.free(page));
    }
}
