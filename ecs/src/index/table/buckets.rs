//! A hash table from 64-bit tags to 8-byte values, four to a cache line.
//!
//! A probe reads one line, which can be prefetched, and compares its four tags without a branch. A
//! full bucket overflows into the next. Removal moves overflow back, so there are no tombstones.

use crate::support::{bytes_of, prefetch, reserve_tight};
use std::hash::BuildHasher;

const SLOTS: usize = 4;

/// A value with a state that means "free".
pub(crate) trait Vacancy: Copy {
    const VACANT: Self;
    fn is_vacant(&self) -> bool;
}

/// Filled from the front.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Bucket<V> {
    tags: [u64; SLOTS],
    values: [V; SLOTS],
}

impl<V: Vacancy> Bucket<V> {
    const EMPTY: Self = Self { tags: [0; SLOTS], values: [V::VACANT; SLOTS] };

    #[inline(always)]
    fn len(&self) -> usize {
        self.values.iter().map(|value| usize::from(!value.is_vacant())).sum()
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        !self.values[SLOTS - 1].is_vacant()
    }

    #[inline(always)]
    fn take(&mut self, slot: usize) -> (u64, V) {
        let (last, taken) = ((self.len() - 1) % SLOTS, (self.tags[slot], self.values[slot]));
        (self.tags[slot], self.values[slot]) = (self.tags[last], self.values[last]);
        self.values[last] = V::VACANT;
        taken
    }

    #[inline(always)]
    fn push(&mut self, tag: u64, value: V) {
        let slot = self.len() % SLOTS;
        (self.tags[slot], self.values[slot]) = (tag, value);
    }
}

/// Where an entry is, until the next change.
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize, usize);

pub(crate) struct Buckets<V> {
    /// Two entries each when built, and at most three on average.
    buckets: Vec<Bucket<V>>,
    len: usize,
    hasher: foldhash::quality::RandomState,
}

impl<V: Vacancy> Buckets<V> {
    pub fn new() -> Self {
        Self { buckets: vec![Bucket::EMPTY], len: 0, hasher: Default::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.buckets)
    }

    /// Empties it, and sizes it for `len` entries.
    pub fn reset(&mut self, len: usize) {
        let count = len / 2 + 1;
        if !(count..=2 * count).contains(&self.buckets.capacity()) {
            self.buckets = Vec::new();
        }
        self.buckets.clear();
        reserve_tight(&mut self.buckets, count + count / 64);
        self.buckets.resize(count, Bucket::EMPTY);
        self.len = 0;
    }

    #[inline(always)]
    fn home(&self, tag: u64) -> usize {
        ((u128::from(self.hasher.hash_one(tag)) * self.buckets.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    #[inline(always)]
    pub fn prefetch(&self, tag: u64) {
        prefetch(self.buckets.as_ptr().wrapping_add(self.home(tag)));
    }

    /// The first entry with this tag that `accept` takes.
    #[inline(always)]
    pub fn find(&self, tag: u64, accept: impl Fn(&V) -> bool) -> Option<(Slot, &V)> {
        let mut at = self.home(tag);
        loop {
            let bucket = &self.buckets[at];
            let mut matches = (0..SLOTS)
                .fold(0_u32, |all, slot| all | u32::from(bucket.tags[slot] == tag) << slot);
            while matches != 0 {
                let slot = matches.trailing_zeros() as usize % SLOTS;
                let value = &bucket.values[slot];
                if !value.is_vacant() && accept(value) {
                    return Some((Slot(at, slot), value));
                }
                matches &= matches - 1;
            }
            if !bucket.is_full() {
                return None;
            }
            at = self.after(at);
        }
    }

    #[inline(always)]
    pub fn value_mut(&mut self, Slot(bucket, slot): Slot) -> &mut V {
        &mut self.buckets[bucket].values[slot]
    }

    #[inline(always)]
    pub fn insert(&mut self, tag: u64, value: V) {
        if self.len >= 3 * self.buckets.len() {
            self.grow();
        }
        let mut at = self.home(tag);
        while self.buckets[at].is_full() {
            at = self.after(at);
        }
        self.buckets[at].push(tag, value);
        self.len += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::take(&mut self.buckets);
        self.reset(self.len + 1);
        for bucket in &old {
            (0..bucket.len()).for_each(|slot| self.insert(bucket.tags[slot], bucket.values[slot]));
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, Slot(at, slot): Slot) {
        let was_full = self.buckets[at].is_full();
        self.buckets[at].take(slot);
        self.len -= 1;
        if was_full {
            self.refill(at);
        }
    }

    /// A probe stops at a bucket with room, so an entry that had passed `gap` moves back into it.
    fn refill(&mut self, mut gap: usize) {
        let mut at = self.after(gap);
        while at != gap {
            let bucket = &self.buckets[at];
            let was_full = bucket.is_full();
            let behind =
                |from: usize| if from <= at { at - from } else { at + self.buckets.len() - from };
            if let Some(slot) =
                (0..bucket.len()).find(|&slot| behind(self.home(bucket.tags[slot])) >= behind(gap))
            {
                let (tag, value) = self.buckets[at].take(slot);
                self.buckets[gap].push(tag, value);
                gap = at;
            }
            if !was_full {
                return;
            }
            at = self.after(at);
        }
    }
}
