//! A map from a type to a small value, for the lookups that start nearly every call.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

const RECENT: usize = 32;

/// A type, and a number that tells several entries of one type apart.
type MemoKey = (TypeId, u64);

/// A hit among the recent entries costs one comparison: the type's hash is a constant.
pub(crate) struct Memo<V> {
    recent: [Cell<(MemoKey, V)>; RECENT],
    all: RefCell<foldhash::HashMap<MemoKey, V>>,
}

impl<V: Copy> Memo<V> {
    /// `filler` pads the unused entries and is never returned.
    pub fn new(filler: V) -> Self {
        struct Unused;
        let unused = ((TypeId::of::<Unused>(), 0), filler);
        Self { recent: std::array::from_fn(|_| Cell::new(unused)), all: RefCell::default() }
    }

    #[inline(always)]
    pub fn get(&self, id: TypeId, variant: u64) -> Option<V> {
        let mut hash = TypeHash(0);
        id.hash(&mut hash);
        let recent = &self.recent[hash.0.wrapping_add(variant) as usize % RECENT];
        let (key, value) = recent.get();
        if key == (id, variant) { Some(value) } else { self.recall(recent, id, variant) }
    }

    #[inline(always)]
    pub fn get_or(&self, id: TypeId, make: impl FnOnce() -> V) -> V {
        #[cold]
        fn first<V: Copy>(memo: &Memo<V>, id: TypeId, make: impl FnOnce() -> V) -> V {
            let value = make();
            memo.insert(id, 0, value);
            value
        }
        self.get(id, 0).unwrap_or_else(|| first(self, id, make))
    }

    #[cold]
    fn recall(&self, recent: &Cell<(MemoKey, V)>, id: TypeId, variant: u64) -> Option<V> {
        let value = *self.all.borrow().get(&(id, variant))?;
        recent.set(((id, variant), value));
        Some(value)
    }

    /// The key is new.
    pub fn insert(&self, id: TypeId, variant: u64, value: V) {
        self.all.borrow_mut().insert((id, variant), value);
    }
}

/// A `TypeId` is a hash already.
struct TypeHash(u64);

impl Hasher for TypeHash {
    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 = bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
