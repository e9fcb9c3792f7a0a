//! Changing one member. The leaves that result are those that a build would make.

use super::blocks::{Block, Entries, Entry};
use super::curve::{Depth, Position};
use super::float::Float;
use super::lanes::{LANES, Mask};
use super::regions::Touching;
use super::tree::{Branch, Group, Link, Member, Tree};
use crate::support::prefetch_all;
use smallvec::{SmallVec, smallvec};

/// What takes the place of a subtree: none if it is empty, and two if it has split.
type Branches<F, const D: usize> = SmallVec<[Branch<F, D>; 2]>;

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    /// No other member has its tie.
    pub fn insert(&mut self, (group, member): (Group, Member<F, D, C>)) {
        let (root, member) = group.file(member);
        if self.roots.len() <= root {
            self.roots.resize(root + 1, Link::default());
        }
        let branches = self.with(self.roots[root], &member);
        self.roots[root] = self.join(&branches).item;
    }

    pub fn remove(&mut self, (group, member): (Group, Member<F, D, C>)) {
        let (root, member) = group.file(member);
        self.roots[root] = self.without(self.roots[root], &member);
    }

    /// Replaces a member by one with the same tie.
    pub fn replace(
        &mut self,
        (from, old): (Group, Member<F, D, C>),
        (to, new): (Group, Member<F, D, C>),
    ) {
        let ((root, filed), (new_root, new_filed)) = (from.file(old), to.file(new));
        if root != new_root || self.overwrite(self.roots[root], &filed, &new_filed).is_none() {
            self.remove((from, old));
            self.insert((to, new));
        }
    }

    /// Starts loading the ties of the leaf that a member is probably in.
    pub fn prefetch(&self, (group, member): (Group, Member<F, D, C>)) {
        let mut next = self.root(group);
        while let Some(node) = next.filter(|link| link.is_node()).map(Link::block) {
            next = self.lanes_around(node, &member).next().map(|lane| self.nodes.items(node)[lane]);
        }
        next.inspect(|leaf| prefetch_all(self.leaves.ties(leaf.block())));
    }

    /// Changes nothing, and gives `None`, unless both members belong in one leaf. It tells whether
    /// the subtree's bounds may have changed.
    fn overwrite(
        &mut self,
        link: Link,
        old: &Member<F, D, C>,
        new: &Member<F, D, C>,
    ) -> Option<bool> {
        let block = link.block();
        if !link.is_node() {
            self.leaves.set(block, self.lane_by_tie(block, old.tie), new);
            return Some(true);
        }
        let lane = self.lane_holding(block, old);
        let before = self.nodes.get(block, lane);
        if !before.item.is_node() {
            let stays = C == 1 && before.place.surrounds(&new.place);
            if !stays && !self.cell_holds(block, lane, &new.position()) {
                return None;
            }
        }
        if !self.overwrite(before.item, old, new)?
            || before.place.surrounds(&old.place) & before.place.surrounds(&new.place)
        {
            return Some(false);
        }
        self.nodes.set(block, lane, &self.branch(before.item));
        Some(true)
    }

    fn with(&mut self, link: Link, member: &Member<F, D, C>) -> Branches<F, D> {
        let block = link.block();
        if !link.is_node() {
            let lane = self.lane_by_tie(block, member.tie);
            if block.len < LANES {
                let leaf = self.leaves.splice(block, lane..lane, &[*member]);
                return smallvec![self.branch(Link::leaf(leaf))];
            }
            let mut members = self.leaves.take(block);
            members.insert(lane, *member);
            return halves(members).iter().map(|half| self.leaf_of(half)).collect();
        }

        let position = member.position();
        let next = self.lane_after(block, &position);
        let mut beside = next.saturating_sub(1)..block.len.min(next + 1);
        let (lanes, branches) = match beside.find(|&lane| self.cell_holds(block, lane, &position)) {
            Some(lane) => (lane..lane + 1, self.with(self.nodes.items(block)[lane], member)),
            None => (next..next, smallvec![self.leaf_of(&[*member])]),
        };
        if block.len + branches.len() - lanes.len() <= LANES {
            let node = self.nodes.splice(block, lanes, &branches);
            return smallvec![self.branch(Link::node(node))];
        }
        let mut all = self.nodes.take(block);
        all.drain(lanes.clone());
        all.insert_from_slice(lanes.start, &branches);
        halves(all).iter().map(|half| self.join(half)).collect()
    }

    fn without(&mut self, link: Link, member: &Member<F, D, C>) -> Link {
        let block = link.block();
        if !link.is_node() {
            let lane = self.lane_by_tie(block, member.tie);
            assert_eq!(self.leaves.ties(block)[..block.len][lane], member.tie, "it is a member");
            return Link::leaf(self.leaves.splice(block, lane..lane + 1, &[]));
        }

        let lane = self.lane_holding(block, member);
        let child = self.without(self.nodes.items(block)[lane], member);
        let node = if child.block().len == 0 {
            self.nodes.splice(block, lane..lane + 1, &[])
        } else {
            self.nodes.set(block, lane, &self.branch(child));
            self.merge_leaves(block, lane)
        };
        if node.len > 1 {
            return Link::node(node);
        }
        self.nodes.free(node);
        self.nodes.items(node)[0]
    }

    /// Merges a leaf with the other half of its cell, if they now fit in one.
    fn merge_leaves(&mut self, node: Block, lane: usize) -> Block {
        let links = self.nodes.items(node);
        let is_one_leaf = |&first: &usize| {
            let [one, other] = [links[first], links[first + 1]];
            !one.is_node()
                && !other.is_node()
                && one.block().len + other.block().len <= LANES
                && self.fork_of(node, first).max(self.fork_of(node, first + 1))
                    == self.position(node, first).fork(&self.position(node, first + 1))
        };
        let Some(first) = (lane.saturating_sub(1)..(lane + 1).min(node.len - 1)).find(is_one_leaf)
        else {
            return node;
        };
        let mut members = self.leaves.take(links[first].block());
        members.append(&mut self.leaves.take(links[first + 1].block()));
        members.sort_unstable_by_key(|member| member.tie);
        let merged = self.leaf_of(&members);
        self.nodes.splice(node, first..first + 2, &[merged])
    }

    fn leaf_of(&mut self, members: &[Member<F, D, C>]) -> Branch<F, D> {
        let leaf = self.leaves.store(members);
        self.branch(Link::leaf(leaf))
    }

    /// The lane that a member with this tie has in a leaf, or would have.
    #[inline]
    fn lane_by_tie(&self, leaf: Block, tie: u32) -> usize {
        let ties = &self.leaves.ties(leaf)[..leaf.len];
        ties.iter().map(|&own| u32::from(own < tie)).sum::<u32>() as usize
    }

    /// The lanes of a node whose bounds hold a member's.
    #[inline]
    fn lanes_around(&self, node: Block, member: &Member<F, D, C>) -> Mask {
        self.vectors.run(
            (self, Link::node(node)),
            #[inline(always)]
            |tree, node| tree.nodes.lanes(node.block()).select(&Touching::all_of(&member.place)),
        )
    }

    /// The lane of a node that a member is under.
    #[inline]
    fn lane_holding(&self, node: Block, member: &Member<F, D, C>) -> usize {
        let lanes = self.lanes_around(node, member);
        if lanes.0.is_power_of_two() {
            return lanes.0.ilog2() as usize;
        }
        let position = member.position();
        lanes.max_by_key(|&lane| self.position(node, lane).fork(&position)).expect("it is a member")
    }

    /// The first lane of a node whose position comes after this one.
    #[inline]
    fn lane_after(&self, node: Block, position: &Position<D>) -> usize {
        const ALL: [u8; LANES] = {
            let (mut all, mut lane) = ([0; LANES], 0);
            while lane < LANES {
                all[lane] = lane as u8;
                lane += 1;
            }
            all
        };
        ALL[..node.len].partition_point(|&lane| self.position(node, lane.into()).precedes(position))
    }

    /// Whether a position of the node's cell is in the largest cell that holds only this lane.
    #[inline]
    fn cell_holds(&self, node: Block, lane: usize, position: &Position<D>) -> bool {
        self.position(node, lane).fork(position) > self.fork_of(node, lane)
    }

    /// Where a lane parts from the last of the others.
    #[inline]
    fn fork_of(&self, node: Block, lane: usize) -> Depth {
        let own = self.position(node, lane);
        let fork = |other| if other < node.len { own.fork(&self.position(node, other)) } else { 0 };
        fork(lane.wrapping_sub(1)).max(fork(lane + 1))
    }

    #[inline]
    fn position(&self, node: Block, lane: usize) -> Position<D> {
        Position::new(self.nodes.lanes(node).get(lane).min(), self.nodes.ties(node)[lane])
    }
}

/// Divides entries between the halves of the smallest cell that holds them, keeping their order.
fn halves<F: Float, const D: usize, const C: usize, T: Copy>(
    entries: Entries<F, D, C, T>,
) -> [Entries<F, D, C, T>; 2] {
    let first = entries[0].position();
    let fork = |entry: &Entry<F, D, C, T>| first.fork(&entry.position());
    let middle = entries.iter().map(fork).min();
    let (other, own): (Entries<F, D, C, T>, _) =
        entries.iter().copied().partition(|entry| Some(fork(entry)) == middle);
    if first.precedes(&other[0].position()) { [own, other] } else { [other, own] }
}
