//! Values of a type that is known only at run time, for some rows out of many.

#![allow(unsafe_code, reason = "type-erased memory")]

use super::{BitSet, Buffer, Item, bytes_of};

/// A bit for each row, and a page of room wherever a row has a value. Its owner drops the values.
pub(crate) struct Pages {
    present: BitSet,
    pages: Vec<Page>,
    /// The room of the page that was emptied last, so that a value which comes and goes allocates
    /// nothing.
    spare: Option<Box<Buffer>>,
    /// The logarithm of the rows to a page.
    shift: u32,
    item: Item,
}

struct Page {
    /// Where row 0 would be, if the page reached back to it.
    origin: *mut u8,
    values: u32,
    room: Option<Box<Buffer>>,
}

impl Pages {
    /// With what it takes to keep a page, that is under 4 KiB.
    const MOST_BYTES: usize = 4096 - 256;

    pub fn new(item: Item) -> Self {
        let shift =
            Self::MOST_BYTES.checked_div(item.size()).map_or(31, |rows| rows.max(1).ilog2());
        Self { present: BitSet::default(), pages: Vec::new(), spare: None, shift, item }
    }

    pub fn bytes(&self) -> usize {
        let rooms = self.pages.iter().flat_map(|page| &page.room).chain(&self.spare);
        rooms.map(|room| room.bytes()).sum::<usize>() + self.present.bytes() + bytes_of(&self.pages)
    }

    #[inline]
    pub fn present(&self) -> &BitSet {
        &self.present
    }

    /// Among the rows from `64 * word` on, a bit for each that starts a page.
    #[inline]
    pub fn page_starts(&self, word: usize) -> u64 {
        const EVERY: [u64; 6] = [!0, !0 / 0x3, !0 / 0xF, !0 / 0xFF, !0 / 0xFFFF, !0 / 0xFFFF_FFFF];
        let first = || u64::from(word.trailing_zeros() + 6 >= self.shift);
        EVERY.get(self.shift as usize).copied().unwrap_or_else(first)
    }

    /// Where row 0 would be, if the page of a row that has a value reached back to it.
    #[inline]
    pub fn origin(&self, row: u32) -> *mut u8 {
        self.pages[(row >> self.shift) as usize].origin
    }

    /// The address of a row's value. It has one.
    #[inline]
    pub fn at(&self, row: u32) -> *mut u8 {
        self.origin(row).wrapping_add((row as usize).wrapping_mul(self.item.size()))
    }

    /// Gives room to a row that has no value.
    #[inline]
    pub fn occupy(&mut self, row: u32) -> *mut u8 {
        debug_assert!(!self.present.contains(row));
        match self.pages.get_mut((row >> self.shift) as usize) {
            Some(page) if page.values > 0 => page.values += 1,
            _ => self.add_page(row >> self.shift),
        }
        self.present.insert(row);
        self.at(row)
    }

    #[cold]
    fn add_page(&mut self, number: u32) {
        let room = self.spare.take().unwrap_or_else(|| Box::new(Buffer::new(self.item)));
        room.grow(0, 1 << self.shift);
        let before = ((number as usize) << self.shift).wrapping_mul(self.item.size());
        let absent = || Page { origin: std::ptr::null_mut(), values: 0, room: None };
        self.pages.resize_with(self.pages.len().max(number as usize + 1), absent);
        self.pages[number as usize] =
            Page { origin: room.start().wrapping_sub(before), values: 1, room: Some(room) };
    }

    /// Takes the room from a row whose value has been moved out or dropped.
    #[inline]
    pub fn vacate(&mut self, row: u32) {
        debug_assert!(self.present.contains(row));
        self.present.remove(row);
        let page = &mut self.pages[(row >> self.shift) as usize];
        page.values -= 1;
        if page.values == 0 {
            std::hint::cold_path();
            self.spare = page.room.take();
        }
    }

    /// Moves a value to a row that has none, here or in `other`.
    ///
    /// # Safety
    /// `from` has a value, `to` has none, and `other` is of the same type.
    #[inline]
    pub unsafe fn relocate(&mut self, from: u32, other: Option<&mut Self>, to: u32) {
        let (value, size) = (self.at(from), self.item.size());
        // SAFETY: the caller's promise. Pages do not move when others are added.
        unsafe { value.copy_to_nonoverlapping(other.unwrap_or(self).occupy(to), size) };
        self.vacate(from);
    }

    pub fn shrink_to_fit(&mut self) {
        let used = self.pages.iter().rposition(|page| page.values > 0);
        self.pages.truncate(used.map_or(0, |last| last + 1));
        self.pages.shrink_to_fit();
        self.present.shrink_to_fit();
        self.spare = None;
    }
}
