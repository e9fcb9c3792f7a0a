//! A number for each value that the parts before the place have.

use crate::key::{Bytes, Packed};
use crate::space::Group;
use crate::support::bytes_of;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Groups {
    by_key: BTreeMap<Bytes, Group>,
    /// `None` for a number that is free.
    pub keys: Vec<Option<Bytes>>,
    free: Vec<Group>,
}

impl Groups {
    pub fn bytes(&self) -> usize {
        let spilled: usize = self.by_key.keys().map(Packed::heap_bytes).sum();
        // A B-tree is about two thirds full.
        let by_key = self.by_key.len() * size_of::<(Bytes, Group)>() * 3 / 2;
        by_key + 2 * spilled + bytes_of(&self.keys) + bytes_of(&self.free)
    }

    /// Every number is below this.
    pub fn end(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn get(&self, key: &Bytes) -> Option<Group> {
        self.by_key.get(key).copied()
    }

    #[inline]
    pub fn get_or_add(&mut self, key: &Bytes) -> Group {
        self.get(key).unwrap_or_else(|| self.add(key))
    }

    #[cold]
    fn add(&mut self, key: &Bytes) -> Group {
        let group = self.free.pop().unwrap_or_else(|| {
            self.keys.push(None);
            Group(self.keys.len() as u32 - 1)
        });
        self.keys[group.0 as usize] = Some(key.clone());
        self.by_key.insert(key.clone(), group);
        group
    }

    /// Frees a number, unless it is free.
    pub fn remove(&mut self, group: Group) {
        if let Some(key) = self.keys[group.0 as usize].take() {
            self.by_key.remove(&key);
            self.free.push(group);
        }
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = Group> {
        self.by_key.values().copied()
    }

    pub fn shrink_to_fit(&mut self) {
        self.keys.truncate(self.iter().map(|group| group.0 as usize + 1).max().unwrap_or(0));
        self.free.retain(|group| (group.0 as usize) < self.keys.len());
        self.keys.shrink_to_fit();
        self.free.shrink_to_fit();
    }
}
