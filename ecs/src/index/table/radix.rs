//! Sorts members by key, then tie, most significant digits first.
//!
//! One pass cuts the input into pieces that fit the cache. Each piece is then sorted by sixteen bits,
//! which leaves few members undecided, whatever the key's width. A sort from the least significant
//! digit would pass over main memory once for each byte.

use super::{Member, Mirror};
use crate::key::Packed;
use crate::support::{Threads, bytes_of, prefetch, reserve_tight};
use std::mem;

/// About how many members a piece has, unless there would be more than `1 << MOST_BITS` pieces.
const PIECE: usize = 512;
const MOST_BITS: u32 = 11;
/// Up to this many members are compared instead.
const FEW: usize = 32;
/// And so are keys so skewed that they need more passes.
const MOST_PASSES: u32 = 6;

/// Takes each of some keys to a small number, and keeps their order.
#[derive(Clone, Copy)]
struct Scale {
    offset: usize,
    least: u64,
    most: u64,
    shift: u32,
}

impl Scale {
    /// For the eight bytes from `offset` on. `None` if all keys agree there.
    #[inline]
    fn new<'a, K: Packed>(
        keys: impl Iterator<Item = &'a K>,
        offset: usize,
        bits: u32,
    ) -> Option<Self> {
        let digits = keys.map(|key| key.digits(offset).unwrap_or(0));
        let (least, most) =
            digits.fold((u64::MAX, 0), |(least, most), digit| (digit.min(least), digit.max(most)));
        let shift = (most.checked_sub(least)?.checked_ilog2()? + 1).saturating_sub(bits);
        Some(Self { offset, least, most, shift })
    }

    #[inline]
    fn of(self, key: &impl Packed) -> usize {
        ((key.digits(self.offset).unwrap_or(0) - self.least) >> self.shift) as usize
    }

    /// For any key. One that is beyond those of `new` goes with the nearest.
    #[inline]
    fn of_any(self, key: &impl Packed) -> usize {
        ((key.digits(self.offset).unwrap_or(0).max(self.least).min(self.most) - self.least)
            >> self.shift) as usize
    }
}

/// Turns each count into the sum of those before it.
#[inline]
fn to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |total, count| total + mem::replace(count, total));
}

#[inline]
fn advance(next: &mut u32) -> usize {
    mem::replace(next, *next + 1) as usize
}

fn set_len<T: Default>(buffer: &mut Vec<T>, len: usize) {
    reserve_tight(buffer, len.saturating_sub(buffer.len()));
    buffer.resize_with(len, T::default);
}

/// The sort's buffers.
#[derive(Default)]
pub(super) struct Sorter<K> {
    members: Vec<Member<K>>,
    /// Their lengths.
    pieces: Vec<usize>,
    spare: Vec<Member<K>>,
    words: Vec<u64>,
}

impl<K: Packed> Sorter<K> {
    pub fn bytes(&self) -> usize {
        bytes_of(&self.members)
            + bytes_of(&self.pieces)
            + bytes_of(&self.spare)
            + bytes_of(&self.words)
    }

    /// All of a mirror's members, in order.
    pub fn sort(&mut self, mirror: &Mirror<K>, threads: Threads) -> &mut Vec<Member<K>> {
        self.cut(mirror);
        let pieces = &self.pieces;

        // Each job is a stretch of whole pieces, with spare room for the largest.
        let largest = pieces.iter().copied().fold(1, usize::max);
        let jobs = threads.count().min(mirror.len() / largest).max(1);
        let room = largest.next_power_of_two().min(mirror.len()).max(1);
        set_len(&mut self.spare, jobs * room);
        set_len(&mut self.words, 2 * jobs * room);
        let mut rest = &mut self.members[..];
        let rooms = self.spare.chunks_mut(room).zip(self.words.chunks_mut(2 * room));
        let jobs = pieces.chunks(pieces.len().div_ceil(jobs)).zip(rooms).map(|(pieces, room)| {
            let members = rest.split_off_mut(..pieces.iter().sum());
            (false, (members.expect("the pieces hold every member"), pieces, room))
        });
        threads.for_each(jobs, |(mut members, pieces, (spare, words))| {
            let (sorted, halfway) = words.split_at_mut(room);
            for piece in pieces.iter().filter_map(|&len| members.split_off_mut(..len)) {
                sort_piece(piece, (spare, sorted, halfway), 0, MOST_PASSES);
            }
        });
        &mut self.members
    }

