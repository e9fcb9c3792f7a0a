//! A hash table from 64-bit tags to 63-bit values, four to a cache line.
//!
//! A probe reads one line, which can be prefetched, and picks among its four tags without a branch.
//! A full bucket overflows into the next. Removal moves overflow back, so there are no tombstones.

use crate::key::Packed;
use crate::support::{bytes_of, pick, prefetch, reserve_tight};
use foldhash::fast::RandomState;
use std::hash::BuildHasher;

const SLOTS: usize = 4;
const LAST: usize = SLOTS - 1;

/// The one value that cannot be stored.
pub(super) const VACANT: u64 = 0;

/// Set in a full bucket's last value if an entry may have overflowed past it.
const PASSED: u64 = 1 << 63;

/// Filled from the front. Until it is full, its last tag is its length.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Bucket {
    tags: [u64; SLOTS],
    values: [u64; SLOTS],
}

impl Bucket {
    #[inline]
    fn is_full(&self) -> bool {
        self.values[LAST] != VACANT
    }

    #[inline]
    fn is_passed(&self) -> bool {
        self.values[LAST] & PASSED != 0
    }

    #[inline]
    fn value(&self, slot: usize) -> u64 {
        self.values[slot] & !PASSED
    }

    /// The first slot that passes the test, or `SLOTS`.
    #[inline]
    fn first(test: impl Fn(usize) -> bool) -> usize {
        (0..SLOTS).rfold(SLOTS, |later, slot| pick(test(slot), slot, later))
    }

    /// Vacant slots come last, so one is picked only if no entry has the tag. It is written out,
    /// since a debug build would call an iterator for each slot.
    #[inline(always)]
    fn get(&self, tag: u64) -> u64 {
        let Self { tags, values } = self;
        let value = pick(tags[3] == tag, values[3], VACANT);
        let value = pick(tags[2] == tag, values[2], value);
        let value = pick(tags[1] == tag, values[1], value);
        pick(tags[0] == tag, values[0], value) & !PASSED
    }

    #[inline]
    fn take(&mut self, slot: usize) -> (u64, u64) {
        let len = pick(self.is_full(), SLOTS, self.tags[LAST] as usize);
        let last = len.wrapping_sub(1) % SLOTS;
        let taken = (self.tags[slot], self.value(slot));
        (self.tags[slot], self.values[slot]) = (self.tags[last], self.value(last));
        (self.tags[last], self.values[last]) = (0, VACANT);
        self.tags[LAST] = last as u64;
        taken
    }

    /// It is not full.
    #[inline]
    fn push(&mut self, tag: u64, value: u64) {
        let slot = self.tags[LAST] as usize % SLOTS;
        self.tags[LAST] += 1;
        (self.tags[slot], self.values[slot]) = (tag, value);
    }

    /// Adds an entry to the first of `buckets` that has room. It gives up where the tag may be
    /// there already, or the buckets end.
    #[inline]
    pub fn push_new(buckets: &mut [Self], mut at: usize, tag: u64, value: u64) -> bool {
        while let Some(bucket) = buckets.get_mut(at) {
            let [first, second, third, last] = bucket.tags;
            if first == tag || second == tag || third == tag || last == tag {
                break;
            }
            if !bucket.is_full() {
                bucket.push(tag, value);
                return true;
            }
            bucket.values[LAST] |= PASSED;
            at += 1;
        }
        false
    }
}

/// Where an entry is, until the next change.
#[derive(Clone, Copy)]
pub(super) struct Slot(usize, usize);

/// Takes a key to its tag, and a tag to its bucket.
#[derive(Clone)]
pub(super) struct Hashing {
    hasher: RandomState,
    seed: u64,
    count: usize,
}

impl Hashing {
    #[inline]
    pub fn tag(&self, key: &impl Packed) -> u64 {
        key.tag(&self.hasher)
    }

    /// One folded multiplication, by the golden ratio so that runs of keys spread evenly. foldhash
    /// needs two to be as even in its high bits, and the second is on every probe's critical path.
    #[inline]
    pub fn of(&self, tag: u64) -> usize {
        let product = u128::from(tag ^ self.seed) * 0x9E37_79B9_7F4A_7C15;
        ((u128::from(product as u64 ^ (product >> 64) as u64) * self.count as u128) >> 64) as usize
    }
}

pub(super) struct Buckets {
    /// Two entries each when built, and at most three on average.
    buckets: Vec<Bucket>,
    len: usize,
    hasher: RandomState,
    seed: u64,
}

