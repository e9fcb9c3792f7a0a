//! A map from a type to a small value, for the lookups that start nearly every call.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

const RECENT: usize = 32;

/// A hit among the recent entries costs one comparison: the type's hash is a constant. Where one
/// type has several entries, a number `N` tells them apart.
pub(crate) struct Memo<V, N = ()> {
    recent: [Cell<Entry<V, N>>; RECENT],
    all: RefCell<foldhash::HashMap<(TypeId, N), V>>,
}

type Entry<V, N> = (TypeId, N, V);

impl<V: Copy, N: Copy + Default + Eq + Hash> Memo<V, N> {
    /// `filler` pads the unused entries and is never returned.
    pub fn new(filler: V) -> Self {
        struct Unused;
        let unused = (TypeId::of::<Unused>(), N::default(), filler);
        Self { recent: std::array::from_fn(|_| Cell::new(unused)), all: RefCell::default() }
    }

    #[inline]
    fn recent(&self, id: TypeId, number: N) -> &Cell<Entry<V, N>> {
        let mut hash = TypeHash(0);
        (id, number).hash(&mut hash);
        &self.recent[hash.0 as usize % RECENT]
    }

    /// The value, if it was used lately.
    #[inline]
    pub fn peek(&self, id: TypeId, number: N) -> Option<V> {
        let (own_id, own_number, value) = self.recent(id, number).get();
        if own_id != id || own_number != number {
            std::hint::cold_path();
            return None;
        }
        Some(value)
    }

    /// For `peek` alone.
    pub fn remember(&self, id: TypeId, number: N, value: V) {
        self.recent(id, number).set((id, number, value));
    }

    pub fn get(&self, id: TypeId, number: N) -> Option<V> {
        let value = *self.all.borrow().get(&(id, number))?;
        self.remember(id, number, value);
        Some(value)
    }

    /// The key is new.
    pub fn insert(&self, id: TypeId, number: N, value: V) -> V {
        self.all.borrow_mut().insert((id, number), value);
        value
    }
}

impl<V: Copy> Memo<V> {
    #[inline]
    pub fn get_or(&self, id: TypeId, make: impl FnOnce() -> V) -> V {
        #[cold]
        #[inline(never)]
        fn slowly<V: Copy>(memo: &Memo<V>, id: TypeId, make: impl FnOnce() -> V) -> V {
            memo.get(id, ()).unwrap_or_else(|| memo.insert(id, (), make()))
        }
        match self.peek(id, ()) {
            Some(value) => value,
            None => slowly(self, id, make),
        }
    }
}

/// A `TypeId` is a hash already.
struct TypeHash(u64);

impl Hasher for TypeHash {
    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 = self.0.wrapping_add(bits);
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
