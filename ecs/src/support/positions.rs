//! Where some of many numbers stand in a packed list.

use super::{BitSet, bytes_of, reserve_tight};

const PAGE: usize = 64;
const NONE: u32 = u32::MAX;

/// The bookkeeping of a sparse set. Its owner keeps the values, in a list that follows each `push` and
/// `swap_remove`.
#[derive(Clone, Default)]
pub(crate) struct Positions {
    /// A page exists only while one of its numbers is listed.
    pages: Vec<Option<Box<[u32; PAGE]>>>,
    listed: BitSet,
    /// The number at each position.
    numbers: Vec<u32>,
}

impl Positions {
    #[inline]
    pub fn get(&self, number: u32) -> Option<usize> {
        let position = self.pages.get(number as usize / PAGE)?.as_ref()?[number as usize % PAGE];
        (position != NONE).then_some(position as usize)
    }

    /// By position.
    #[inline]
    pub fn numbers(&self) -> &[u32] {
        &self.numbers
    }

    pub fn listed(&self) -> &BitSet {
        &self.listed
    }

    /// Gives the next position to a number that has none.
    pub fn push(&mut self, number: u32) {
        self.set(number, self.numbers.len() as u32);
        self.listed.insert(number);
        reserve_tight(&mut self.numbers, 1);
        self.numbers.push(number);
    }

    /// Gives a number's position to the last one, and tells which that was.
    pub fn swap_remove(&mut self, number: u32) -> Option<usize> {
        let position = self.get(number)?;
        self.set(*self.numbers.last()?, position as u32);
        self.set(number, NONE);
        self.numbers.swap_remove(position);
        self.listed.remove(number);
        if self.listed.word(number as usize / PAGE) == 0 {
            self.pages[number as usize / PAGE] = None;
        }
        Some(position)
    }

    fn set(&mut self, number: u32, position: u32) {
        let (page, lane) = (number as usize / PAGE, number as usize % PAGE);
        if self.pages.len() <= page {
            self.pages.resize(page + 1, None);
        }
        self.pages[page].get_or_insert_with(|| Box::new([NONE; PAGE]))[lane] = position;
    }

    pub fn bytes(&self) -> usize {
        let pages = self.listed.occupied_words().count() * size_of::<[u32; PAGE]>();
        pages + bytes_of(&self.pages) + self.listed.bytes() + bytes_of(&self.numbers)
    }

    pub fn shrink_to_fit(&mut self) {
        self.pages.truncate(self.listed.occupied_words().last().map_or(0, |last| last + 1));
        self.pages.shrink_to_fit();
        self.listed.shrink_to_fit();
        self.numbers.shrink_to_fit();
    }
}
