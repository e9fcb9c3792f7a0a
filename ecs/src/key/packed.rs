//! The three forms that hold an encoded key: `u64` and `u128` for fixed widths that fit, filled
//! from the top, and `Bytes` for the rest.

use super::Sink;
use foldhash::fast::RandomState;
use std::hash::{BuildHasher, Hash};

/// What a hashed table stores of a key: a word that is hashed, and what it takes besides to tell the key.
#[derive(Clone, Copy, Default)]
pub struct Tag<R> {
    pub word: u64,
    pub rest: R,
}

/// The part of a [`Tag`] that only wide keys have.
pub trait Rest: Copy + Default + Eq + Send + Sync {}

impl<R: Copy + Default + Eq + Send + Sync> Rest for R {}

impl<R: Hash> Tag<R> {
    /// The rest is mixed into the first word, which can be worked out again, so nothing is lost.
    #[inline]
    pub(super) fn of(first: u64, rest: R, hasher: &RandomState) -> Self {
        Self { word: first ^ hasher.hash_one(&rest), rest }
    }
}

/// An encoded key. `Ord` is the order of the values.
pub trait Packed: Ord + Hash + Clone + Default + Send + Sync + 'static {
    type Rest: Rest;

    const GREATEST: Option<Self> = None;

    /// The same key, from any form. It fits this one.
    fn of(key: &impl Packed) -> Self {
        let (mut same, mut used) = (Self::default(), 0);
        while let Some(word) = key.digits(used) {
            same.put(used, word, 8);
            used += 8;
        }
        same
    }

    /// Writes the low `bytes` bytes of `value` after the `used` bytes that are there.
    fn put(&mut self, used: usize, value: u64, bytes: usize);

    /// Whether `put_words` can write this many bytes.
    fn has_room_for_words(&self, _bytes: usize) -> bool {
        false
    }

    /// Writes the first `bytes` bytes of `words`, whose others are zero, without a branch.
    fn put_words(&mut self, _words: [u64; 3], _bytes: usize) {}

    /// The least key above all that start with these `used` bytes.
    fn successor(self, used: usize) -> Option<Self>;

    /// The eight bytes from `offset` on, a multiple of eight, for radix sort; `None` past the key's
    /// end.
    fn digits(&self, offset: usize) -> Option<u64>;

    fn tag(&self, hasher: &RandomState) -> Tag<Self::Rest>;

    /// Whether no other key has its tag.
    #[inline]
    fn fits_tag(&self) -> bool {
        true
    }

    fn heap_bytes(&self) -> usize {
        0
    }

    fn sort(keys: &mut [Self]) {
        keys.sort_unstable();
    }
}

macro_rules! word {
    ($word:ident, $rest:ty, |$key:ident, $hasher:pat_param| $tag:expr) => {
        impl Packed for $word {
            type Rest = $rest;

            const GREATEST: Option<Self> = Some(Self::MAX);

            /// Compiled here, and not in each program.
            fn sort(keys: &mut [Self]) {
                keys.sort_unstable();
            }

            #[inline]
            fn put(&mut self, used: usize, value: u64, bytes: usize) {
                let below = size_of::<Self>().wrapping_sub(used + bytes);
                *self |= Self::from(value).wrapping_shl((below as u32).wrapping_mul(8));
            }

            #[inline]
            fn successor(self, used: usize) -> Option<Self> {
                (self | Self::MAX.checked_shr(8 * used as u32).unwrap_or(0)).checked_add(1)
            }

            #[inline]
            fn digits(&self, offset: usize) -> Option<u64> {
                Some((self >> (8 * size_of::<Self>().checked_sub(offset + 8)?)) as u64)
            }

            #[inline]
            fn tag(&self, $hasher: &RandomState) -> Tag<$rest> {
                let $key = *self;
                $tag
            }
        }
    };
}
word!(u64, (), |word, _| Tag { word, rest: () });
word!(u128, u64, |key, hasher| Tag::of((key >> 64) as u64, key as u64, hasher));

/// Writes one part after another into a key.
#[derive(Clone, Default)]
pub(crate) struct Packer<K> {
    pub key: K,
    pub used: usize,
    /// Inverts what follows, for a descending part.
    pub descending: bool,
}

impl<K: Packed> Sink for Packer<K> {
    #[inline(always)]
    fn bits(&mut self, value: u64, bytes: usize) {
        let flip = if self.descending { u64::MAX >> (64 - 8 * bytes) } else { 0 };
        self.key.put(self.used, value ^ flip, bytes);
        self.used += bytes;
    }

    /// UTF-8 has no byte above 0xF4, so adding one to each frees zero to end the string.
    #[inline(always)]
    fn text(&mut self, text: &str) {
        const ONES: u64 = u64::MAX / 0xFF;
        let (text, len) = (text.as_bytes(), text.len() + 1);
        // The encoding's eight bytes from `at` on, padded with zeros. A load that would pass the
        // text's end is made from further back, and shifted.
        let word = |at: usize| {
            let (loaded, end) = match text.len().checked_sub(8) {
                Some(last) => (load::<8>(text, at.min(last)), at.min(last) + 8),
                None => (load_short(text), text.len()),
            };
            (loaded + ONES).unbounded_shl(8 * (at + 8 - end) as u32)
        };
        if !self.descending && self.key.has_room_for_words(len) {
            self.key.put_words([word(0), word(8), word(16)], len);
            self.used += len;
        } else {
            for at in (0..len).step_by(8) {
                let bytes = (len - at).min(8);
                self.bits(word(at) >> (64 - 8 * bytes), bytes);
            }
        }
    }
}

#[inline(always)]
fn load<const N: usize>(text: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word[8 - N..].copy_from_slice(&text[at..at + N]);
    u64::from_be_bytes(word)
}

/// Fewer than eight bytes, as a big-endian number.
#[inline(always)]
fn load_short(text: &[u8]) -> u64 {
    match text.len().checked_sub(4) {
        Some(last) => load::<4>(text, 0) << (8 * last) | load::<4>(text, last),
        None => text.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
