//! Each two members that are close: every leaf against itself, and against the later ones near it.

use super::blocks::Block;
use super::float::Float;
use super::lanes::{LANES, Mask, Region};
use super::place::Place;
use super::regions::{Around, Everywhere};
use super::tree::{GroupIdx, Link, Tree};
use super::walk::Walk;
use crate::entity::Location;
use crate::support::pick;
use std::ops::Range;

/// So many of a member's partners are listed at a time, whether or not it has them.
const BURST: usize = 6;
/// The list is filled until it is this long.
const ENOUGH: usize = 256 - LANES;

/// Each pair once. Its two members are never the same.
pub struct Pairs<'a, F, const D: usize, const C: usize> {
    tree: &'a Tree<F, D, C>,
    leaves: Walk<'a>,
    leaf: Block,
    /// Around the bounds of `leaf`.
    surroundings: Around<F, D, 2>,
    neighbours: Walk<'a>,
    /// The two leaves that are being compared, and the lanes of the first that are yet to be.
    compared: [Block; 2],
    untested: Mask,
    /// The slots of pairs. A loop over one list is foreseen, as one for each member would not be.
    list: [[u32; 256 + BURST]; 2],
    /// The part of the list that is yet to be given.
    waiting: Range<usize>,
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    #[inline]
    pub fn pairs(&self, group: GroupIdx, distance: F) -> Pairs<'_, F, D, C> {
        Pairs {
            tree: self,
            leaves: Walk::new(self.root(group).filter(|_| distance >= F::ZERO)),
            leaf: Block::default(),
            surroundings: Around::new(Place::ORIGIN, distance),
            neighbours: Walk::new(None),
            compared: Default::default(),
            untested: Mask(0),
            list: [[0; _]; 2],
            waiting: 0..0,
        }
    }
}

impl<F: Float, const D: usize, const C: usize> Pairs<'_, F, D, C> {
    /// Lists the next pairs, and tells whether there were any.
    #[inline]
    fn refill(&mut self) -> bool {
        self.tree.vectors.run(
            (self, ()),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |this, ()| {
                let mut len = 0;
                while len < ENOUGH && (!this.untested.is_empty() || this.next_leaves().is_some()) {
                    len = this.compare(len);
                }
                this.waiting = 0..len;
                len > 0
            },
        )
    }

    /// Moves on to two leaves that may have a pair.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_leaves(&mut self) -> Option<()> {
        let (tree, leaves, hull) = (self.tree, &self.tree.leaves, self.surroundings.hull());
        (self.untested, self.compared) = match self.neighbours.next_leaf(tree, &hull) {
            Some(other) => {
                let around_other = self.surroundings.moved(self.neighbours.bounds(tree));
                let ones = leaves.lanes(self.leaf).select(&around_other.hull());
                let others = leaves.lanes(other).select(&hull);
                // Where one leaf holds a large box, few of its members are near the other.
                let is_fewer = ones.len() <= others.len();
                pick(is_fewer, (ones, [self.leaf, other]), (others, [other, self.leaf]))
            }
            None => {
                self.leaf = self.leaves.next_leaf(tree, &Everywhere)?;
                self.surroundings =
                    self.surroundings.moved(tree.branch(Link::leaf(self.leaf)).place);
                self.neighbours.follow(&self.leaves, tree, &self.surroundings.hull());
                (Mask::first(self.leaf.len), [self.leaf; 2])
            }
        };
        Some(())
    }

    /// Adds pairs of the compared leaves to a list that is so long, and gives its new length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compare(&mut self, mut len: usize) -> usize {
        let [one, other] = self.compared;
        let (ones, others) = (self.tree.leaves.lanes(one), self.tree.leaves.lanes(other));
        let (surroundings, mut untested) = (self.surroundings, self.untested);
        // Within one leaf, only later lanes are partners.
        let any = if one.start == other.start { 0 } else { u64::MAX };
        while len < ENOUGH
            && let Some(lane) = untested.next()
        {
            let around = surroundings.moved(ones.get(lane));
            let mut partners = others.select(&around).0 & (any | !1 << lane);
            let end = len + partners.count_ones() as usize;
            loop {
                for at in len % 256..len % 256 + BURST {
                    self.list[0][at] = (one.start + lane) as u32;
                    self.list[1][at] = other.start as u32 + partners.trailing_zeros();
                    partners &= partners.wrapping_sub(1);
                }
                len += BURST;
                if len >= end {
                    break;
                }
            }
            len = end;
        }
        self.untested = untested;
        len
    }

    #[inline]
    fn pair(&self, at: usize) -> (Location, Location) {
        let rows = self.tree.leaves.all_items();
        (rows[self.list[0][at] as usize], rows[self.list[1][at] as usize])
    }
}

impl<F: Float, const D: usize, const C: usize> Iterator for Pairs<'_, F, D, C> {
    type Item = (Location, Location);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.waiting.is_empty() {
            self.refill();
        }
        self.waiting.next().map(|at| self.pair(at))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut body: G) -> B {
        loop {
            let (rows, [firsts, seconds]) = (self.tree.leaves.all_items(), &self.list);
            for (&first, &second) in
                firsts[self.waiting.clone()].iter().zip(&seconds[self.waiting.clone()])
            {
                folded = body(folded, (rows[first as usize], rows[second as usize]));
            }
            if !self.refill() {
                return folded;
            }
        }
    }
}
