//! A hash table from 64-bit tags to 64-bit values, four to a cache line.
//!
//! A probe reads one line, which can be prefetched, and picks among its four tags without a branch.
//! A full bucket overflows into the next. Removal moves overflow back, so there are no tombstones.

use crate::support::{Threads, bytes_of, prefetch, reserve_tight};
use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::sync::Mutex;

const SLOTS: usize = 4;

/// The one value that cannot be stored.
pub(super) const VACANT: u64 = 0;

/// Filled from the front. Until it is full, its last tag is its length.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Bucket {
    tags: [u64; SLOTS],
    values: [u64; SLOTS],
}

impl Bucket {
    #[inline(always)]
    fn is_full(&self) -> bool {
        self.values[SLOTS - 1] != VACANT
    }

    #[inline(always)]
    fn len(&self) -> usize {
        if self.is_full() { SLOTS } else { self.tags[SLOTS - 1] as usize % SLOTS }
    }

    /// `pick` of the first slot with this tag, or else `otherwise`. Vacant slots come last, so one
    /// is picked only if no entry has the tag.
    #[inline(always)]
    fn first<T>(&self, tag: u64, pick: impl Fn(usize) -> T, otherwise: T) -> T {
        (0..SLOTS).rfold(otherwise, |later, slot| {
            select_unpredictable(self.tags[slot] == tag, pick(slot), later)
        })
    }

    #[inline(always)]
    fn get(&self, tag: u64) -> u64 {
        self.first(tag, |slot| self.values[slot], VACANT)
    }

    #[inline(always)]
    fn take(&mut self, slot: usize) -> (u64, u64) {
        let (last, taken) =
            (self.len().wrapping_sub(1) % SLOTS, (self.tags[slot], self.values[slot]));
        (self.tags[slot], self.values[slot]) = (self.tags[last], self.values[last]);
        (self.tags[SLOTS - 1], self.values[last]) = (last as u64, VACANT);
        taken
    }

    /// It is not full.
    #[inline(always)]
    fn push(&mut self, tag: u64, value: u64) {
        let slot = self.tags[SLOTS - 1] as usize % SLOTS;
        self.tags[SLOTS - 1] += 1;
        (self.tags[slot], self.values[slot]) = (tag, value);
    }
}

/// Where an entry is, until the next change.
#[derive(Clone, Copy)]
pub(super) struct Slot(usize, usize);

/// Takes a tag to its bucket.
#[derive(Clone, Copy)]
struct Homes {
    seed: u64,
    count: usize,
}

impl Homes {
    /// One folded multiplication, by the golden ratio so that runs of keys spread evenly. foldhash
    /// needs two to be as even in its high bits, and the second is on every probe's critical path.
    #[inline(always)]
    fn of(self, tag: u64) -> usize {
        let product = u128::from(tag ^ self.seed) * 0x9E37_79B9_7F4A_7C15;
        ((u128::from(product as u64 ^ (product >> 64) as u64) * self.count as u128) >> 64) as usize
    }
}

pub(super) struct Buckets {
    /// Two entries each when built, and at most three on average.
    buckets: Vec<Bucket>,
    len: usize,
    seed: u64,
}

impl Buckets {
    pub fn new() -> Self {
        Self {
            buckets: vec![Bucket::default()],
            len: 0,
            seed: foldhash::quality::RandomState::default().hash_one(0),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.buckets)
    }

    /// Empties it, and sizes it for `len` entries.
    pub fn reset(&mut self, len: usize) {
        // A table that fits the cache is given more room, since overflow is then its main cost.
        let count = (len / 2).max(len.min(1 << 12)) + 1;
        if !(count..=2 * count).contains(&self.buckets.capacity()) {
            self.buckets = Vec::new();
            reserve_tight(&mut self.buckets, count + count / 64);
        }
        self.buckets.clear();
        self.buckets.resize(count, Bucket::default());
        self.len = 0;
    }

