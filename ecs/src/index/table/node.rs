//! The tree's nodes. Leaves and branches are the same kind: a branch's entry holds a child, and a
//! lower bound of that child's entries.

use crate::entity::Location;
use crate::key::Packed;
use crate::support::reserve_tight;
use std::ops::Range;

pub(super) const WIDTH: usize = 64;
/// How full a node is built.
pub(super) const BUILT: usize = 60;
/// A node this empty is joined with its neighbour, or takes some of its entries.
pub(super) const SPARSE: usize = WIDTH / 4;

/// A key, or `()` where entries order by their ties alone.
pub(crate) trait TreeKey: Ord + Clone + Default + Sync {
    /// If it is a number: the greatest, which fills a node's unused room.
    const PADDING: Option<Self>;

    fn padding() -> Self {
        Self::PADDING.unwrap_or_default()
    }

    /// Frees the first place. The last key is lost. For numbers, the loop compiles to one move.
    #[inline]
    fn shift_up(keys: &mut [Self]) {
        match Self::PADDING {
            Some(_) => (1..keys.len()).rev().for_each(|at| keys[at] = keys[at - 1].clone()),
            None => keys.rotate_right(1),
        }
    }

    /// Frees the last place. The first key is lost.
    #[inline]
    fn shift_down(keys: &mut [Self]) {
        match Self::PADDING {
            Some(_) => (1..keys.len()).for_each(|at| keys[at - 1] = keys[at].clone()),
            None => keys.rotate_left(1),
        }
    }
}

impl<K: Packed> TreeKey for K {
    const PADDING: Option<Self> = K::GREATEST;
}

impl TreeKey for () {
    const PADDING: Option<Self> = None;
}

/// How many of the sorted and padded items are below `target`. It takes three rounds of independent
/// comparisons, where a binary search waits for seven loads in turn.
#[inline]
fn count_below<T: Ord>(items: &[T; WIDTH], target: &T) -> usize {
    let below = |at: usize| usize::from(items[at % WIDTH] < *target);
    let quarters = |first: usize, step: usize| {
        first
            + step
                * (below(first + step - 1)
                    + below(first + 2 * step - 1)
                    + below(first + 3 * step - 1))
    };
    let first = quarters(quarters(0, WIDTH / 4), WIDTH / 16);
    quarters(first, 1) + below(first + 3)
}

#[repr(C)]
pub(super) struct Node<K, V> {
    pub len: usize,
    pub keys: [K; WIDTH],
    pub ties: [u32; WIDTH],
    pub values: [V; WIDTH],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Child {
    pub node: u32,
    /// The members below it.
    pub count: u32,
}

pub(super) trait Counted: Copy + Default {
    fn count(&self) -> u32;
}

impl Counted for Child {
    fn count(&self) -> u32 {
        self.count
    }
}

impl Counted for Location {
    fn count(&self) -> u32 {
        1
    }
}

impl<K: TreeKey, V: Counted> Node<K, V> {
    fn empty() -> Self {
        Self {
            len: 0,
            keys: std::array::from_fn(|_| K::padding()),
            ties: [u32::MAX; WIDTH],
            values: [V::default(); WIDTH],
        }
    }

    /// The first position whose entry is not below this one.
    #[inline]
    pub fn search(&self, key: &K, tie: u32) -> usize {
        if size_of::<K>() == 0 {
            return count_below(&self.ties, &tie);
        }
        let keys = &self.keys[..self.len];
        let first = if K::PADDING.is_some() {
            count_below(&self.keys, key)
        } else {
            keys.partition_point(|listed| listed < key)
        };
        if tie == 0 || keys.get(first) != Some(key) {
            return first;
        }
        let equal = match keys.get(first + 1) {
            Some(_) if keys.last() == Some(key) => keys.len() - first,
            Some(next) if next == key => keys[first..].partition_point(|other| other == key),
            _ => 1,
        };
        // Timers leave at the front of their key's entries, and arrive at the end ("timers: 1M").
        first
            + match &self.ties[first..first + equal] {
                [lowest, ..] if tie <= *lowest => 0,
                [.., highest] if tie > *highest => equal,
                ties => ties.partition_point(|&other| other < tie),
            }
    }

    /// Whether its last entry is not below this one.
    #[inline]
    pub fn reaches(&self, key: &K, tie: u32) -> bool {
        let last = self.len.wrapping_sub(1) % WIDTH;
        (key, tie) <= (&self.keys[last], self.ties[last]) && self.len > 0
    }

    /// The child that holds this entry, if any does. A level's first bound is below every entry.
    #[inline]
    pub fn child_for(&self, key: &K, tie: u32) -> usize {
        self.search(key, if tie == 0 { 0 } else { tie + 1 }).saturating_sub(1)
    }

