//! Building from nothing: the leaves from a sort, then the nodes from the leaves.

use super::blocks::{Block, Slots};
use super::curve::Depth;
use super::float::Float;
use super::lanes::{LANES, count_below};
use super::sort::{Item, Sorter, share};
use super::tree::{Branch, GroupIdx, Link, Member, Tree};
use crate::entity::Location;
use crate::support::{Threads, bytes_of};

/// The buffers of a build.
#[derive(Default)]
pub(crate) struct Scratch<F, const D: usize> {
    sorter: Sorter,
    /// Each with its root.
    leaves: Vec<(u32, Link)>,
    branches: Vec<Branch<F, D>>,
    runs: Vec<Run>,
}

/// Consecutive branches that make up a cell, and will be in one node.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    /// Of that node.
    height: u32,
    /// Where it parts from the run before.
    fork: Depth,
}

impl<F, const D: usize> Scratch<F, D> {
    pub fn bytes(&self) -> usize {
        self.sorter.bytes()
            + bytes_of(&self.leaves)
            + bytes_of(&self.branches)
            + bytes_of(&self.runs)
    }
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    /// Replaces the members by those that `member` gives for the numbers below `len`, in so many groups.
    pub fn rebuild(
        &mut self,
        (len, groups): (usize, usize),
        mut member: impl FnMut(u32) -> (GroupIdx, Member<F, D, C>) + Clone + Sync,
        scratch: &mut Scratch<F, D>,
        threads: Threads,
    ) {
        let filed = move |number| {
            let (group, member) = member(number);
            group.file(member)
        };
        let Scratch { sorter, leaves, branches, runs } = scratch;
        leaves.clear();
        self.leaves.reset(len);
        let mut read = filed.clone();
        let position = move |number| {
            let (root, member) = read(number);
            (root, member.position())
        };
        sorter.sort(self.leaves.spare_items(len), position, threads, |root, len| {
            leaves.push((root as u32, Link::leaf(Block { start: 0, len })));
        });
        for (_, leaf) in &mut *leaves {
            *leaf = Link::leaf(self.leaves.allocate(leaf.block().len));
        }

        let (mut slots, mut items) = (self.leaves.slots(0), &sorter.items[..]);
        let jobs = leaves.chunks(share(leaves.len(), len, threads)).map(|leaves| {
            let total =
                |size: fn(Block) -> usize| leaves.iter().map(|leaf| size(leaf.1.block())).sum();
            let items = items.split_off(..total(|leaf| leaf.len)).expect("each item is in a leaf");
            (false, (leaves, items, slots.split_off(total(Block::room))))
        });
        threads.for_each(jobs, |(leaves, mut items, mut slots)| {
            let mut filed = filed.clone();
            for (_, leaf) in leaves {
                let leaf = leaf.block();
                let items = items.split_off(..leaf.len).expect("each item is in a leaf");
                fill(slots.split_off(leaf.room()), leaf.room(), items, |number| filed(number).1);
            }
        });

        self.nodes.reset(0);
        self.roots.clear();
        self.roots.resize(2 * groups, Link::default());
        for leaves in leaves.chunk_by(|one, other| one.0 == other.0) {
            let root = self.root_over(leaves, branches, runs);
            self.roots[leaves[0].0 as usize] = root;
        }
    }

    /// Makes the nodes, as few levels of them as there can be.
    fn root_over(
        &mut self,
        leaves: &[(u32, Link)],
        branches: &mut Vec<Branch<F, D>>,
        runs: &mut Vec<Run>,
    ) -> Link {
        branches.clear();
        runs.clear();
        for &(_, leaf) in leaves {
            let branch = self.branch(leaf);
            let fork = branches.last().map_or(0, |last| last.position().fork(&branch.position()));
            self.merge_runs(branches, runs, fork);
            runs.push(Run { start: branches.len(), height: 0, fork });
            branches.push(branch);
        }
        self.merge_runs(branches, runs, 0);
        self.join(branches).item
    }

    /// Merges the last runs, as far as they part from each other at `depth` or later.
    fn merge_runs(&mut self, branches: &mut Vec<Branch<F, D>>, runs: &mut Vec<Run>, depth: Depth) {
        while let [.., first, second] = &mut runs[..]
            && second.fork >= depth
        {
            let height = first.height.max(second.height);
            let parts = [
                (second.start..branches.len(), second.height),
                (first.start..second.start, first.height),
            ];
            let lanes = parts
                .iter()
                .map(|(part, its_height)| if *its_height < height { 1 } else { part.len() });
            first.height = height + u32::from(lanes.sum::<usize>() > LANES);
            for (part, _) in parts.into_iter().filter(|part| part.1 < first.height) {
                branches[part.start] = self.join(&branches[part.clone()]);
                branches.drain(part.start + 1..part.end);
            }
            runs.pop();
        }
    }
}

#[inline]
fn fill<F: Float, const D: usize, const C: usize>(
    mut slots: Slots<'_, F, Location>,
    room: usize,
    items: &[Item],
    mut member: impl FnMut(u32) -> Member<F, D, C>,
) {
    // Rows are often in entity order, and the sort keeps it.
    let (mut ties, mut last, mut in_order) = ([u32::MAX; LANES], 0, true);
    for (lane, item) in items.iter().enumerate() {
        let member = member(item.number);
        in_order &= std::mem::replace(&mut last, member.tie) <= member.tie;
        ties[lane % LANES] = member.tie;
        slots.set(room, lane, &member);
    }
    if !in_order {
        for item in items {
            let member = member(item.number);
            slots.set(room, count_below(&ties, member.tie), &member);
        }
    }
}
