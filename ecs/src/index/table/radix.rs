//! Sorts members by key, then tie, most significant digit first.
//!
//! One pass cuts the input into pieces that fit the cache, and the next leaves about one member in
//! each bucket, whatever the key's width. A sort from the least significant digit would pass over
//! main memory once for each byte.

use super::{Member, Mirror};
use crate::key::Packed;
use crate::support::{Threads, bytes_of, prefetch, reserve_tight};
use std::mem;

const MOST_BITS: u32 = 11;
/// Buckets up to this size are left to the insertion sort that ends each pass.
const SMALL: usize = 12;
/// Keys so skewed that they need more passes are compared instead.
const MOST_PASSES: u32 = 6;

/// One pass: which bucket each key goes to, and where each bucket is being filled.
struct Pass {
    offset: usize,
    least: u64,
    shift: u32,
    buckets: usize,
    largest: usize,
    next: [u32; 1 << MOST_BITS],
}

impl Pass {
    fn new() -> Self {
        Self { offset: 0, least: 0, shift: 0, buckets: 0, largest: 0, next: [0; 1 << MOST_BITS] }
    }

    /// Plans a pass over the eight bytes from `offset` on. `false` if all keys agree there.
    #[inline]
    fn plan<'a, K: Packed>(
        &mut self,
        keys: impl Iterator<Item = &'a K> + Clone,
        len: usize,
        offset: usize,
    ) -> bool {
        let digits = keys.clone().map(|key| key.digits(offset).unwrap_or(0));
        let (least, most) =
            digits.fold((u64::MAX, 0), |(least, most), own| (own.min(least), own.max(most)));
        let bits = (len.max(1).ilog2() + 2).min(MOST_BITS);
        let span = most.saturating_sub(least);
        (self.offset, self.least) = (offset, least);
        self.shift = (u64::BITS - span.leading_zeros()).saturating_sub(bits);
        self.buckets = (span >> self.shift) as usize + 1;
        keys.for_each(|key| *self.next_of(key) += 1);
        let (mut total, mut largest) = (0, 0);
        for count in &mut self.next[..self.buckets] {
            largest = largest.max(*count);
            total += mem::replace(count, total);
        }
        self.largest = largest as usize;
        span > 0
    }

    #[inline]
    fn next_of<K: Packed>(&mut self, key: &K) -> &mut u32 {
        &mut self.next[((key.digits(self.offset).unwrap_or(0) - self.least) >> self.shift) as usize
            % (1 << MOST_BITS)]
    }

    #[inline]
    fn scatter<K: Packed>(
        &mut self,
        members: impl Iterator<Item = Member<K>>,
        to: &mut [Member<K>],
    ) {
        members.for_each(|member| {
            let next = self.next_of(&member.key);
            let at = mem::replace(next, *next + 1);
            to[at as usize] = member;
            // Too many buckets are being filled for the processor to see that each is a stream.
            prefetch(to.as_ptr().wrapping_add(at as usize).wrapping_byte_add(128));
        });
    }

    /// After `scatter`.
    fn sizes(&self) -> impl Iterator<Item = usize> {
        self.next[..self.buckets]
            .iter()
            .scan(0, |start, &end| Some((end - mem::replace(start, end)) as usize))
    }
}

/// The sort's buffers.
#[derive(Default)]
pub(super) struct Sorter<K> {
    members: Vec<Member<K>>,
    spare: Vec<Member<K>>,
}

impl<K: Packed> Sorter<K> {
    pub fn bytes(&self) -> usize {
        bytes_of(&self.members) + bytes_of(&self.spare)
    }

    /// All of a mirror's members, in order.
    pub fn sort(&mut self, mirror: &Mirror<K>, threads: Threads) -> &mut Vec<Member<K>> {
        let resize = |buffer: &mut Vec<_>, len: usize| {
            reserve_tight(buffer, len.saturating_sub(buffer.len()));
            buffer.resize_with(len, Member::default);
        };
        let mut pass = Pass::new();
        pass.plan(mirror.rows().map(|(seen, _)| &seen.key), mirror.len(), 0);
        resize(&mut self.members, mirror.len());
        pass.scatter(mirror.rows().map(|(seen, at)| seen.member(at)), &mut self.members);

        // Each job is a stretch of whole buckets, with spare room for the largest.
        let jobs = threads.count().min(mirror.len() / pass.largest.max(1)).max(1);
        let room = pass.largest.next_power_of_two().min(mirror.len()).max(1);
        resize(&mut self.spare, jobs * room);
        let mut rest = &mut self.members[..];
        let each = pass.buckets.div_ceil(jobs);
        let stretches = self.spare.chunks_mut(room).zip(0..).map(|(spare, job)| {
            let sizes = || pass.sizes().skip(job * each).take(each);
            (
                false,
                (
                    rest.split_off_mut(..sizes().sum()).expect("the buckets hold every member"),
                    spare,
                    sizes(),
                ),
            )
        });
        threads.for_each(stretches, |(mut members, spare, sizes)| {
            for bucket in sizes
                .filter_map(|size| members.split_off_mut(..size))
                .filter(|bucket| bucket.len() > 1)
            {
                sort_from(bucket, &mut spare[..bucket.len()], 0, MOST_PASSES);
            }
        });
        &mut self.members
    }
}

/// The keys agree on their first `offset` bytes. `spare` is as long as `members`.
#[inline]
fn sort_from<K: Packed>(
    members: &mut [Member<K>],
    spare: &mut [Member<K>],
    offset: usize,
    passes: u32,
) {
    let is_settled =
        |members: &[Member<K>]| members.is_sorted_by(|one, other| one.order() < other.order());
    if passes == 0 || members.len() <= 4 * SMALL || members[0].key.digits(offset).is_none() {
        members.sort_unstable_by(|one, other| one.order().cmp(&other.order()));
    } else if !is_settled(members) {
        sort_by_digits(members, spare, offset, passes);
    }
}

fn sort_by_digits<K: Packed>(
    members: &mut [Member<K>],
    spare: &mut [Member<K>],
    offset: usize,
    passes: u32,
) {
    let mut pass = Pass::new();
    if !pass.plan(members.iter().map(|member| &member.key), members.len(), offset) {
        return sort_from(members, spare, offset + 8, passes - 1);
    }
    pass.scatter(members.iter_mut().map(Member::take), spare);
    if pass.largest > SMALL {
        let mut start = 0;
        for size in pass.sizes() {
            if size > SMALL {
                sort_from(
                    &mut spare[start..start + size],
                    &mut members[..size],
                    offset,
                    passes - 1,
                );
            }
            start += size;
        }
    }
    for (mut gap, member) in spare.iter_mut().map(Member::take).enumerate() {
        while gap > 0 && members[gap - 1].order() > member.order() {
            members[gap] = members[gap - 1].take();
            gap -= 1;
        }
        members[gap] = member;
    }
}
