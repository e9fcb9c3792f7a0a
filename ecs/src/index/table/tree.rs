//! A B+ tree that counts, so that ranks and positions take logarithmic time.
//!
//! Entries order by key, then by a tie-breaker, which is the entity's index. Leaves and branches are
//! the same kind of node: a branch's entry holds a child, and a lower bound of that child's entries.

use super::{Member, Ranked};
use crate::entity::Location;
use crate::key::Packed;
use crate::support::{bytes_of, prefetch, reserve_tight};
use std::ops::Range;

const WIDTH: usize = 64;
/// How full a node is built.
const BUILT: usize = 60;
/// A node this empty is joined with its neighbour, or takes some of its entries.
const SPARSE: usize = WIDTH / 4;

/// A key, or `()` where entries order by their ties alone.
pub(crate) trait TreeKey: Ord + Clone + Default + Sync {
    /// If it is a number: the greatest, which fills a node's unused room.
    const PADDING: Option<Self>;

    fn padding() -> Self {
        Self::PADDING.unwrap_or_default()
    }
}

impl<K: Packed> TreeKey for K {
    const PADDING: Option<Self> = K::GREATEST;
}

impl TreeKey for () {
    const PADDING: Option<Self> = None;
}

/// How many of the sorted and padded items are below `target`. It takes two rounds of independent
/// comparisons, where a binary search waits for six loads in turn.
#[inline(always)]
fn count_below<T: Ord>(items: &[T; WIDTH], target: &T) -> usize {
    const BLOCK: usize = 8;
    let block: usize =
        (1..WIDTH / BLOCK).map(|block| usize::from(items[BLOCK * block - 1] < *target)).sum();
    BLOCK * block
        + items[BLOCK * block..][..BLOCK]
            .iter()
            .map(|item| usize::from(item < target))
            .sum::<usize>()
}

#[repr(C)]
struct Node<K, V> {
    len: usize,
    keys: [K; WIDTH],
    ties: [u32; WIDTH],
    values: [V; WIDTH],
}

#[derive(Clone, Copy, Default)]
struct Child {
    node: u32,
    /// The members below it.
    count: u32,
}

trait Counted: Copy + Default {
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
    #[inline(always)]
    fn search(&self, key: &K, tie: u32) -> usize {
        if size_of::<K>() == 0 {
            return count_below(&self.ties, &tie);
        }
        let keys = &self.keys[..self.len];
        let first = if K::PADDING.is_some() {
            count_below(&self.keys, key)
        } else {
            keys.partition_point(|own| own < key)
        };
        if tie == 0 || keys.get(first) != Some(key) {
            return first;
        }
        let equal = match keys.get(first + 1) {
            Some(next) if next == key => keys[first..].partition_point(|own| own == key),
            _ => 1,
        };
        first + self.ties[first..first + equal].partition_point(|&own| own < tie)
    }

    /// The child that holds this entry, if any does. A level's first bound is below every entry.
    #[inline(always)]
    fn child_for(&self, key: &K, tie: u32) -> usize {
        self.search(key, if tie == 0 { 0 } else { tie + 1 }).saturating_sub(1)
    }

    #[inline]
    fn count_before(&self, position: usize) -> u32 {
        self.values[..position].iter().map(V::count).sum()
    }

    #[inline]
    fn insert(&mut self, at: usize, key: K, tie: u32, value: V) {
        self.keys[at..=self.len].rotate_right(1);
        self.ties.copy_within(at..self.len, at + 1);
        self.values.copy_within(at..self.len, at + 1);
        (self.keys[at], self.ties[at], self.values[at]) = (key, tie, value);
        self.len += 1;
    }

