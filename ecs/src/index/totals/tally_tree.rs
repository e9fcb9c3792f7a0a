//! The tallies of a sorted index's keys, in a B-tree that sums.
//!
//! It counts entries as the index's own tree does, so the ranks that a search finds there are good here.

use super::sum::{Sum, Tally};
use crate::support::{bytes_of, prefetch};
use std::ops::Range;

/// A subtree is built this wide, and is split at twice that. Only an empty one is removed.
const WIDTH: usize = 8;

#[derive(Default)]
pub(super) struct TallyTree<K> {
    /// In a leaf, keys. Above, the least that each child has had, but for the first.
    keys: Vec<K>,
    tallies: Vec<Tally>,
    /// Empty in a leaf.
    children: Vec<Self>,
}

impl<K: Ord + Clone + Default> TallyTree<K> {
    /// The keys ascend.
    pub fn new(tallies: impl Iterator<Item = (K, Tally)>) -> Self {
        let mut level = Self::pack(tallies.map(|(key, tally)| (key, tally, None)));
        while level.len() > 1 {
            level = Self::pack(level.into_iter().map(Self::into_child));
        }
        level.pop().unwrap_or_default()
    }

    fn pack(items: impl Iterator<Item = (K, Tally, Option<Self>)>) -> Vec<Self> {
        let mut level: Vec<Self> = Vec::new();
        for item in items {
            if level.last().is_none_or(|last| last.keys.len() == WIDTH) {
                let (keys, tallies) = (Vec::with_capacity(WIDTH), Vec::with_capacity(WIDTH));
                level.push(Self { keys, tallies, children: Vec::new() });
            }
            let last = level.last_mut().expect("one has room");
            last.insert(last.keys.len(), item);
        }
        level
    }

    fn into_child(self) -> (K, Tally, Option<Self>) {
        let mut all = Tally::default();
        self.tallies.iter().for_each(|tally| all.add(tally, 1));
        (self.keys[0].clone(), all, Some(self))
    }

    fn insert(&mut self, at: usize, (key, tally, child): (K, Tally, Option<Self>)) {
        self.keys.insert(at, key);
        self.tallies.insert(at, tally);
        child.into_iter().for_each(|child| self.children.insert(at, child));
    }

    /// The position of the key, or of the child that would have it.
    fn search(&self, key: &K) -> Result<usize, usize> {
        match self.children.is_empty() {
            true => self.keys.binary_search(key),
            false => Ok(self.keys[1..].partition_point(|least| least <= key)),
        }
    }

    pub fn get(&self, key: &K) -> Option<&Tally> {
        let at = self.search(key).ok()?;
        self.children.get(at).map_or(Some(&self.tallies[at]), |child| child.get(key))
    }

    /// Adds to a key's tally. A key goes with its last entry.
    pub fn add(&mut self, key: &K, change: &Tally) {
        self.add_below(key, change);
        if self.keys.len() == 2 * WIDTH {
            let halves = [self.split_off(), std::mem::take(self)];
            halves.into_iter().for_each(|half| self.insert(0, half.into_child()));
        } else if self.children.len() == 1 {
            *self = self.children.remove(0);
        }
    }

    fn add_below(&mut self, key: &K, change: &Tally) {
        let at = self.search(key).unwrap_or_else(|at| {
            self.insert(at, (key.clone(), Tally::default(), None));
            at
        });
        self.tallies[at].add(change, 1);
        if self.tallies[at].count == 0 {
            self.keys.remove(at);
            self.tallies.remove(at);
            drop((at < self.children.len()).then(|| self.children.remove(at)));
        } else if let Some(child) = self.children.get_mut(at) {
            child.add_below(key, change);
            if child.keys.len() == 2 * WIDTH {
                let upper = child.split_off().into_child();
                self.tallies[at].add(&upper.1, -1);
                self.insert(at + 1, upper);
            }
        }
    }

    fn split_off(&mut self) -> Self {
        let children = self.children.split_off(WIDTH.min(self.children.len()));
        Self { keys: self.keys.split_off(WIDTH), tallies: self.tallies.split_off(WIDTH), children }
    }

    /// Adds the amounts of the entries with these ranks, which are all those of some keys. It goes down
    /// both ends a level at a time, so that their loads overlap.
    pub fn sum_into(&self, ranks: Range<u32>, total: &mut Sum) {
        let mut ends = [Some((self, ranks)), None];
        while ends[0].is_some() {
            for (subtree, ranks) in std::mem::take(&mut ends).into_iter().flatten() {
                let mut start = 0;
                for (at, Tally { count, sum }) in subtree.tallies.iter().enumerate() {
                    let end = start + count;
                    if ranks.start <= start && end <= ranks.end {
                        total.add(sum, 1);
                    } else if ranks.start < end
                        && let Some(child) = subtree.children.get(at)
                    {
                        child.tallies.iter().for_each(|tally| prefetch(tally));
                        child.children.iter().for_each(|below| prefetch(below));
                        let part = ranks.start.saturating_sub(start)..ranks.end - start;
                        ends[usize::from(ends[0].is_some())] = Some((child, part));
                    }
                    if end >= ranks.end {
                        break;
                    }
                    start = end;
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let below: usize = self.children.iter().map(Self::bytes).sum();
        bytes_of(&self.keys) + bytes_of(&self.tallies) + bytes_of(&self.children) + below
    }
}
