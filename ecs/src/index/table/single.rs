//! A hashed table whose keys have one visible member each, so that a bucket holds the location.

use super::buckets::{Bucket, Buckets};
use super::{Hidden, Hit, Member, Mirror, Structure};
use crate::entity::Location;
use crate::key::Packed;
use crate::support::{Threads, prefetch};
use std::sync::Mutex;

pub(super) struct Single(pub Buckets);

impl<K: Packed> Structure<K> for Single {
    const LOOK_AHEAD: usize = 16;
    type Aim = u64;

    #[inline]
    fn aim(&self, key: &K, _tie: u32) -> u64 {
        self.0.prefetch(key, true)
    }

    #[inline(always)]
    fn remove(&mut self, &tag: &u64, member: &Member<K>) {
        self.0.remove(self.0.slot_of(tag, Hit::of(member.at).0));
    }

    #[inline(always)]
    fn insert(&mut self, &tag: &u64, member: &Member<K>, mirror: &Mirror<K>, hidden: &mut Hidden) {
        if !self.0.insert_new(tag, Hit::of(member.at).0) {
            self.insert_contested(member, mirror, hidden);
        }
    }
}

impl Single {
    #[inline(never)]
    fn insert_contested<K: Packed>(
        &mut self,
        member: &Member<K>,
        mirror: &Mirror<K>,
        hidden: &mut Hidden,
    ) {
        let tag = self.0.hashing().tag(&member.key);
        let has_key = |own| K::TAG_IS_KEY || mirror[Hit(own).location()].key == member.key;
        match self.0.find(tag, has_key) {
            None => self.0.insert(tag, Hit::of(member.at).0),
            Some((slot, own)) => {
                let kept = hidden.contest(member.clone(), mirror.member(Hit(own).location()));
                self.0.set(slot, Hit::of(kept.at).0);
            }
        }
    }

    /// Each thread fills a stretch of the buckets. The members that it cannot place, because the
    /// tag is there already or the stretch ends, are inserted one by one afterwards.
    pub fn rebuild<K: Packed>(
        &mut self,
        mirror: &Mirror<K>,
        hidden: &mut Hidden,
        threads: Threads,
    ) {
        let left_over = Mutex::new(Vec::new());
        let left_over_now = || left_over.lock().expect("a panic would have resumed");
        self.0.rebuild(mirror.len(), |buckets, hashing| {
            let size = buckets.len().div_ceil(threads.count().min(8));
            let stretches = buckets.chunks_mut(size).zip(0..).map(|stretch| (false, stretch));
            threads.for_each(stretches, |(buckets, number)| {
                let (hashing, first) = (hashing.clone(), number * size);
                let unplaced = fill(buckets, mirror, move |key| {
                    let tag = hashing.tag(key);
                    (tag, hashing.of(tag).wrapping_sub(first))
                });
                left_over_now().extend(unplaced);
            });
            mirror.len() - left_over_now().len()
        });
        for &at in left_over_now().iter() {
            self.insert_contested(&mirror.member(at), mirror, hidden);
        }
    }
}

/// Places the members whose home is among `buckets`, and gives back those of them that it cannot.
#[inline(never)]
fn fill<K: Packed>(
    buckets: &mut [Bucket],
    mirror: &Mirror<K>,
    tag_and_home: impl Fn(&K) -> (u64, usize),
) -> Vec<Location> {
    const BATCH: usize = 512;
    const AHEAD: usize = 32;
    let mut batch = [(0, 0, 0); BATCH + AHEAD];
    let mut unplaced = Vec::new();
    let start = buckets.as_ptr();
    let prefetch = |&(_, home, _): &(u64, u32, u32)| prefetch(start.wrapping_add(home as usize));
    for (archetype, rows) in mirror.archetypes() {
        for (rows, first) in rows.chunks(BATCH).zip((0..).step_by(BATCH)) {
            let mut count = 0;
            for (seen, row) in rows.iter().zip(first..) {
                let (tag, home) = tag_and_home(&seen.key);
                batch[count % BATCH] = (tag, home as u32, row);
                count += usize::from((home < buckets.len()) & seen.is_member());
            }
            batch[..AHEAD].iter().for_each(prefetch);
            for (&(tag, home, row), later) in batch[..count].iter().zip(&batch[AHEAD..]) {
                prefetch(later);
                let at = Location { archetype, row };
                if !Bucket::push_new(buckets, home as usize, tag, Hit::of(at).0) {
                    unplaced.push(at);
                }
            }
        }
    }
    unplaced
}
