//! The first member in the order of a metric, which is all that most callers take. It is searched
//! for depth first, closest subtree first, and so needs no queue.

use super::blocks::Block;
use super::float::Float;
use super::lanes::{LANES, Mask, Metric, least};
use super::tree::{Link, Tree};
use crate::support::pick;

/// A place in the order: the bits of a measure, then a tie. A subtree's is at most its members'.
pub(super) type Rank<F> = (<F as Float>::Bits, u32);

/// A member: the bits of its measure, and its slot.
pub(super) type Candidate<F> = (<F as Float>::Bits, usize);

struct Search<'a, F: Float, const D: usize, const C: usize, M> {
    tree: &'a Tree<F, D, C>,
    metric: M,
    /// That of `best`. Until there is one, the limit.
    measure: F::Bits,
    /// A slot, so that a member's tie and location are loaded only if they matter.
    best: usize,
}

const NO_SLOT: usize = usize::MAX;

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    /// The metric's limit is not negative.
    #[inline]
    pub(super) fn first(&self, root: Link, metric: impl Metric<F, D>) -> Option<Candidate<F>> {
        let measure = metric.limit().bits();
        let mut search = Search { tree: self, metric, measure, best: NO_SLOT };
        search.visit(root);
        (search.best != NO_SLOT).then_some((search.measure, search.best))
    }
}

/// The top bits of a measure, with a lane in place of the others. So the least key tells its lane.
#[inline]
fn key<F: Float>(measure: F::Bits, lane: usize) -> u32 {
    (measure.into() >> (8 * size_of::<F>() - 32)) as u32 & !(LANES as u32 - 1) | lane as u32
}

impl<F: Float, const D: usize, const C: usize, M: Metric<F, D>> Search<'_, F, D, C, M> {
    #[inline(always)]
    fn visit(&mut self, link: Link) {
        if link.is_node() { self.visit_node(link) } else { self.visit_leaf(link) }
    }

    #[inline]
    fn visit_node(&mut self, node: Link) {
        self.tree.vectors.run(
            (self, node),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |search, node| {
                let (nodes, node) = (&search.tree.nodes, node.block());
                let (measures, links) =
                    (nodes.lanes(node).measures(&search.metric), nodes.items(node));
                let mut keys = [0; LANES];
                for lane in 0..LANES {
                    keys[lane] = key::<F>(measures[lane], lane);
                }
                let mut next = least(|lane| keys[lane]);
                while next < key::<F>(search.measure, 0) {
                    let (link, floor) = (links[next as usize % LANES], next + 1);
                    // The keys below the floor wrap around to the top.
                    next = floor.saturating_add(least(|lane| keys[lane].wrapping_sub(floor)));
                    search.visit(link);
                }
                let last = key::<F>(search.measure, LANES - 1);
                if next <= last {
                    search
                        .visit_by_rank(node, Mask::of(|lane| (next..=last).contains(&keys[lane])));
                }
            },
        );
    }

    /// For subtrees that are so nearly as far as the best member that their keys cannot tell.
    #[cold]
    fn visit_by_rank(&mut self, node: Block, mut open: Mask) {
        let nodes = &self.tree.nodes;
        let rank = |metric: &M, lane| {
            let branch = nodes.get(node, lane);
            (metric.measure(&branch.place).bits(), branch.tie)
        };
        while let Some(lane) = open.min_by_key(|&lane| rank(&self.metric, lane))
            && rank(&self.metric, lane) < self.rank()
        {
            self.visit(nodes.items(node)[lane]);
            open.0 ^= 1 << lane;
        }
    }

    #[inline]
    fn visit_leaf(&mut self, leaf: Link) {
        self.tree.vectors.run(
            (self, leaf),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |search, leaf| {
                let (leaves, leaf) = (&search.tree.leaves, leaf.block());
                let measures = leaves.lanes(leaf).measures(&search.metric);
                let measure = least(|lane| measures[lane]);
                // Of equals, the first has the least tie.
                let slot = leaf.start + Mask::of(|lane| measures[lane] == measure).lowest();
                if measure == search.measure {
                    search.break_tie(slot);
                }
                search.best = pick(measure < search.measure, slot, search.best);
                search.measure = measure.min(search.measure);
            },
        );
    }

    #[cold]
    fn break_tie(&mut self, slot: usize) {
        if self.tree.leaves.all_ties()[slot] < self.rank().1 {
            self.best = slot;
        }
    }

    /// All that would be better come before this.
    fn rank(&self) -> Rank<F> {
        (self.measure, *self.tree.leaves.all_ties().get(self.best).unwrap_or(&u32::MAX))
    }
}
