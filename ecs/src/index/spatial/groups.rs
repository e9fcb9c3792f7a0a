//! A number for each value that the parts before the place have.

use crate::component::Readable;
use crate::index::Layout;
use crate::index::key_columns::KeyRows;
use crate::key::{Bytes, Packed};
use crate::space::GroupIdx;
use crate::support::bytes_of;
use smallvec::SmallVec;
use std::any::Any;
use std::collections::BTreeMap;

/// So many rows are read at a time.
pub(super) const BATCH: usize = 32;

pub(super) struct GroupKeys {
    by_key: BTreeMap<Bytes, GroupIdx>,
    /// The same, if every key fits in a word. The colony looks up a team for each unit, twice a step.
    by_word: Option<foldhash::HashMap<u64, GroupIdx>>,
    /// `None` for a number that is free.
    pub keys: Vec<Option<Bytes>>,
    free: Vec<GroupIdx>,
}

#[inline]
fn word(key: &impl Packed) -> u64 {
    key.digits(0).unwrap_or(0)
}

impl GroupKeys {
    pub fn new(layout: Layout) -> Self {
        let (by_key, keys, free) = Default::default();
        Self { by_key, by_word: layout.has_short_prefix.then(Default::default), keys, free }
    }

    pub fn bytes(&self) -> usize {
        let spilled: usize = self.by_key.keys().map(Packed::heap_bytes).sum();
        // A B-tree is about two thirds full.
        let by_key = self.by_key.len() * size_of::<(Bytes, GroupIdx)>() * 3 / 2;
        let by_word = self
            .by_word
            .as_ref()
            .map_or(0, |by_word| by_word.capacity() * size_of::<(u64, GroupIdx)>());
        by_key + by_word + 2 * spilled + bytes_of(&self.keys) + bytes_of(&self.free)
    }

    /// Every number is below this.
    pub fn end(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn get(&self, key: &impl Packed) -> Option<GroupIdx> {
        match &self.by_word {
            Some(by_word) => by_word.get(&word(key)).copied(),
            None => self.by_key.get(<dyn Any>::downcast_ref(key)?).copied(),
        }
    }

    /// Gives each row's group. Those that are new get a number.
    pub fn read(&mut self, rows: &KeyRows<'_>, groups: &mut [GroupIdx]) {
        match self.by_word {
            Some(_) => self.read_as::<u64>(rows, groups),
            None => self.read_as::<Bytes>(rows, groups),
        }
    }

    fn read_as<K: Readable>(&mut self, rows: &KeyRows<'_>, groups: &mut [GroupIdx]) {
        let mut keys = SmallVec::<[K; BATCH]>::from_elem(K::default(), groups.len());
        rows.encode(0..rows.parts().end - 1, 0, &mut keys);
        let mut last = None;
        for (group, key) in groups.iter_mut().zip(&keys) {
            *group = match last {
                Some((same, group)) if same == key => group,
                _ => self.get(key).unwrap_or_else(|| self.add(Bytes::of(key))),
            };
            last = Some((key, *group));
        }
    }

    #[cold]
    fn add(&mut self, key: Bytes) -> GroupIdx {
        let group = self.free.pop().unwrap_or_else(|| {
            self.keys.push(None);
            GroupIdx(self.keys.len() as u32 - 1)
        });
        self.keys[group.0 as usize] = Some(key.clone());
        self.by_word.iter_mut().for_each(|by_word| _ = by_word.insert(word(&key), group));
        self.by_key.insert(key, group);
        group
    }

    /// Frees a number, unless it is free.
    pub fn remove(&mut self, group: GroupIdx) {
        if let Some(key) = self.keys[group.0 as usize].take() {
            self.by_key.remove(&key);
            self.by_word.iter_mut().for_each(|by_word| _ = by_word.remove(&word(&key)));
            self.free.push(group);
        }
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = GroupIdx> {
        self.by_key.values().copied()
    }

    pub fn shrink_to_fit(&mut self) {
        self.keys.truncate(self.iter().map(|group| group.0 as usize + 1).max().unwrap_or(0));
        self.free.retain(|group| (group.0 as usize) < self.keys.len());
        self.keys.shrink_to_fit();
        self.free.shrink_to_fit();
        self.by_word.iter_mut().for_each(|by_word| by_word.shrink_to_fit());
    }
}
