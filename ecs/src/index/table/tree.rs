//! A B+ tree that counts, so that ranks and positions take logarithmic time.
//!
//! Entries order by key, then by a tie-breaker, which is the entity's index.

use super::node::{Child, Node, Nodes, SPARSE, Shared, TreeKey, WIDTH};
use super::{Found, Member, Ranked};
use crate::entity::Location;
use crate::support::{bytes_of, prefetch_all, unique_serial};
use std::ops::Range;

/// No entity has this index.
pub(crate) const PAST_EVERY_TIE: u32 = u32::MAX - 1;

/// The way to the leaf where an entry is or would be. It is a hint: a tree ignores one that is of
/// another tree or out of date, as the default one always is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Path {
    outline: u64,
    leaf: u32,
    /// The child taken at each level. A node has at least four, so twenty levels are plenty.
    turns: [u8; 20],
}

pub(crate) struct Tree<K> {
    leaves: Nodes<K, Location>,
    branches: Nodes<K, Child>,
    /// Always a branch.
    root: Child,
    /// Levels of branches.
    height: usize,
    /// Renewed whenever entries move between nodes.
    outline: u64,
}

impl<K: TreeKey> Tree<K> {
    pub fn new() -> Self {
        let leaves = Nodes { all: Vec::new(), free: Vec::new() };
        let branches = Nodes { all: Vec::new(), free: Vec::new() };
        let mut tree = Self { leaves, branches, root: Child::default(), height: 0, outline: 0 };
        tree.leaves.add();
        tree.build_branches();
        tree
    }

    /// `member` is asked once for each of `len` ranks.
    pub fn rebuild(&mut self, len: usize, mut member: impl FnMut(usize) -> Member<K>) {
        self.leaves.clear();
        self.leaves.all.shrink_to(len / SPARSE + 1);
        self.leaves.pack(len, |_, rank| {
            let Member { key, tie, at } = member(rank);
            (key, tie, at)
        });
        self.build_branches();
    }

    /// Over leaves that are in order.
    #[inline(never)]
    fn build_branches(&mut self) {
        self.branches.clear();
        let (mut level, mut height) = (0..self.leaves.all.len() as u32, 0);
        while height == 0 || level.len() > 1 {
            level = self.branches.pack(level.len(), |branches, at| {
                let node = level.start + at as u32;
                let (key, tie, child) = match height {
                    0 => self.leaves.get(node).entry(node),
                    _ => branches.get(node).entry(node),
                };
                if at == 0 { (K::default(), 0, child) } else { (key, tie, child) }
            });
            height += 1;
        }
        self.root = self.branches.get(level.start).entry(level.start).2;
        (self.height, self.outline) = (height, unique_serial());
    }

