//! A set of small numbers that lists its members in time that follows their count.

use super::bytes_of;
use std::ops::Range;

/// A bit for each number, and above those a bit for each word that is not zero.
#[derive(Clone, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    summary: Vec<u64>,
    /// The words of `summary` that may not be zero.
    bounds: Range<usize>,
}

/// The positions of a word's ones, ascending.
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(first)
    })
}

/// The stretches of ones in a word whose first bit stands for `first`, ascending.
pub(crate) fn stretches(mut word: u64, first: u32) -> impl Iterator<Item = Range<u32>> {
    std::iter::from_fn(move || {
        let start = (word != 0).then(|| word.trailing_zeros())?;
        let carried = word.wrapping_add(1 << start);
        word &= carried;
        Some(first + start..first + carried.trailing_zeros())
    })
}

impl BitSet {
    /// False if it is known to be empty. Removals do not make that known.
    #[inline]
    pub fn may_have_members(&self) -> bool {
        self.bounds.end != 0
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.words) + bytes_of(&self.summary)
    }

    pub fn count(&self) -> usize {
        self.occupied_words().map(|at| self.words[at].count_ones() as usize).sum()
    }

    /// No member is in a word from this one on.
    #[inline]
    pub fn word_bound(&self) -> usize {
        self.words.len()
    }

    /// The bits of the numbers from `64 * at` on.
    #[inline]
    pub fn word(&self, at: usize) -> u64 {
        self.words.get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.words.get(number as usize / 64).is_some_and(|word| word & 1 << (number % 64) != 0)
    }

    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.insert_bits(number as usize / 64, 1 << (number % 64));
    }

    pub fn insert_range(&mut self, numbers: Range<u32>) {
        let mut next = numbers.start;
        while next < numbers.end {
            let count = (64 - next % 64).min(numbers.end - next);
            self.insert_bits(next as usize / 64, u64::MAX >> (64 - count) << (next % 64));
            next += count;
        }
    }

    #[inline]
    fn insert_bits(&mut self, at: usize, bits: u64) {
        let Some(word) = self.words.get_mut(at) else { return self.grow_and_insert(at, bits) };
        if std::mem::replace(word, *word | bits) == 0 {
            let group = at / 64;
            self.summary[group] |= 1 << (at % 64);
            if !self.bounds.contains(&group) {
                let start = if self.may_have_members() { self.bounds.start } else { usize::MAX };
                self.bounds = start.min(group)..self.bounds.end.max(group + 1);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn grow_and_insert(&mut self, at: usize, bits: u64) {
        let len = (at + 1).max(self.words.len() * 9 / 8);
        self.words.reserve_exact(len - self.words.len());
        self.words.resize(len, 0);
        self.summary.resize(self.words.len().div_ceil(64), 0);
        self.insert_bits(at, bits);
    }

    /// Whether it was a member.
    #[inline]
    pub fn remove(&mut self, number: u32) -> bool {
        let (at, bit) = (number as usize / 64, 1 << (number % 64));
        let Some(word) = self.words.get_mut(at).filter(|word| **word & bit != 0) else {
            return false;
        };
        *word ^= bit;
        if *word == 0 {
            self.summary[at / 64] ^= 1 << (at % 64);
        }
        true
    }

    /// Follows [`Vec::swap_remove`] of `number` from a list that ends at `last`. It gives whether
    /// `number` was a member.
    #[inline]
    pub fn swap_remove(&mut self, number: u32, last: u32) -> bool {
        let was_member = self.remove(number);
        if self.remove(last) {
            self.insert(number);
        }
        was_member
    }

    /// The positions of the words that are not zero, ascending.
    pub fn occupied_words(&self) -> impl Iterator<Item = usize> {
        self.occupied_words_from(0)
    }

    fn occupied_words_from(&self, first: usize) -> impl Iterator<Item = usize> {
        (self.bounds.start.max(first / 64)..self.bounds.end).flat_map(move |at| {
            let wanted = u64::MAX << first.saturating_sub(64 * at);
            ones(self.summary[at] & wanted).map(move |bit| 64 * at + bit)
        })
    }

    /// The members from `first` on, ascending.
    pub fn iter_from(&self, first: u32) -> impl Iterator<Item = u32> {
        let words = self.occupied_words_from(first as usize / 64);
        let all = words.flat_map(|at| ones(self.words[at]).map(move |bit| (64 * at + bit) as u32));
        all.skip_while(move |&number| number < first)
    }

    /// The members, ascending, as stretches that end at each multiple of 64.
    pub fn stretches(&self) -> impl Iterator<Item = Range<u32>> {
        self.occupied_words().flat_map(|at| stretches(self.words[at], 64 * at as u32))
    }

    /// Takes the members out, ascending.
    #[inline]
    pub fn drain(&mut self, mut each: impl FnMut(u32)) {
        for group in std::mem::take(&mut self.bounds) {
            for at in ones(std::mem::take(&mut self.summary[group])).map(|bit| 64 * group + bit) {
                ones(std::mem::take(&mut self.words[at]))
                    .for_each(|bit| each((64 * at + bit) as u32));
            }
        }
    }

    /// Takes the members out, and keeps its room.
    pub fn clear(&mut self) {
        for group in std::mem::take(&mut self.bounds) {
            ones(std::mem::take(&mut self.summary[group]))
                .for_each(|at| self.words[64 * group + at] = 0);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        let mut smaller = Self::default();
        self.occupied_words().for_each(|at| smaller.insert_bits(at, self.words[at]));
        *self = smaller;
    }
}
