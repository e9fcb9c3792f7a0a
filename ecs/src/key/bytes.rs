//! Keys of any length, as big-endian words padded with zeros.
//!
//! Writing, hashing and comparing all go a word at a time. No key is the start of another, so the
//! padding never makes two of them equal.

#![allow(clippy::box_collection, clippy::vec_box, reason = "a thin pointer keeps short keys small")]

use super::{Packed, Tag};
use foldhash::fast::RandomState;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};

const HEAD: usize = 3;

/// Up to 24 bytes need no allocation.
#[derive(Default, Eq)]
pub struct Bytes {
    head: [u64; HEAD],
    tail: Option<Box<Vec<u64>>>,
    len: usize,
}

thread_local! {
    /// A few tails are reused, so that lookups by long keys do not allocate either.
    static SPARE_TAILS: RefCell<Vec<Box<Vec<u64>>>> = const { RefCell::new(Vec::new()) };
}

#[cold]
fn new_tail(words: &[u64]) -> Box<Vec<u64>> {
    let mut tail =
        SPARE_TAILS.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
    words.clone_into(&mut tail);
    tail
}

#[cold]
fn keep_tail(tail: Box<Vec<u64>>) {
    _ = SPARE_TAILS.try_with(|spare| {
        if spare.borrow().len() < 4 && tail.capacity() <= 1 << 10 {
            spare.borrow_mut().push(tail);
        }
    });
}

impl Drop for Bytes {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(tail) = self.tail.take() {
            keep_tail(tail);
        }
    }
}

impl Clone for Bytes {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { tail: self.tail.as_ref().map(|tail| new_tail(tail)), ..*self }
    }
}

/// Merges two words into a key's words from `at` on, as far as they lie between its head and `end`.
fn put_tail(
    tail: Option<Box<Vec<u64>>>,
    at: usize,
    [first, second]: [u64; 2],
    end: usize,
) -> Box<Vec<u64>> {
    let mut tail = tail.unwrap_or_else(|| new_tail(&[]));
    tail.resize(end - HEAD, 0);
    for (at, bits) in [(at, first), (at + 1, second)] {
        if let Some(word) = tail.get_mut(at.wrapping_sub(HEAD)) {
            *word |= bits;
        }
    }
    tail
}

impl PartialEq for Bytes {
    /// Word by word: a vector load would have to wait for a probe's fresh words to reach memory.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let differences = (0..HEAD).fold(0, |all, at| all | (self.head[at] ^ other.head[at]));
        differences == 0 && self.tail == other.tail
    }
}

/// Like equality it leaves out the length, so the two agree even if a `Key` impl lies.
impl Ord for Bytes {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.head, &self.tail).cmp(&(&other.head, &other.tail))
    }
}

impl Hash for Bytes {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.head.iter().chain(self.tail()).for_each(|&word| state.write_u64(word));
    }
}

impl PartialOrd for Bytes {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Bytes {
    /// The bytes, and then some padding.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u8> {
        (0..).map_while(|at| self.byte(at))
    }

    fn byte(&self, at: usize) -> Option<u8> {
        Some(self.digits(at & !7)?.to_be_bytes()[at % 8])
    }

    /// Gives the two words that eight bytes make at this offset.
    #[inline(always)]
    fn merge_into_head(&mut self, offset: usize, bytes: u64) -> [u64; 2] {
        let at = offset / 8;
        let pair = u128::from(bytes) << 64 >> (8 * (offset % 8));
        let [first, second] = [(pair >> 64) as u64, pair as u64];
        // No indexing by `at`, so that the head can stay in registers.
        for (position, word) in self.head.iter_mut().enumerate() {
            *word |= if position == at { first } else { 0 }
                | if position == at + 1 { second } else { 0 };
        }
        [first, second]
    }

    #[inline]
    fn tail(&self) -> &[u64] {
        self.tail.as_ref().map_or(&[], |tail| tail)
    }
}

/// The last word in the tag of a key that is only hashed.
const HASHED: u64 = u64::MAX;

impl Packed for Bytes {
    type Rest = (u64, u64);

    #[inline(always)]
    fn put(&mut self, _used: usize, value: u64, bytes: usize) {
        let at = self.len / 8;
        let pair = self.merge_into_head(self.len, value << (64 - 8 * bytes));
        self.len += bytes;
        if self.len > 8 * HEAD {
            self.tail = Some(put_tail(self.tail.take(), at, pair, self.len.div_ceil(8)));
        }
    }

    #[inline(always)]
    fn has_room_for_words(&self, bytes: usize) -> bool {
        self.len + bytes <= 8 * HEAD
    }

    #[inline(always)]
    fn put_words(&mut self, [first, second, third]: [u64; HEAD], bytes: usize) {
        self.merge_into_head(self.len, first);
        self.merge_into_head(self.len + 8, second);
        self.merge_into_head(self.len + 16, third);
        self.len += bytes;
    }

    fn successor(self, _used: usize) -> Option<Self> {
        let byte = |at: usize| self.byte(at).unwrap_or(0);
        let last = (0..self.len).rfind(|&at| byte(at) != u8::MAX)?;
        let mut next = Self::default();
        (0..=last).for_each(|at| next.put(at, u64::from(byte(at)) + u64::from(at == last), 1));
        Some(next)
    }

    #[inline]
    fn digits(&self, offset: usize) -> Option<u64> {
        self.head.get(offset / 8).or_else(|| self.tail().get(offset / 8 - HEAD)).copied()
    }

    #[inline(always)]
    fn tag(&self, hasher: &RandomState) -> Tag<Self::Rest> {
        let [first, second, third] = self.head;
        match self.fits_tag() {
            true => Tag::of(first, (second, third), hasher),
            false => Tag {
                word: hasher.hash_one((first, second, third, self.tail())),
                rest: (0, HASHED),
            },
        }
    }

    #[inline]
    fn fits_tag(&self) -> bool {
        self.tail.is_none() && self.head[HEAD - 1] != HASHED
    }

    fn heap_bytes(&self) -> usize {
        self.tail.as_ref().map_or(0, |tail| size_of::<Vec<u64>>() + crate::support::bytes_of(tail))
    }
}
