//! A hash table from tags to 63-bit values, four to a cache line. Wide tags take a second line.
//!
//! A probe reads one bucket, which can be prefetched, and picks among its four tags without a branch.
//! A full bucket overflows into the next. Removal moves overflow back, so there are no tombstones.

use super::bucket::{Batches, Bucket, SEATS, VACANT};
use crate::key::{Packed, Rest, Tag};
use crate::support::{Threads, bytes_of, prefetch, prefetch_all, reserve_tight};
use foldhash::fast::RandomState;
use std::hash::BuildHasher;
use std::sync::Mutex;

/// Where an entry is, until the next change.
#[derive(Clone, Copy)]
pub(super) struct Seat(usize, usize);

/// Of a tag. It stays right when the table grows.
#[derive(Clone, Copy, Default)]
pub(super) struct Hash(u64);

/// Takes a tag to its bucket.
#[derive(Clone, Copy)]
struct Homes {
    seed: u64,
    count: usize,
}

impl Homes {
    /// One folded multiplication, by the golden ratio so that runs of keys spread evenly. foldhash
    /// needs two to be as even in its high bits, and the second is on every probe's critical path.
    #[inline]
    fn hash(self, word: u64) -> Hash {
        let product = u128::from(word ^ self.seed) * 0x9E37_79B9_7F4A_7C15;
        Hash(product as u64 ^ (product >> 64) as u64)
    }

    #[inline]
    fn of_hash(self, Hash(hash): Hash) -> usize {
        ((u128::from(hash) * self.count as u128) >> 64) as usize
    }

    #[inline]
    fn of(self, word: u64) -> usize {
        self.of_hash(self.hash(word))
    }
}

pub(super) struct Buckets<R> {
    /// Two entries each when built, and at most three on average.
    buckets: Vec<Bucket<R>>,
    len: usize,
    pub hasher: RandomState,
    seed: u64,
}

impl<R: Rest> Buckets<R> {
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

    /// In no useful order.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.buckets.iter().flat_map(Bucket::entries).map(|(_, value)| value)
    }

    /// Empties it, and sizes it for `len` entries.
    pub fn reset(&mut self, len: usize) {
        self.buckets.clear();
        self.resize(len);
        self.len = 0;
    }

    /// What the buckets held is left in them.
    fn resize(&mut self, len: usize) {
        // A table that fits the cache is given more room, since overflow is then its main cost.
        let count = (len / 2).max(len.min(1 << 12)) + 1;
        if !(count..=2 * count).contains(&self.buckets.capacity()) {
            self.buckets = Vec::new();
            reserve_tight(&mut self.buckets, count + count / 64);
        }
        self.buckets.resize(count, Bucket::default());
    }

    /// Replaces all entries with these `len`. It gives back the values of those that it has left out,
    /// which are few, unless many share a tag.
    pub fn rebuild(&mut self, len: usize, entries: impl Batches<R>, threads: Threads) -> Vec<u64> {
        const IN_CACHE: usize = 1 << 20;
        self.resize(len);
        let (homes, buckets) = (self.homes(), &mut self.buckets[..]);
        let left_out = match size_of_val(buckets) <= IN_CACHE {
            true => Bucket::fill(buckets, entries, |word| homes.of(word)),
            false => fill_by_regions(buckets, entries, homes, threads),
        };
        self.len = len - left_out.len();
        left_out
    }

    #[inline]
    fn homes(&self) -> Homes {
        Homes { seed: self.seed, count: self.buckets.len() }
    }

    #[inline]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    /// Starts loading the key's bucket, and gives its tag. A change often reaches the next too.
    #[inline]
    pub fn prefetch(&self, key: &impl Packed<Rest = R>, for_change: bool) -> (Tag<R>, Hash) {
        let tag = key.tag(&self.hasher);
        let hash = self.homes().hash(tag.word);
        let home = self.buckets.as_ptr().wrapping_add(self.homes().of_hash(hash));
        prefetch_all(home);
        if for_change {
            prefetch(home.wrapping_add(1));
        }
        (tag, hash)
    }

    /// The first value with this tag.
    #[inline(always)]
    pub fn get(&self, tag: Tag<R>) -> Option<u64> {
        if size_of::<R>() > 0 {
            return self.find(tag, |_| true).map(|found| found.1);
        }
        // The word tells all, so the lane is not needed, which makes a search a fifth faster.
        let mut at = self.homes().of(tag.word);
        loop {
            let bucket = &self.buckets[at];
            let value = bucket.value_with(tag.word);
            if value.is_some() || !bucket.is_passed() {
                return value;
            }
            at = self.after(at);
        }
    }

    /// The first entry with this tag that `accept` takes.
    #[inline(always)]
    pub fn find(&self, tag: Tag<R>, accept: impl Fn(u64) -> bool) -> Option<(Seat, u64)> {
        let mut at = self.homes().of(tag.word);
        loop {
            let bucket = &self.buckets[at];
            if size_of::<R>() > 0 {
                prefetch(&bucket.rests);
            }
            let mut seat = bucket.first(|word, _| word == tag.word);
            while seat < SEATS {
                let (stored, value) = bucket.entry(seat);
                if stored.rest == tag.rest && value != VACANT && accept(value) {
                    return Some((Seat(at, seat), value));
                }
                std::hint::cold_path();
                seat = bucket.next_with(tag.word, seat);
            }
            if !bucket.is_passed() {
                return None;
            }
            at = self.after(at);
        }
    }

    /// Where an entry is that the table has. No other entry has its value.
    #[inline]
    pub fn slot_of(&self, hash: Hash, value: u64) -> Seat {
        let mut at = self.homes().of_hash(hash);
        loop {
            let bucket = &self.buckets[at];
            let seat = bucket.first(|_, stored| stored == value);
            if seat < SEATS {
                return Seat(at, seat);
            }
            assert!(bucket.is_passed(), "an index lost a member");
            at = self.after(at);
        }
    }

    #[inline]
    pub fn set(&mut self, Seat(bucket, seat): Seat, value: u64) {
        self.buckets[bucket].set_value(seat, value);
    }

    #[inline]
    fn is_crowded(&self) -> bool {
        self.len >= 3 * self.buckets.len()
    }

    /// The quick way to insert a tag that is new. It gives up at any doubt.
    #[inline]
    pub fn insert_new(&mut self, (tag, hash): (Tag<R>, Hash), value: u64) -> bool {
        let home = self.homes().of_hash(hash);
        let inserted =
            !self.is_crowded() && Bucket::push_new(&mut self.buckets, home, (tag, value));
        self.len += usize::from(inserted);
        inserted
    }

    #[inline]
    pub fn insert(&mut self, tag: Tag<R>, value: u64) {
        if self.is_crowded() {
            self.grow();
        }
        let mut at = self.homes().of(tag.word);
        while self.buckets[at].is_full() {
            self.buckets[at].pass();
            at = self.after(at);
        }
        self.buckets[at].push((tag, value));
        self.len += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::take(&mut self.buckets);
        self.reset(self.len + 1);
        old.iter().flat_map(Bucket::entries).for_each(|(tag, value)| self.insert(tag, value));
    }

    #[inline]
    pub fn remove(&mut self, Seat(at, seat): Seat) {
        let bucket = &mut self.buckets[at];
        let was_passed = bucket.is_passed();
        bucket.take(seat);
        self.len -= 1;
        if was_passed {
            self.refill(at);
        }
    }

    /// A probe stops at a bucket with room, so an entry that had passed `gap` moves back into it.
    #[inline(never)]
    fn refill(&mut self, mut gap: usize) {
        let (homes, mut at) = (self.homes(), self.after(gap));
        while at != gap {
            let bucket = &self.buckets[at];
            let goes_on = bucket.is_passed();
            let behind = |from: usize| if from <= at { at - from } else { at + homes.count - from };
            let seat = bucket
                .first(|word, value| (value != VACANT) & (behind(homes.of(word)) >= behind(gap)));
            if seat < SEATS {
                let entry = self.buckets[at].take(seat);
                self.buckets[gap].push(entry);
                self.buckets[gap].pass();
                gap = at;
            }
            if !goes_on {
                return;
            }
            at = self.after(at);
        }
    }
}

