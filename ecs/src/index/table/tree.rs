//! A B+ tree that counts, so that ranks and positions take logarithmic time.
//!
//! Entries order by key, then by a tie-breaker, which is the entity's index.

use super::node::{Child, Node, Nodes, SPARSE, Shared, TreeKey, WIDTH};
use super::{Member, Ranked};
use crate::entity::Location;
use crate::support::{bytes_of, prefetch};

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