    #[inline]
    fn remove(&mut self, at: usize) {
        self.keys[at] = K::padding();
        self.keys[at..self.len].rotate_left(1);
        self.ties.copy_within(at + 1..self.len, at);
        self.values.copy_within(at + 1..self.len, at);
        self.len -= 1;
        self.ties[self.len] = u32::MAX;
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
    fn entry(&self, node: u32) -> (K, u32, Child) {
        (self.keys[0].clone(), self.ties[0], Child { node, count: self.count_before(self.len) })
    }
}

/// The nodes of one kind.
struct Nodes<K, V> {
    all: Vec<Node<K, V>>,
    free: Vec<u32>,
}

/// Two neighbours after they have shared their entries: the left one's count, and the entry for
/// the right one unless that is gone.
type Shared<K> = (u32, Option<(K, u32, Child)>);

impl<K: TreeKey, V: Counted> Nodes<K, V> {
    #[inline(always)]
    fn get(&self, node: u32) -> &Node<K, V> {
        &self.all[node as usize]
    }

    fn add(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            reserve_tight(&mut self.all, 1);
            self.all.push(Node::empty());
            self.all.len() as u32 - 1
        })
    }

    /// Packs `count` entries into new nodes, at least one, and gives those nodes' numbers.
    fn pack(&mut self, mut count: usize, mut next: impl FnMut(&Self) -> (K, u32, V)) -> Range<u32> {
        let (first, nodes) = (self.all.len(), count.div_ceil(BUILT).max(1));
        reserve_tight(&mut self.all, nodes);
        for left in (1..=nodes).rev() {
            let (number, len) = (self.add() as usize, count.div_ceil(left));
            for at in 0..len.min(WIDTH) {
                let (entry, node) = (next(self), &mut self.all[number]);
                (node.keys[at], node.ties[at], node.values[at]) = entry;
            }
            (self.all[number].len, count) = (len, count - len);
        }
        first as u32..self.all.len() as u32
    }

    /// What a parent holds for a node of a level that is being packed.
    fn packed_entry(&self, level: &Range<u32>, node: u32) -> (K, u32, Child) {
        let (key, tie, child) = self.get(node).entry(node);
        if node == level.start { (K::default(), 0, child) } else { (key, tie, child) }
    }

    fn share(&mut self, left: u32, right: u32, keep: usize) -> Shared<K> {
        let [own, other] =
            self.all.get_disjoint_mut([left as usize, right as usize]).expect("two nodes");
        own.share(other, keep);
        let shared = (own.count_before(keep), (other.len > 0).then(|| other.entry(right)));
        self.free.extend(shared.1.is_none().then_some(right));
        shared
    }

    /// A node that grows at its end stays nearly full, as ascending keys are common.
    fn split(&mut self, node: u32, key: &K, tie: u32) -> Shared<K> {
        let keep = if self.get(node).search(key, tie) == WIDTH { BUILT } else { WIDTH / 2 };
        let right = self.add();
        self.share(node, right, keep)
    }

    fn even_out(&mut self, left: u32, right: u32) -> Shared<K> {
        let total = self.get(left).len + self.get(right).len;
        self.share(left, right, if total <= WIDTH - SPARSE { total } else { total / 2 })
    }

    fn clear(&mut self) {
        self.all.clear();
        self.free.clear();
    }
}

pub(crate) struct Tree<K> {
    leaves: Nodes<K, Location>,
    branches: Nodes<K, Child>,
    /// Always a branch.
    root: Child,
    /// Levels of branches.
    height: usize,
}

impl<K: TreeKey> Tree<K> {
    pub fn new() -> Self {
        let (leaves, branches) = (
            Nodes { all: Vec::new(), free: Vec::new() },
            Nodes { all: Vec::new(), free: Vec::new() },
        );
        let mut tree = Self { leaves, branches, root: Child::default(), height: 0 };
        tree.rebuild(std::iter::empty());
        tree
    }

