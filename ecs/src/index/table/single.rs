//! A hashed table whose keys have one visible member each, so that a bucket holds the location.

use super::buckets::{Buckets, Hash};
use super::{Hidden, Hit, Member, Mirror, Seen, Structure};
use crate::key::{Packed, Tag};
use crate::support::Threads;

pub(super) struct Single<K: Packed>(pub Buckets<K::Rest>);

impl<K: Packed> Structure<K> for Single<K> {
    const LOOK_AHEAD: usize = 16;
    type Aim = (Tag<K::Rest>, Hash);

    #[inline]
    fn aim(&self, key: &K, _tie: u32) -> Self::Aim {
        self.0.prefetch(key, true)
    }

    #[inline(always)]
    fn remove(&mut self, &(_, hash): &Self::Aim, member: &Member<K>) {
        self.0.remove(self.0.slot_of(hash, Hit::of(member.at).0));
    }

    #[inline(always)]
    fn insert(
        &mut self,
        &aim: &Self::Aim,
        member: &Member<K>,
        mirror: &Mirror<K>,
        hidden: &mut Hidden<K>,
    ) {
        if !self.0.insert_new(aim, Hit::of(member.at).0) {
            self.insert_contested(member, mirror, hidden);
        }
    }
}

impl<K: Packed> Single<K> {
    #[inline(never)]
    fn insert_contested(&mut self, member: &Member<K>, mirror: &Mirror<K>, hidden: &mut Hidden<K>) {
        let tag = member.key.tag(&self.0.hasher);
        let has_key =
            |found| member.key.fits_tag() || mirror[Hit(found).location()].key == member.key;
        match self.0.find(tag, has_key) {
            None => self.0.insert(tag, Hit::of(member.at).0),
            Some((slot, found)) => {
                let kept = hidden.contest(member.clone(), mirror.member(Hit(found).location()));
                self.0.set(slot, Hit::of(kept.at).0);
            }
        }
    }

    pub fn rebuild(&mut self, mirror: &Mirror<K>, hidden: &mut Hidden<K>, threads: Threads) {
        let hasher = self.0.hasher.clone();
        let entry = |(seen, at): (&Seen<K>, _)| (seen.key.tag(&hasher), Hit::of(at).0);
        let entries = mirror.stretches().map(|stretch| stretch.iter().map(entry));
        for left_out in self.0.rebuild(mirror.len(), entries, threads) {
            self.insert_contested(&mirror.member(Hit(left_out).location()), mirror, hidden);
        }
    }
}