    #[inline]
    pub fn count_before(&self, position: usize) -> u32 {
        self.values[..position].iter().map(V::count).sum()
    }

    #[inline]
    pub fn insert(&mut self, at: usize, key: K, tie: u32, value: V) {
        K::shift_up(&mut self.keys[at..=self.len]);
        self.ties.copy_within(at..self.len, at + 1);
        self.values.copy_within(at..self.len, at + 1);
        (self.keys[at], self.ties[at], self.values[at]) = (key, tie, value);
        self.len += 1;
    }

    #[inline]
    pub fn remove(&mut self, at: usize) {
        K::shift_down(&mut self.keys[at..self.len]);
        self.ties.copy_within(at + 1..self.len, at);
        self.values.copy_within(at + 1..self.len, at);
        self.len -= 1;
        (self.keys[self.len], self.ties[self.len]) = (K::padding(), u32::MAX);
    }

    /// Moves entries across the border with the next node, until `keep` are left here.
    fn share(&mut self, right: &mut Self, keep: usize) {
        fn share<T>(
            left: &mut [T],
            right: &mut [T],
            (left_len, right_len): (usize, usize),
            keep: usize,
        ) {
            if let Some(given) = left_len.checked_sub(keep) {
                right[..right_len + given].rotate_right(given);
                left[keep..left_len].swap_with_slice(&mut right[..given]);
            } else {
                left[left_len..keep].swap_with_slice(&mut right[..keep - left_len]);
                right[..right_len].rotate_left(keep - left_len);
            }
        }
        let lens = (self.len, right.len);
        share(&mut self.keys, &mut right.keys, lens, keep);
        share(&mut self.ties, &mut right.ties, lens, keep);
        share(&mut self.values, &mut right.values, lens, keep);
        (self.len, right.len) = (keep, lens.0 + lens.1 - keep);
    }

    /// What its parent holds for it.
    pub fn entry(&self, node: u32) -> (K, u32, Child) {
        (self.keys[0].clone(), self.ties[0], Child { node, count: self.count_before(self.len) })
    }
}

/// The nodes of one kind.
pub(super) struct Nodes<K, V> {
    pub all: Vec<Node<K, V>>,
    pub free: Vec<u32>,
}

/// Two neighbours after they have shared their entries: the left one's count, and the entry for
/// the right one unless that is gone.
pub(super) type Shared<K> = (u32, Option<(K, u32, Child)>);

impl<K: TreeKey, V: Counted> Nodes<K, V> {
    #[inline]
    pub fn get(&self, node: u32) -> &Node<K, V> {
        &self.all[node as usize]
    }

    pub fn add(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            reserve_tight(&mut self.all, 1);
            self.all.push(Node::empty());
            self.all.len() as u32 - 1
        })
    }

    /// Packs `count` entries into new nodes, at least one, and gives those nodes' numbers. `entry` is
    /// given each position in turn.
    pub fn pack(
        &mut self,
        count: usize,
        mut entry: impl FnMut(&Self, usize) -> (K, u32, V),
    ) -> Range<u32> {
        let (first, mut packed) = (self.all.len(), 0);
        let nodes = count.div_ceil(BUILT).max(1);
        reserve_tight(&mut self.all, nodes);
        for left in (1..=nodes).rev() {
            let (number, len) = (self.add() as usize, (count - packed).div_ceil(left));
            for at in 0..len.min(WIDTH) {
                let (entry, node) = (entry(self, packed + at), &mut self.all[number]);
                (node.keys[at], node.ties[at], node.values[at]) = entry;
            }
            (self.all[number].len, packed) = (len, packed + len);
        }
        first as u32..self.all.len() as u32
    }

    fn share(&mut self, left: u32, right: u32, keep: usize) -> Shared<K> {
        let [one, other] =
            self.all.get_disjoint_mut([left as usize, right as usize]).expect("two nodes");
        one.share(other, keep);
        let shared = (one.count_before(keep), (other.len > 0).then(|| other.entry(right)));
        self.free.extend(shared.1.is_none().then_some(right));
        shared
    }

    /// A node that grows at its end stays nearly full, as ascending keys are common.
    pub fn split(&mut self, node: u32, key: &K, tie: u32) -> Shared<K> {
        let keep = if self.get(node).search(key, tie) == WIDTH { BUILT } else { WIDTH / 2 };
        let right = self.add();
        self.share(node, right, keep)
    }

    pub fn even_out(&mut self, left: u32, right: u32) -> Shared<K> {
        let total = self.get(left).len + self.get(right).len;
        self.share(left, right, if total <= WIDTH - SPARSE { total } else { total / 2 })
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.free.clear();
    }
}