impl Buckets {
    pub fn new() -> Self {
        let seed = foldhash::quality::RandomState::default().hash_one(0);
        Self { buckets: vec![Bucket::default()], len: 0, hasher: RandomState::default(), seed }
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

    /// Empties it and lends its buckets to `fill`, which says how many of `len` entries it placed.
    pub fn rebuild(&mut self, len: usize, fill: impl FnOnce(&mut [Bucket], Hashing) -> usize) {
        self.reset(len);
        let hashing = self.hashing();
        self.len = fill(&mut self.buckets, hashing);
    }

    #[inline]
    pub fn hashing(&self) -> Hashing {
        Hashing { hasher: self.hasher.clone(), seed: self.seed, count: self.buckets.len() }
    }

    #[inline]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    /// Starts loading the key's bucket, and gives its tag. A change often reaches the next too.
    #[inline]
    pub fn prefetch(&self, key: &impl Packed, for_change: bool) -> u64 {
        let tag = self.hashing().tag(key);
        let home = self.buckets.as_ptr().wrapping_add(self.hashing().of(tag));
        prefetch(home);
        if for_change {
            prefetch(home.wrapping_add(1));
        }
        tag
    }

    /// The first value with this tag, or `VACANT`.
    #[inline(always)]
    pub fn get(&self, tag: u64) -> u64 {
        let mut at = self.hashing().of(tag);
        loop {
            let bucket = &self.buckets[at];
            let value = bucket.get(tag);
            if value != VACANT || !bucket.is_passed() {
                return value;
            }
            at = self.after(at);
        }
    }

    /// The first entry with this tag that `accept` takes.
    #[inline]
    pub fn find(&self, tag: u64, accept: impl Fn(u64) -> bool) -> Option<(Slot, u64)> {
        let mut at = self.hashing().of(tag);
        loop {
            let bucket = &self.buckets[at];
            for slot in Bucket::first(|slot| bucket.tags[slot] == tag)..SLOTS {
                let value = bucket.value(slot);
                if bucket.tags[slot] == tag && value != VACANT && accept(value) {
                    return Some((Slot(at, slot), value));
                }
            }
            if !bucket.is_passed() {
                return None;
            }
            at = self.after(at);
        }
    }

    /// Where an entry is that the table has. No other entry has its value.
    #[inline]
    pub fn slot_of(&self, tag: u64, value: u64) -> Slot {
        let mut at = self.hashing().of(tag);
        loop {
            let bucket = &self.buckets[at];
            let own = |slot| if slot == LAST { bucket.value(slot) } else { bucket.values[slot] };
            let slot = Bucket::first(|slot| own(slot) == value);
            if slot < SLOTS {
                return Slot(at, slot);
            }
            assert!(bucket.is_passed(), "an index lost a member");
            at = self.after(at);
        }
    }

    #[inline]
    pub fn set(&mut self, Slot(bucket, slot): Slot, value: u64) {
        let own = &mut self.buckets[bucket].values[slot];
        *own = *own & PASSED | value;
    }

    #[inline]
    fn is_crowded(&self) -> bool {
        self.len >= 3 * self.buckets.len()
    }

    /// The quick way to insert a tag that is new. It gives up at any doubt.
    #[inline]
    pub fn insert_new(&mut self, tag: u64, value: u64) -> bool {
        let home = self.hashing().of(tag);
        let inserted = !self.is_crowded() && Bucket::push_new(&mut self.buckets, home, tag, value);
        self.len += usize::from(inserted);
        inserted
    }

    #[inline]
    pub fn insert(&mut self, tag: u64, value: u64) {
        if self.is_crowded() {
            self.grow();
        }
        let mut at = self.hashing().of(tag);
        while self.buckets[at].is_full() {
            self.buckets[at].values[LAST] |= PASSED;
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
            for slot in (0..SLOTS).take_while(|&slot| bucket.values[slot] != VACANT) {
                self.insert(bucket.tags[slot], bucket.value(slot));
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, Slot(at, slot): Slot) {
        let bucket = &mut self.buckets[at];
        let was_passed = bucket.is_passed();
        bucket.take(slot);
        self.len -= 1;
        if was_passed {
            self.refill(at);
        }
    }

    /// A probe stops at a bucket with room, so an entry that had passed `gap` moves back into it.
    fn refill(&mut self, mut gap: usize) {
        let (hashing, mut at) = (self.hashing(), self.after(gap));
        while at != gap {
            let bucket = &self.buckets[at];
            let goes_on = bucket.is_passed();
            let behind =
                |from: usize| if from <= at { at - from } else { at + hashing.count - from };
            let slot = Bucket::first(|slot| {
                (bucket.values[slot] != VACANT)
                    & (behind(hashing.of(bucket.tags[slot])) >= behind(gap))
            });
            if slot < SLOTS {
                let (tag, value) = self.buckets[at].take(slot);
                self.buckets[gap].push(tag, value | PASSED);
                gap = at;
            }
            if !goes_on {
                return;
            }
            at = self.after(at);
        }
    }
}