    /// Replaces the content with `len` entries, whose tags and values `entries` gives a batch at a
    /// time. Each thread fills a stretch of the buckets. The values that are not placed, because
    /// the tag is there already or the stretch ends, come back for the caller to insert.
    pub fn fill(
        &mut self,
        len: usize,
        threads: Threads,
        entries: impl Fn(&mut dyn FnMut(&[(u64, u64)])) + Sync,
    ) -> Vec<u64> {
        self.reset(len);
        let (homes, left_over) = (self.homes(), Mutex::new(Vec::new()));
        let size = homes.count.div_ceil(threads.count().min(8));
        threads.for_each(
            self.buckets.chunks_mut(size).zip(0..).map(|stretch| (false, stretch)),
            |(buckets, number)| {
                let mut unplaced = Vec::new();
                entries(&mut |batch| {
                    Self::fill_stretch(
                        buckets,
                        |tag| homes.of(tag).wrapping_sub(number * size),
                        batch,
                        &mut unplaced,
                    )
                });
                left_over.lock().iter_mut().for_each(|all| all.append(&mut unplaced));
            },
        );
        let left_over = left_over.into_inner().expect("a panic would have resumed");
        self.len = len - left_over.len();
        left_over
    }

    pub const BATCH: usize = 512;

    #[inline]
    fn fill_stretch(
        buckets: &mut [Bucket],
        home: impl Fn(u64) -> usize,
        batch: &[(u64, u64)],
        unplaced: &mut Vec<u64>,
    ) {
        const AHEAD: usize = 24;
        let (mut own, mut count) = ([(0_u32, 0_u32); Self::BATCH + AHEAD], 0);
        for (&(tag, _), position) in batch.iter().zip(0..) {
            let at = home(tag);
            own[count] = (at as u32, position);
            count += usize::from(at < buckets.len());
        }
        own[..AHEAD]
            .iter()
            .for_each(|next| prefetch(buckets.as_ptr().wrapping_add(next.0 as usize)));
        for (&(at, position), later) in own[..count].iter().zip(&own[AHEAD..]) {
            prefetch(buckets.as_ptr().wrapping_add(later.0 as usize));
            let (tag, value) = batch[position as usize];
            match buckets[at as usize..]
                .iter_mut()
                .find(|bucket| !bucket.is_full() || bucket.get(tag) != VACANT)
            {
                Some(bucket) if bucket.get(tag) == VACANT => bucket.push(tag, value),
                _ => unplaced.push(value),
            }
        }
    }

    #[inline(always)]
    fn homes(&self) -> Homes {
        Homes { seed: self.seed, count: self.buckets.len() }
    }

    #[inline(always)]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    /// A change often reaches the bucket after the tag's own.
    #[inline(always)]
    pub fn prefetch(&self, tag: u64, for_change: bool) {
        let home = self.buckets.as_ptr().wrapping_add(self.homes().of(tag));
        prefetch(home);
        if for_change {
            prefetch(home.wrapping_add(1));
        }
    }

    /// The first value with this tag, or `VACANT`.
    #[inline(always)]
    pub fn get(&self, tag: u64) -> u64 {
        let mut at = self.homes().of(tag);
        loop {
            let bucket = &self.buckets[at];
            let value = bucket.get(tag);
            if value != VACANT || !bucket.is_full() {
                return value;
            }
            at = self.after(at);
        }
    }

    /// The first entry with this tag that `accept` takes.
    #[inline(always)]
    pub fn find(&self, tag: u64, accept: impl Fn(u64) -> bool) -> Option<(Slot, u64)> {
        let mut at = self.homes().of(tag);
        loop {
            let bucket = &self.buckets[at];
            for slot in bucket.first(tag, |slot| slot, SLOTS)..SLOTS {
                let value = bucket.values[slot];
                if bucket.tags[slot] == tag && value != VACANT && accept(value) {
                    return Some((Slot(at, slot), value));
                }
            }
            if !bucket.is_full() {
                return None;
            }
            at = self.after(at);
        }
    }

    #[inline(always)]
    pub fn set(&mut self, Slot(bucket, slot): Slot, value: u64) {
        self.buckets[bucket].values[slot] = value;
    }

    #[inline(always)]
    pub fn insert(&mut self, tag: u64, value: u64) {
        if self.len >= 3 * self.buckets.len() {
            self.grow();
        }
        let mut at = self.homes().of(tag);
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
        let (homes, mut at) = (self.homes(), self.after(gap));
        while at != gap {
            let bucket = &self.buckets[at];
            let was_full = bucket.is_full();
            let behind = |from: usize| if from <= at { at - from } else { at + homes.count - from };
            let passed = |slot: usize| {
                (bucket.values[slot] != VACANT)
                    & (behind(homes.of(bucket.tags[slot])) >= behind(gap))
            };
            let slot = (0..SLOTS)
                .fold(SLOTS, |other, slot| select_unpredictable(passed(slot), slot, other));
            if slot < SLOTS {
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
