//! When each block of a list was last written, for any number of readers.

use super::blocks::ALL_ROWS;
use super::unique_serial;
use std::cell::Cell;
use std::ops::Range;

/// Writes need no marks until someone has looked.
#[derive(Default)]
pub(crate) struct Stamps {
    /// The times of the first look and of the last, or zero.
    looks: Cell<(u64, u64)>,
    /// The last look before each block was written, and the latest of those.
    blocks: Vec<u64>,
    latest: u64,
}

impl Stamps {
    const BLOCK: usize = 1024;

    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.looks.get().1 != 0
    }

    pub fn mark_range(&mut self, rows: Range<usize>) {
        rows.clone().step_by(Self::BLOCK).chain(rows.last()).for_each(|row| self.mark(row));
    }

    #[cold]
    #[inline(never)]
    pub fn mark(&mut self, row: usize) {
        let block = row / Self::BLOCK;
        self.blocks.resize(self.blocks.len().max(block + 1), 0);
        self.latest = self.looks.get().1;
        self.blocks[block] = self.latest;
    }

    /// The rows that may have been written since a reader's `last` look, which it moves to now. That is
    /// all of them at the first look, which follows zero or a look at another list.
    pub fn look(&self, last: &mut u64) -> Vec<Range<usize>> {
        let (first, now) = (self.looks.get().0, unique_serial());
        let since = std::mem::replace(last, now);
        self.looks.set((if first == 0 { now } else { first }, now));
        if first == 0 || since < first {
            return vec![ALL_ROWS];
        }
        let blocks = if self.latest < since { &[][..] } else { &self.blocks };
        let written = blocks.iter().enumerate().filter(|&(_, &stamp)| stamp >= since);
        written.map(|(block, _)| block * Self::BLOCK..(block + 1) * Self::BLOCK).collect()
    }
}
