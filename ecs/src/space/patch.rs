//! Changing one member. The leaves that result are those that a build would make.

use super::blocks::{Block, Placed, PlacedList};
use super::curve::{Depth, Position};
use super::float::Float;
use super::lanes::{LANES, Mask, count_below};
use super::tree::{Branch, GroupIdx, Link, Member, Tree};
use crate::support::prefetch_all;

/// What takes the place of a subtree that has gained a member: one, or two if it has split.
type Grown<F, const D: usize> = (Branch<F, D>, Option<Branch<F, D>>);

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    /// No other member has its tie.
    pub fn insert(&mut self, (group, member): (GroupIdx, Member<F, D, C>)) {
        let (root, member) = group.file(member);
        if self.roots.len() <= root {
            self.roots.resize(root + 1, Link::default());
        }
        self.roots[root] = match self.with(self.roots[root], &member) {
            (only, None) => only.item,
            (first, Some(second)) => self.join(&[first, second]).item,
        };
    }

    pub fn remove(&mut self, (group, member): (GroupIdx, Member<F, D, C>)) {
        let (root, member) = group.file(member);
        self.roots[root] = self.without(self.roots[root], &member);
    }

    /// Replaces a member by one with the same tie.
    pub fn replace(
        &mut self,
        (from, old): (GroupIdx, Member<F, D, C>),
        (to, new): (GroupIdx, Member<F, D, C>),
    ) {
        let ((root, filed), (new_root, new_filed)) = (from.file(old), to.file(new));
        if root != new_root || self.overwrite(self.roots[root], &filed, &new_filed).is_none() {
            self.remove((from, old));
            self.insert((to, new));
        }
    }

    /// Starts loading the ties of the leaf that a member is probably in.
    pub fn prefetch(&self, (group, member): (GroupIdx, Member<F, D, C>)) {
        let mut link = self.root(group).unwrap_or_default();
        while link.is_node() {
            link = self.nodes.items(link.block())[self.lane_below(link.block(), &member)];
        }
        prefetch_all(self.leaves.ties(link.block()));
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
        let lane = self.lane_below(block, old);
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
        let after = self.branch(before.item);
        self.nodes.set(block, lane, &after);
        Some(after.place != before.place)
    }

    fn with(&mut self, link: Link, member: &Member<F, D, C>) -> Grown<F, D> {
        let block = link.block();
        if !link.is_node() {
            let lane = self.lane_by_tie(block, member.tie);
            if block.len < LANES {
                let leaf = self.leaves.splice(block, lane..lane, &[*member]);
                return (self.branch(Link::leaf(leaf)), None);
            }
            let [first, second] = &halves(&self.leaves.take(block, lane..lane, &[*member]));
            return (self.leaf_of(first), Some(self.leaf_of(second)));
        }

        let (lanes, (first, second)) = match self.lane_for(block, member) {
            Ok(lane) => (lane..lane + 1, self.with(self.nodes.items(block)[lane], member)),
            Err(next) => (next..next, (self.leaf_of(&[*member]), None)),
        };
        let branches = &[first, second.unwrap_or(first)][..1 + usize::from(second.is_some())];
        if block.len + branches.len() - lanes.len() <= LANES {
            let node = self.nodes.splice(block, lanes, branches);
            return (self.branch(Link::node(node)), None);
        }
        let [first, second] = &halves(&self.nodes.take(block, lanes, branches));
        (self.join(first), Some(self.join(second)))
    }

    fn without(&mut self, link: Link, member: &Member<F, D, C>) -> Link {
        let block = link.block();
        if !link.is_node() {
            let lane = self.lane_by_tie(block, member.tie);
            assert_eq!(self.leaves.ties(block)[..block.len][lane], member.tie, "it is a member");
            return Link::leaf(self.leaves.splice(block, lane..lane + 1, &[]));
        }

        let lane = self.lane_below(block, member);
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
        let [one, other] = [links[first].block(), links[first + 1].block()];
        let mut members = self.leaves.take(one, 0..0, &[]);
        for lane in 0..other.len {
            let member = self.leaves.get(other, lane);
            members.insert(lane + self.lane_by_tie(one, member.tie), member);
        }
        self.leaves.free(other);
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
        count_below(&self.leaves.ties(leaf)[..leaf.len], tie)
    }

    /// The last lane of a node whose lowest corner and tie are nowhere above a member's. No later
    /// lane's can be, so if the member is in the node, it is under that lane.
    #[inline]
    fn lane_below(&self, node: Block, member: &Member<F, D, C>) -> usize {
        self.vectors.run(
            (self, Link::node(node)),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |Self { nodes, .. }, node| {
                let (lanes, ties) = (nodes.lanes(node.block()), nodes.ties(node.block()));
                let (corner, tie) = (member.place.min(), member.tie);
                let below = Mask::of(
                    #[inline(always)]
                    |lane| {
                        let lowest = lanes.get(lane).min();
                        (0..D).fold(ties[lane] <= tie, |so_far, axis| {
                            so_far & (lowest[axis] <= corner[axis])
                        })
                    },
                );
                (below & Mask::first(lanes.len)).highest()
            },
        )
    }

    /// The lane of a node that a new member belongs under, or else the lane that it needs for itself.
    fn lane_for(&self, node: Block, member: &Member<F, D, C>) -> Result<usize, usize> {
        let (position, likely) = (member.position(), self.lane_below(node, member));
        if self.cell_holds(node, likely, &position) {
            return Ok(likely);
        }
        let next = self.lane_after(node, &position);
        let mut beside = next.saturating_sub(1)..node.len.min(next + 1);
        beside.find(|&lane| self.cell_holds(node, lane, &position)).ok_or(next)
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
        let here = self.position(node, lane);
        let fork =
            |other| if other < node.len { here.fork(&self.position(node, other)) } else { 0 };
        fork(lane.wrapping_sub(1)).max(fork(lane + 1))
    }

    #[inline]
    fn position(&self, node: Block, lane: usize) -> Position<D> {
        Position::new(self.nodes.lanes(node).get(lane).min(), self.nodes.ties(node)[lane])
    }
}

/// Divides entries between the halves of the smallest cell that holds them, keeping their order.
fn halves<F: Float, const D: usize, const C: usize, T: Copy>(
    entries: &[Placed<F, D, C, T>],
) -> [PlacedList<F, D, C, T>; 2] {
    let first = entries[0].position();
    let (mut middle, mut kept, mut other) = (Depth::MAX, PlacedList::new(), PlacedList::new());
    for entry in entries {
        middle = middle.min(first.fork(&entry.position()));
    }
    for &entry in entries {
        if first.fork(&entry.position()) == middle { other.push(entry) } else { kept.push(entry) }
    }
    if first.precedes(&other[0].position()) { [kept, other] } else { [other, kept] }
}