    /// `members` are in order.
    pub fn rebuild(&mut self, mut members: impl ExactSizeIterator<Item = Member<K>>) {
        self.leaves.clear();
        self.branches.clear();
        self.leaves.all.shrink_to(members.len() / SPARSE + 1);
        const COUNTED: &str = "as many entries as were counted";
        let leaves = self.leaves.pack(members.len(), |_| {
            members.next().map(|own| (own.key, own.tie, own.at)).expect(COUNTED)
        });
        let mut nodes = leaves.clone();
        let mut level = self.branches.pack(leaves.len(), |_| {
            self.leaves.packed_entry(&leaves, nodes.next().expect(COUNTED))
        });
        self.height = 1;
        while level.len() > 1 {
            nodes = level.clone();
            level = self.branches.pack(level.len(), |branches| {
                branches.packed_entry(&level, nodes.next().expect(COUNTED))
            });
            self.height += 1;
        }
        self.root = self.branches.packed_entry(&level, level.start).2;
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.root.count
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.leaves.all) + bytes_of(&self.branches.all)
    }

    /// The leaf where an entry is or would be. `passed` sees each branch, and the child taken.
    #[inline(always)]
    fn descend(
        &self,
        key: &K,
        tie: u32,
        mut passed: impl FnMut(&Node<K, Child>, usize),
    ) -> &Node<K, Location> {
        let mut node = self.root.node;
        for _ in 0..self.height {
            let branch = self.branches.get(node);
            let taken = branch.child_for(key, tie);
            passed(branch, taken);
            node = branch.values[taken].node;
        }
        self.leaves.get(node)
    }

    /// How many entries are below this one. No entry's tie is 0.
    #[inline]
    pub fn rank(&self, key: &K, tie: u32) -> u32 {
        let mut before = 0;
        let leaf = self.descend(key, tie, |branch, taken| before += branch.count_before(taken));
        Self::prefetch_lines(&leaf.keys);
        before + leaf.search(key, tie) as u32
    }

    /// The first member with this key.
    pub fn first(&self, key: &K) -> Option<(u32, Location)> {
        let mut leaf = self.descend(key, 0, |_, _| ());
        Self::prefetch_lines(&leaf.keys);
        let mut at = leaf.search(key, 0);
        if at == leaf.len {
            (leaf, at) = Some(self.rank(key, 0))
                .filter(|&rank| rank < self.len())
                .map(|rank| self.leaf_at(rank))?;
        }
        (leaf.keys[at] == *key).then(|| (leaf.ties[at], leaf.values[at]))
    }

    /// Starts loading what a change of this entry will touch.
    #[inline]
    pub fn prefetch(&self, key: &K, tie: u32) {
        Self::prefetch_lines(self.descend(key, tie, |_, _| ()));
    }

    #[inline(always)]
    fn prefetch_lines<T>(value: &T) {
        let start = std::ptr::from_ref(value).cast::<u8>();
        (0..size_of::<T>().div_ceil(64)).for_each(|line| prefetch(start.wrapping_add(64 * line)));
    }

    #[inline]
    fn leaf_at(&self, mut rank: u32) -> (&Node<K, Location>, usize) {
        let mut node = self.root.node;
        for _ in 0..self.height {
            for child in &self.branches.get(node).values {
                node = child.node;
                let Some(rest) = rank.checked_sub(child.count) else { break };
                rank = rest;
            }
        }
        (self.leaves.get(node), rank as usize)
    }

    /// Every member's tie and location, in order.
    pub fn members(&self) -> impl Iterator<Item = (u32, Location)> {
        (0..self.len())
            .map(|rank| self.leaf_at(rank))
            .map(|(leaf, at)| (leaf.ties[at], leaf.values[at]))
    }

    /// Full nodes are split on the way down, so a split never spreads upwards.
    pub fn insert(&mut self, Member { key, tie, at }: Member<K>) {
        if self.branches.get(self.root.node).len == WIDTH {
            let node = self.branches.add();
            self.branches.all[node as usize].insert(0, K::default(), 0, self.root);
            (self.root.node, self.height) = (node, self.height + 1);
        }
        self.root.count += 1;
        let mut node = self.root.node;
        for level in (0..self.height).rev() {
            let mut taken = self.branches.get(node).child_for(&key, tie);
            let child = self.branches.get(node).values[taken].node;
            if self.len_of(level, child) == WIDTH {
                let halves = if level == 0 {
                    self.leaves.split(child, &key, tie)
                } else {
                    self.branches.split(child, &key, tie)
                };
                taken = self.adopt(node, taken, halves).child_for(&key, tie);
            }
            let child = &mut self.branches.all[node as usize].values[taken];
            child.count += 1;
            node = child.node;
        }
        let leaf = &mut self.leaves.all[node as usize];
        leaf.insert(leaf.search(&key, tie), key, tie, at);
    }

    /// The entry is there. Sparse nodes are filled on the way down.
    pub fn remove(&mut self, key: &K, tie: u32) {
        self.root.count -= 1;
        let mut node = self.root.node;
        for level in (0..self.height).rev() {
            let branch = self.branches.get(node);
            let mut taken = branch.child_for(key, tie);
            if branch.len > 1 && self.len_of(level, branch.values[taken].node) <= SPARSE {
                let first = taken.min(branch.len - 2);
                let (left, right) = (branch.values[first].node, branch.values[first + 1].node);
                let pair = if level == 0 {
                    self.leaves.even_out(left, right)
                } else {
                    self.branches.even_out(left, right)
                };
                self.branches.all[node as usize].remove(first + 1);
                taken = self.adopt(node, first, pair).child_for(key, tie);
            }
            let child = &mut self.branches.all[node as usize].values[taken];
            child.count -= 1;
            node = child.node;
        }
        let leaf = &mut self.leaves.all[node as usize];
        let at = leaf.search(key, tie);
        assert!(at < leaf.len && leaf.ties[at] == tie, "an index lost a member");
        leaf.remove(at);
        while self.height > 1 && self.branches.get(self.root.node).len == 1 {
            let old = &mut self.branches.all[self.root.node as usize];
            self.branches.free.push(self.root.node);
            (self.root, old.len, self.height) = (old.values[0], 0, self.height - 1);
        }
    }

    /// Of a child of a branch on this level.
    #[inline(always)]
    fn len_of(&self, level: usize, node: u32) -> usize {
        if level == 0 { self.leaves.get(node).len } else { self.branches.get(node).len }
    }

    /// Records in a branch that its child at `left` has shared its entries with a new neighbour.
    fn adopt(&mut self, branch: u32, left: usize, (count, right): Shared<K>) -> &Node<K, Child> {
        let branch = &mut self.branches.all[branch as usize];
        branch.values[left].count = count;
        if let Some((key, tie, child)) = right {
            branch.insert(left + 1, key, tie, child);
        }
        branch
    }
}

