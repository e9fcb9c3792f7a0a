//! Sorts members by key, then tie, most significant digit first.
//!
//! One pass cuts the input into pieces that fit the cache, and the next leaves about one member in
//! each bucket, whatever the key's width. A sort from the least significant digit would pass over
//! main memory once for each byte.

use super::Member;
use crate::key::Packed;
use std::mem;

const MOST_BITS: u32 = 11;
/// Buckets up to this size are left to the insertion sort that ends each pass.
const SMALL: usize = 12;
/// Keys so skewed that they need more passes are compared instead.
const MOST_PASSES: u32 = 6;

/// `spare` is as long as `members`, and ends up with no useful content.
pub(super) fn sort<K: Packed>(members: &mut [Member<K>], spare: &mut [Member<K>]) {
    sort_from(members, spare, 0, MOST_PASSES);
}

/// The keys agree on their first `offset` bytes.
fn sort_from<K: Packed>(
    members: &mut [Member<K>],
    spare: &mut [Member<K>],
    offset: usize,
    passes: u32,
) {
    let digits = |member: &Member<K>| member.key.digits(offset).unwrap_or(0);
    if passes == 0 || members.len() <= 4 * SMALL || members[0].key.digits(offset).is_none() {
        return members.sort_unstable_by(|one, other| one.order().cmp(&other.order()));
    }
    let (least, most) = members
        .iter()
        .map(digits)
        .fold((u64::MAX, 0), |(least, most), own| (own.min(least), own.max(most)));
    if least == most {
        return sort_from(members, spare, offset + 8, passes - 1);
    }
    let bits = (members.len().ilog2() + 1).min(MOST_BITS);
    let shift = ((most - least).ilog2() + 1).saturating_sub(bits);
    let bucket =
        |member: &Member<K>| ((digits(member) - least) >> shift) as usize % (1 << MOST_BITS);

    let mut next = [0_u32; 1 << MOST_BITS];
    members.iter().for_each(|member| next[bucket(member)] += 1);
    let (mut total, mut largest) = (0, 0);
    for count in &mut next[..1 << bits] {
        largest = largest.max(*count);
        total += mem::replace(count, total);
    }
    for member in members.iter_mut() {
        let next = &mut next[bucket(member)];
        spare[*next as usize] = member.take();
        *next += 1;
    }

    if largest as usize <= SMALL {
        return insert_all(spare, members);
    }
    let mut start = 0;
    for end in next[..1 << bits].iter().map(|&end| end as usize) {
        let (scattered, home) = (&mut spare[start..end], &mut members[start..end]);
        if scattered.len() > SMALL {
            sort_from(scattered, home, offset, passes - 1);
        }
        insert_all(scattered, home);
        start = end;
    }
}

/// Moves members that are nearly in order, and puts them in order.
#[inline]
fn insert_all<K: Packed>(from: &mut [Member<K>], to: &mut [Member<K>]) {
    for (mut gap, member) in from.iter_mut().map(Member::take).enumerate() {
        while gap > 0 && to[gap - 1].order() > member.order() {
            to[gap] = to[gap - 1].take();
            gap -= 1;
        }
        to[gap] = member;
    }
}