    /// Lists the members piece by piece.
    fn cut(&mut self, mirror: &Mirror<K>) {
        self.pieces.clear();
        // A sample saves a pass, and a few extreme keys do not squeeze all others into one piece.
        let sample = mirror
            .stretches()
            .flat_map(|stretch| stretch.seen.iter().step_by(mirror.len() / PIECE + 1));
        let sample = sample.map(|seen| &seen.key);
        let members = mirror.rows().map(|(seen, at)| seen.member(at));
        let bits = (mirror.len() / PIECE + 1).next_power_of_two().ilog2().min(MOST_BITS);
        let Some(scale) = (bits > 3).then(|| Scale::new(sample, 0, bits)).flatten() else {
            self.members.clear();
            reserve_tight(&mut self.members, mirror.len());
            members.for_each(|member| self.members.push(member));
            return self.pieces.push(mirror.len());
        };
        let mut next = [0; 1 << MOST_BITS];
        let piece = |key: &K| scale.of_any(key) % (1 << MOST_BITS);
        mirror.rows().for_each(|(seen, _)| next[piece(&seen.key)] += 1);
        self.pieces.extend(next[..1 << bits].iter().map(|&len| len as usize));
        to_starts(&mut next[..1 << bits]);
        set_len(&mut self.members, mirror.len());
        let listed = &mut self.members[..];
        members.for_each(|member| {
            let at = advance(&mut next[piece(&member.key)]);
            listed[at] = member;
            // Too many pieces are being filled for the processor to see that each is a stream.
            prefetch(listed.as_ptr().wrapping_add(at).wrapping_byte_add(128));
        });
    }
}

/// The keys agree on their first `offset` bytes. The other lists are room, at least as long as `members`.
fn sort_piece<K: Packed>(
    members: &mut [Member<K>],
    (spare, sorted, halfway): (&mut [Member<K>], &mut [u64], &mut [u64]),
    offset: usize,
    passes: u32,
) {
    let len = members.len();
    if len <= FEW || passes == 0 || members[0].key.digits(offset).is_none() {
        return members.sort_unstable_by(|one, other| one.order().cmp(&other.order()));
    }
    let Some(scale) = Scale::new(members.iter().map(|member| &member.key), offset, 16) else {
        return sort_piece(members, (spare, sorted, halfway), offset + 8, passes - 1);
    };

    // Words of sixteen bits and a position are sorted in the members' place, by two passes that have
    // no branch to mispredict.
    let (spare, sorted, halfway) = (&mut spare[..len], &mut sorted[..len], &mut halfway[..len]);
    let byte = |word: u64, which: usize| usize::from((word >> (8 * which)) as u8);
    let mut next = [[0; 256]; 2];
    for ((member, moved), (word, position)) in
        members.iter_mut().zip(&mut *spare).zip(sorted.iter_mut().zip(0_u64..))
    {
        *word = position << 16 | scale.of(&member.key) as u64;
        *moved = member.take();
        next[0][byte(*word, 0)] += 1;
        next[1][byte(*word, 1)] += 1;
    }
    next.iter_mut().for_each(|counts| to_starts(counts));
    sorted.iter().for_each(|&word| halfway[advance(&mut next[0][byte(word, 0)])] = word);
    halfway.iter().for_each(|&word| sorted[advance(&mut next[1][byte(word, 1)])] = word);

    for (member, &word) in members.iter_mut().zip(&*sorted) {
        *member = spare[(word >> 16) as usize].take();
        // The next piece follows this one.
        prefetch(std::ptr::from_ref(member).wrapping_add(len));
    }

    let agree = |one: u64, other: u64| one as u16 == other as u16;
    let mut end = 0;
    while let Some(decided) =
        sorted[end..].array_windows().position(|&[one, next]| agree(one, next))
    {
        let start = end + decided;
        end =
            start + sorted[start..].iter().take_while(|&&next| agree(next, sorted[start])).count();
        sort_piece(
            &mut members[start..end],
            (spare, &mut sorted[start..end], halfway),
            offset,
            passes - 1,
        );
    }
}
