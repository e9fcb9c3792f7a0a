//! A number for each value that the parts before the place have.

use crate::component::Readable;
use crate::index::Layout;
use crate::index::key_columns::KeyRows;
use crate::key::{Bytes, Packed};
use crate::space::GroupIdx;
use crate::support::{bytes_of, sort_seldom};
use std::any::Any;
use std::sync::OnceLock;

/// So many rows are read at a time.
pub(super) const BATCH: usize = 32;

#[derive(Default)]
pub(super) struct GroupKeys {
    by_key: foldhash::HashMap<Bytes, GroupIdx>,
    /// In place of that, if every key fits in a word. The colony looks up a team for each unit, twice a step.
    by_word: Option<foldhash::HashMap<u64, GroupIdx>>,
    /// `None` for a number that is free.
    pub keys: Vec<Option<Bytes>>,
    free: Vec<GroupIdx>,
    /// From when it is asked for until a group comes or goes.
    order: OnceLock<Vec<GroupIdx>>,
}

#[inline]
fn word(key: &impl Packed) -> u64 {
    key.digits(0).unwrap_or(0)
}

impl GroupKeys {
    pub fn new(layout: Layout) -> Self {
        Self { by_word: layout.has_short_prefix.then(Default::default), ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        let spilled: usize = self.keys.iter().flatten().map(Packed::heap_bytes).sum();
        let by_key = self.by_key.capacity() * size_of::<(Bytes, GroupIdx)>();
        let by_word = self
            .by_word
            .as_ref()
            .map_or(0, |by_word| by_word.capacity() * size_of::<(u64, GroupIdx)>());
        let lists =
            bytes_of(&self.keys) + bytes_of(&self.free) + self.order.get().map_or(0, bytes_of);
        by_key + by_word + 2 * spilled + lists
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
        let keys = &mut <[K; BATCH]>::default()[..groups.len()];
        rows.encode(0..rows.parts().end - 1, 0, keys);
        let mut last = None;
        for (group, key) in groups.iter_mut().zip(&*keys) {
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
        match &mut self.by_word {
            Some(by_word) => by_word.insert(word(&key), group),
            None => self.by_key.insert(key, group),
        };
        self.order.take();
        group
    }

    /// Frees a number, unless it is free.
    pub fn remove(&mut self, group: GroupIdx) {
        if let Some(key) = self.keys[group.0 as usize].take() {
            match &mut self.by_word {
                Some(by_word) => by_word.remove(&word(&key)),
                None => self.by_key.remove(&key),
            };
            self.order.take();
            self.free.push(group);
        }
    }

    /// In the order of their keys.
    pub fn in_order(&self) -> &[GroupIdx] {
        self.order.get_or_init(|| {
            let mut order: Vec<_> = (0..self.keys.len() as u32).map(GroupIdx).collect();
            let key = |group: &GroupIdx| &self.keys[group.0 as usize];
            order.retain(|group| key(group).is_some());
            sort_seldom(&mut order, |one, other| key(one).cmp(key(other)));
            order
        })
    }

    pub fn shrink_to_fit(&mut self) {
        while self.keys.pop_if(|key| key.is_none()).is_some() {}
        self.free.retain(|group| (group.0 as usize) < self.keys.len());
        self.keys.shrink_to_fit();
        self.free.shrink_to_fit();
        self.by_key.shrink_to_fit();
        self.by_word.iter_mut().for_each(|by_word| by_word.shrink_to_fit());
    }
}