/// [`Bucket::fill`] in two passes that stay in the cache. Each entry is appended to the region of buckets
/// that is its home, and each region is then put in order.
fn fill_by_regions<R: Rest>(
    buckets: &mut [Bucket<R>],
    entries: impl Batches<R>,
    homes: Homes,
    threads: Threads,
) -> Vec<u64> {
    /// Odd, so that the regions' ends do not meet in the same sets of the cache.
    const REGION: usize = 2039;
    let (mut regions, mut left_out): (Vec<_>, _) =
        (buckets.chunks_mut(REGION).map(|region| (region, 0)).collect(), Vec::new());
    for batch in entries {
        for entry in batch {
            let (region, count) = &mut regions[homes.of(entry.0.word) / REGION];
            let Some(bucket) = region.get_mut(*count / SEATS) else {
                left_out.push(entry.1);
                continue;
            };
            bucket.put(*count % SEATS, entry);
            *count += 1;
            prefetch(std::ptr::from_ref(bucket).wrapping_add(2));
        }
    }

    let left_out = Mutex::new(left_out);
    let regions = regions.into_iter().zip((0..).step_by(REGION));
    threads.for_each(regions.map(|region| (false, region)), |((region, count), first)| {
        let appended = region[..count.div_ceil(SEATS)].to_vec();
        let entries = (0..count).map(|at| appended[at / SEATS].entry(at % SEATS));
        let overflow =
            Bucket::fill(region, std::iter::once(entries), |word| homes.of(word) - first);
        left_out.lock().expect("nothing panics here").extend(overflow);
    });
    left_out.into_inner().expect("nothing panics here")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No world's test can bring this about, as the hash is seeded.
    #[test]
    fn wide_tags_with_one_word_are_told_apart() {
        let tag = |rest| Tag { word: 7, rest };
        let mut buckets = Buckets::<u64>::new();
        (1..=9).for_each(|rest| buckets.insert(tag(rest), 100 + rest));
        buckets.remove(buckets.slot_of(buckets.homes().hash(7), 102));
        let found = [1, 2, 3, 9, 10].map(|rest| buckets.get(tag(rest)));
        assert_eq!(found, [Some(101), None, Some(103), Some(109), None]);
    }
}