    #[inline]
    pub fn all(&self) -> Found<'_> {
        Found::ranked(self, 0..self.len())
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.root.count
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.leaves.all) + bytes_of(&self.branches.all)
    }

    /// The leaf where an entry is or would be. `passed` sees each level, its branch, and the child
    /// taken.
    #[inline]
    fn descend(
        &self,
        key: &K,
        tie: u32,
        mut passed: impl FnMut(usize, &Node<K, Child>, usize),
    ) -> u32 {
        let mut node = self.root.node;
        for level in (0..self.height).rev() {
            let branch = self.branches.get(node);
            if level == 0 && self.branches.all.len() > 32 {
                // So many branches are not in the cache, and a search would miss four times in
                // turn.
                prefetch_all(branch);
            }
            let taken = branch.child_for(key, tie);
            passed(level, branch, taken);
            node = branch.values[taken].node;
        }
        node
    }

    /// How many entries are below this one. No entry's tie is 0.
    #[inline]
    pub fn rank(&self, key: &K, tie: u32) -> u32 {
        let mut before = 0;
        let leaf = self.descend(key, tie, |_, branch, taken| before += branch.count_before(taken));
        let leaf = self.leaves.get(leaf);
        prefetch_all(&leaf.keys);
        before + leaf.search(key, tie) as u32
    }

    /// The ranks of the members that have the same key as the one with this rank, from that one on.
    pub fn same_key(&self, rank: u32) -> Range<u32> {
        let (leaf, at) = self.leaf_at(rank);
        rank..self.rank(&leaf.keys[at], PAST_EVERY_TIE)
    }

    /// The first member with this key.
    pub fn first(&self, key: &K) -> Option<(u32, Location)> {
        let mut leaf = self.leaves.get(self.descend(key, 0, |_, _, _| ()));
        prefetch_all(&leaf.keys);
        let mut at = leaf.search(key, 0);
        if at == leaf.len {
            let rank = Some(self.rank(key, 0)).filter(|&rank| rank < self.len())?;
            (leaf, at) = self.leaf_at(rank);
        }
        (leaf.keys[at] == *key).then(|| (leaf.ties[at], leaf.values[at]))
    }

    #[inline(never)]
    pub fn get(&self, key: &K, tie: u32) -> Option<Location> {
        let leaf = self.leaves.get(self.path(key, tie).leaf);
        let at = leaf.search(key, tie);
        (at < leaf.len && leaf.ties[at] == tie && leaf.keys[at] == *key).then(|| leaf.values[at])
    }

    /// It also starts loading the leaf.
    #[inline(never)]
    pub fn path(&self, key: &K, tie: u32) -> Path {
        let mut turns = Path::default().turns;
        // Timers leave from the first leaf, which never moves ("timers: 1M").
        if self.leaves.get(0).reaches(key, tie) {
            return Path { outline: self.outline, leaf: 0, turns };
        }
        let leaf = self.descend(key, tie, |level, _, taken| turns[level] = taken as u8);
        prefetch_all(self.leaves.get(leaf));
        Path { outline: self.outline, leaf, turns }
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

    pub fn member(&self, rank: u32) -> Member<K> {
        let (leaf, at) = self.leaf_at(rank);
        Member { key: leaf.keys[at].clone(), tie: leaf.ties[at], at: leaf.values[at] }
    }

    #[inline(never)]
    pub fn insert(&mut self, path: &Path, Member { key, tie, at }: Member<K>) {
        let leaf = if path.outline == self.outline && self.leaves.get(path.leaf).len < WIDTH {
            self.count_along(path, 1)
        } else {
            let path = self.split_towards(&key, tie);
            self.count_along(&path, 1)
        };
        leaf.insert(leaf.search(&key, tie), key, tie, at);
    }

    /// The entry is there.
    #[inline(never)]
    pub fn remove(&mut self, path: &Path, key: &K, tie: u32) {
        let leaf = if path.outline == self.outline && self.leaves.get(path.leaf).len > SPARSE {
            self.count_along(path, -1)
        } else {
            let path = self.join_towards(key, tie);
            self.count_along(&path, -1)
        };
        let at = leaf.search(key, tie);
        assert!(at < leaf.len && leaf.ties[at] == tie, "an index lost a member");
        leaf.remove(at);
    }

    /// Changes the counts above the path's leaf, and gives that.
    #[inline]
    fn count_along(&mut self, path: &Path, change: i32) -> &mut Node<K, Location> {
        self.root.count = self.root.count.wrapping_add_signed(change);
        path.turns[..self.height].iter().rfold(self.root.node, |node, &taken| {
            let child = &mut self.branches.all[node as usize].values[usize::from(taken) % WIDTH];
            child.count = child.count.wrapping_add_signed(change);
            child.node
        });
        &mut self.leaves.all[path.leaf as usize]
    }

    /// Splits the full nodes on the way down to an entry, so that a split never spreads upwards.
    #[inline(never)]
    fn split_towards(&mut self, key: &K, tie: u32) -> Path {
        if self.branches.get(self.root.node).len == WIDTH {
            let node = self.branches.add();
            self.branches.all[node as usize].insert(0, K::default(), 0, self.root);
            (self.root.node, self.height) = (node, self.height + 1);
        }
        self.reshape_towards(key, tie, |tree, level, branch, taken| {
            let child = tree.branches.get(branch).values[taken].node;
            (tree.len_of(level, child) == WIDTH).then(|| match level {
                0 => (taken, tree.leaves.split(child, key, tie)),
                _ => (taken, tree.branches.split(child, key, tie)),
            })
        })
    }

    /// Fills the sparse nodes on the way down to an entry from their neighbours.
    #[inline(never)]
    fn join_towards(&mut self, key: &K, tie: u32) -> Path {
        let path = self.reshape_towards(key, tie, |tree, level, node, taken| {
            let branch = tree.branches.get(node);
            if branch.len < 2 || tree.len_of(level, branch.values[taken].node) > SPARSE {
                return None;
            }
            let first = taken.min(branch.len - 2);
            let left = branch.values[first].node;
            let right = branch.values[first + 1].node;
            tree.branches.all[node as usize].remove(first + 1);
            Some(match level {
                0 => (first, tree.leaves.even_out(left, right)),
                _ => (first, tree.branches.even_out(left, right)),
            })
        });
        // Levels count from the leaves, so the path stays right.
        while self.height > 1 && self.branches.get(self.root.node).len == 1 {
            let old = &mut self.branches.all[self.root.node as usize];
            self.branches.free.push(self.root.node);
            (self.root, self.height) = (old.values[0], self.height - 1);
            old.remove(0);
        }
        path
    }

    /// Goes down to an entry. Given each level, its branch and the child to take, `reshape` may
    /// share a child's entries with a new neighbour, and then says which child, and how.
    #[inline]
    fn reshape_towards(
        &mut self,
        key: &K,
        tie: u32,
        reshape: impl Fn(&mut Self, usize, u32, usize) -> Option<(usize, Shared<K>)>,
    ) -> Path {
        let mut node = self.root.node;
        let mut turns = Path::default().turns;
        for level in (0..self.height).rev() {
            let mut taken = self.branches.get(node).child_for(key, tie);
            if let Some((left, (count, right))) = reshape(self, level, node, taken) {
                let branch = &mut self.branches.all[node as usize];
                branch.values[left].count = count;
                if let Some((key, tie, child)) = right {
                    branch.insert(left + 1, key, tie, child);
                }
                (taken, self.outline) = (branch.child_for(key, tie), unique_serial());
            }
            (node, turns[level]) = (self.branches.get(node).values[taken].node, taken as u8);
        }
        Path { outline: self.outline, leaf: node, turns }
    }

    /// Of a child of a branch on this level.
    #[inline]
    fn len_of(&self, level: usize, node: u32) -> usize {
        if level == 0 { self.leaves.get(node).len } else { self.branches.get(node).len }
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

    /// Grows to three levels and shrinks to nothing, so that freed nodes are reused: more than the
    /// world's tests reach.
    #[test]
    fn agrees_with_a_sorted_set_through_splits_and_joins() {
        let mut tree = Tree::<u64>::new();
        let mut model = BTreeSet::new();
        let entry = |step: u32, keys: u64| {
            (u64::from(step).wrapping_mul(0x9E37_79B9_7F4A_7C15) % keys, step + 1)
        };
        for keys in [1 << 40, 7] {
            for inserting in [true, false] {
                let order = |step| if inserting { step } else { step * 7 % 300_000 };
                let mut paths = [Path::default(); 3];
                for step in 0..300_000 {
                    let (key, tie) = entry(order(step), keys);
                    // The paths are aimed early, so some are out of date when they are used.
                    let later = entry(order(step + 3), keys);
                    let path = std::mem::replace(
                        &mut paths[step as usize % 3],
                        tree.path(&later.0, later.1),
                    );
                    if inserting {
                        model.insert((key, tie));
                        tree.insert(&path, Member { key, tie, at: Location::default() });
                    } else {
                        model.remove(&(key, tie));
                        tree.remove(&path, &key, tie);
                    }
                    if step % 99_999 == 0 {
                        assert!(
                            (0..tree.len())
                                .map(|rank| tree.member(rank).tie)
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
                // A search reads a node's unused room, so a freed node must be all padding.
                assert!(
                    tree.branches
                        .all
                        .iter()
                        .all(|node| node.keys[node.len..].iter().all(|&key| key == u64::MAX))
                );
                assert_eq!(
                    (tree.len() as usize, tree.height),
                    (model.len(), if inserting { 3 } else { 1 })
                );
            }
        }
    }
}