impl<K: TreeKey> Ranked for Tree<K> {
    fn stretch(&self, rank: u32) -> (&[Location], usize) {
        let (leaf, at) = self.leaf_at(rank);
        (&leaf.values[..leaf.len], at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    /// Grows to three levels and shrinks to nothing, twice: more than the world's tests reach.
    #[test]
    fn agrees_with_a_sorted_set_through_splits_and_joins() {
        let (mut tree, mut model) = (Tree::<u64>::new(), BTreeSet::new());
        let entry = |step: u32, keys: u64| {
            (u64::from(step).wrapping_mul(0x9E37_79B9_7F4A_7C15) % keys, step + 1)
        };
        for keys in [7, 1 << 40] {
            for inserting in [true, false] {
                for step in 0..150_000 {
                    let (key, tie) = entry(if inserting { step } else { step * 7 % 150_000 }, keys);
                    if inserting {
                        model.insert((key, tie));
                        tree.insert(Member { key, tie, at: Location::default() });
                    } else {
                        model.remove(&(key, tie));
                        tree.remove(&key, tie);
                    }
                    if step % 49_999 == 0 {
                        assert!(
                            tree.members()
                                .map(|member| member.0)
                                .eq(model.iter().map(|entry| entry.1))
                        );
                        for (rank, &(key, tie)) in model.iter().enumerate().step_by(97) {
                            assert_eq!(tree.rank(&key, tie), rank as u32);
                            assert_eq!(
                                tree.first(&key).unwrap().0,
                                model.range((key, 0)..).next().unwrap().1
                            );
                        }
                    }
                }
                assert_eq!((tree.len() as usize, tree.height >= 2), (model.len(), inserting));
            }
        }
    }
}
