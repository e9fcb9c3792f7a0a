//! Four entries of a hash table.

use crate::key::{Rest, Tag};
use crate::support::pick;

pub(super) const SEATS: usize = 4;
const LAST: usize = SEATS - 1;
/// The one value that cannot be stored.
pub(super) const VACANT: u64 = 0;
/// Set in a full bucket's last value if an entry may have overflowed past it.
const PASSED: u64 = 1 << 63;

/// Entries, some at a time.
pub(super) trait Batches<R>: Iterator<Item: Iterator<Item = (Tag<R>, u64)>> {}

impl<R, B: Iterator<Item: Iterator<Item = (Tag<R>, u64)>>> Batches<R> for B {}

/// Filled from the front. Until it is full, its last word is its length.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Bucket<R> {
    words: [u64; SEATS],
    values: [u64; SEATS],
    pub rests: [R; SEATS],
}

impl<R: Rest> Bucket<R> {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.values[LAST] != VACANT
    }

    #[inline]
    pub fn is_passed(&self) -> bool {
        self.values[LAST] & PASSED != 0
    }

    /// It is full.
    #[inline]
    pub fn pass(&mut self) {
        self.values[LAST] |= PASSED;
    }

    #[inline]
    pub fn entry(&self, seat: usize) -> (Tag<R>, u64) {
        (Tag { word: self.words[seat], rest: self.rests[seat] }, self.values[seat] & !PASSED)
    }

    pub fn entries(&self) -> impl Iterator<Item = (Tag<R>, u64)> {
        (0..SEATS).map(|seat| self.entry(seat)).take_while(|entry| entry.1 != VACANT)
    }

    /// Writes a seat, and leaves the length as it is.
    #[inline]
    pub fn put(&mut self, seat: usize, (tag, value): (Tag<R>, u64)) {
        (self.words[seat], self.rests[seat], self.values[seat]) = (tag.word, tag.rest, value);
    }

    #[inline]
    pub fn set_value(&mut self, seat: usize, value: u64) {
        self.values[seat] = self.values[seat] & PASSED | value;
    }

    /// The first seat whose word and value pass the test, or `SEATS`. It is written out, since a debug
    /// build would call an iterator for each seat.
    #[inline]
    pub fn first(&self, test: impl Fn(u64, u64) -> bool) -> usize {
        let Self { words, values, .. } = self;
        let seat = pick(test(words[3], values[3] & !PASSED), 3, SEATS);
        let seat = pick(test(words[2], values[2]), 2, seat);
        let seat = pick(test(words[1], values[1]), 1, seat);
        pick(test(words[0], values[0]), 0, seat)
    }

    /// The value in the first seat with this word. Vacant seats come last, so one is picked only if no
    /// entry has the word.
    #[inline(always)]
    pub fn value_with(&self, word: u64) -> Option<u64> {
        let Self { words, values, .. } = self;
        let value = pick(words[3] == word, values[3], VACANT);
        let value = pick(words[2] == word, values[2], value);
        let value = pick(words[1] == word, values[1], value);
        let value = pick(words[0] == word, values[0], value);
        (value != VACANT).then_some(value & !PASSED)
    }

    /// The first seat after this one that has the word, or `SEATS`.
    #[inline]
    pub fn next_with(&self, word: u64, after: usize) -> usize {
        (after + 1..SEATS).find(|&seat| self.words[seat] == word).unwrap_or(SEATS)
    }

    #[inline]
    pub fn take(&mut self, seat: usize) -> (Tag<R>, u64) {
        let len = pick(self.is_full(), SEATS, self.words[LAST] as usize);
        let last = len.wrapping_sub(1) % SEATS;
        let taken = self.entry(seat);
        self.put(seat, self.entry(last));
        (self.words[last], self.values[last]) = (0, VACANT);
        self.words[LAST] = last as u64;
        taken
    }

    /// It is not full.
    #[inline]
    pub fn push(&mut self, entry: (Tag<R>, u64)) {
        let seat = self.words[LAST] as usize % SEATS;
        self.words[LAST] += 1;
        self.put(seat, entry);
    }

    /// Leaves just these entries in the buckets. It gives the values of those on which `push_new` gives up.
    #[inline]
    pub fn fill(
        buckets: &mut [Self],
        entries: impl Batches<R>,
        home: impl Fn(u64) -> usize,
    ) -> Vec<u64> {
        buckets.fill(Self::default());
        let mut left_out = Vec::new();
        for batch in entries {
            for entry in batch {
                if !Self::push_new(buckets, home(entry.0.word), entry) {
                    left_out.push(entry.1);
                }
            }
        }
        left_out
    }

    /// Adds an entry to the first of `buckets` that has room. It gives up where the tag may be
    /// there already, or the buckets end.
    #[inline]
    pub fn push_new(buckets: &mut [Self], mut at: usize, entry: (Tag<R>, u64)) -> bool {
        while let Some(bucket) = buckets.get_mut(at) {
            let ([first, second, third, last], word) = (bucket.words, entry.0.word);
            if first == word || second == word || third == word || last == word {
                break;
            }
            if !bucket.is_full() {
                bucket.push(entry);
                return true;
            }
            bucket.pass();
            at += 1;
        }
        false
    }
}
