//! The three forms that hold an encoded key: `u64` and `u128` for fixed widths that fit, filled
//! from the top, and [`Bytes`] for the rest.

use super::Sink;
use foldhash::fast::RandomState;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hasher};

/// A key of any length. Short ones need no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub SmallVec<[u8; 24]>);

/// An encoded key. `Ord` is the order of the values.
pub trait Packed: Ord + Clone + Default + Send + Sync + 'static {
    /// Whether equal tags mean equal keys.
    const TAG_IS_KEY: bool = false;
    const GREATEST: Option<Self> = None;

    /// Writes the low `bytes` bytes of `value` after the `used` bytes that are there.
    fn put(&mut self, used: usize, value: u64, bytes: usize);

    /// Appends bytes. Only [`Bytes`] is ever chosen for a key with a string.
    fn put_all(&mut self, _bytes: &[u8], _map: impl Fn(u8) -> u8) {}

    /// The least key above all that start with these `used` bytes.
    fn successor(self, used: usize) -> Option<Self>;

    /// The eight bytes from `offset` on, for radix sort; `None` past the key's end.
    fn digits(&self, offset: usize) -> Option<u64>;

    /// What a hashed table stores in place of the key.
    fn tag(&self, hasher: &RandomState) -> u64;

    fn to_bytes(&self) -> Vec<u8>;

    /// The bytes of a key that is stored verbatim, which is always a [`Bytes`].
    fn verbatim(&self) -> &[u8] {
        &[]
    }

    fn heap_bytes(&self) -> usize {
        0
    }
}

macro_rules! word {
    ($word:ident, $tag_is_key:literal, |$key:ident, $hasher:pat_param| $tag:expr) => {
        impl Packed for $word {
            const TAG_IS_KEY: bool = $tag_is_key;
            const GREATEST: Option<Self> = Some(Self::MAX);

            #[inline(always)]
            fn put(&mut self, used: usize, value: u64, bytes: usize) {
                let below = size_of::<Self>().wrapping_sub(used + bytes);
                *self |= Self::from(value).wrapping_shl((below as u32).wrapping_mul(8));
            }

            #[inline]
            fn successor(self, used: usize) -> Option<Self> {
                (self | Self::MAX.checked_shr(8 * used as u32).unwrap_or(0)).checked_add(1)
            }

            #[inline(always)]
            fn digits(&self, offset: usize) -> Option<u64> {
                Some((self >> (8 * size_of::<Self>().checked_sub(offset + 8)?)) as u64)
            }

            #[inline(always)]
            fn tag(&self, $hasher: &RandomState) -> u64 {
                let $key = *self;
                $tag
            }

            fn to_bytes(&self) -> Vec<u8> {
                self.to_be_bytes().into()
            }
        }
    };
}
word!(u64, true, |key, _| key);
word!(u128, false, |key, hasher| hasher.hash_one(key));

impl Bytes {
    /// The tag of the key with these bytes.
    #[inline]
    pub fn tag_of(bytes: &[u8], hasher: &RandomState) -> u64 {
        let mut hasher = hasher.build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }
}

impl Packed for Bytes {
    #[inline]
    fn put(&mut self, _used: usize, value: u64, bytes: usize) {
        self.0.extend_from_slice(&value.to_be_bytes()[8 - bytes..]);
    }

    #[inline]
    fn put_all(&mut self, bytes: &[u8], map: impl Fn(u8) -> u8) {
        let start = self.0.len();
        self.0.extend_from_slice(bytes);
        self.0[start..].iter_mut().for_each(|byte| *byte = map(*byte));
    }

    fn successor(mut self, _used: usize) -> Option<Self> {
        let last = self.0.iter().rposition(|&byte| byte != u8::MAX)?;
        self.0.truncate(last + 1);
        self.0[last] += 1;
        Some(self)
    }

    #[inline]
    fn digits(&self, offset: usize) -> Option<u64> {
        let rest = self.0.get(offset..).filter(|rest| !rest.is_empty())?;
        let short = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        Some(u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(short)))
    }

    #[inline]
    fn tag(&self, hasher: &RandomState) -> u64 {
        Self::tag_of(&self.0, hasher)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_vec()
    }

    #[inline]
    fn verbatim(&self) -> &[u8] {
        &self.0
    }

    fn heap_bytes(&self) -> usize {
        if self.0.spilled() { self.0.capacity() } else { 0 }
    }
}

/// Writes one part after another into a key.
#[derive(Clone, Default)]
pub(crate) struct Packer<K> {
    pub key: K,
    pub used: usize,
    /// Inverts what follows, for a descending part.
    pub descending: bool,
    /// Stores a string as it is. For a hashed key of one string, which a probe then need not copy.
    pub verbatim: bool,
}

impl<K: Packed> Sink for Packer<K> {
    #[inline(always)]
    fn bits(&mut self, value: u64, bytes: usize) {
        let flip = if self.descending { u64::MAX >> (64 - 8 * bytes) } else { 0 };
        self.key.put(self.used, value ^ flip, bytes);
        self.used += bytes;
    }

    /// UTF-8 has no byte above 0xF4, so adding one to each frees zero to end the string.
    #[inline]
    fn text(&mut self, text: &str) {
        if self.verbatim {
            return self.key.put_all(text.as_bytes(), |byte| byte);
        }
        let flip = if self.descending { u8::MAX } else { 0 };
        self.key.put_all(text.as_bytes(), |byte| (byte + 1) ^ flip);
        self.bits(0, 1);
    }
}
