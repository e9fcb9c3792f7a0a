//! Each two members that are close: every leaf against itself, and against the later ones near it.

use super::blocks::Block;
use super::float::Float;
use super::inside::Hits;
use super::lanes::{LANES, Mask, Region};
use super::place::Place;
use super::regions::{Around, Everywhere};
use super::tree::{Group, Tree};
use super::walk::Walk;
use crate::entity::Location;
use crate::support::{pick, with_widest_vectors};

/// Each pair once. Its two members are never the same.
pub struct Pairs<'a, F, const D: usize, const C: usize> {
    tree: &'a Tree<F, D, C>,
    leaves: Walk<'a>,
    leaf: Block,
    /// Around the bounds of `leaf`.
    surroundings: Around<F, D, 2>,
    neighbours: Walk<'a>,
    /// For each lane of `leaf`, its partners in the leaf that it was last tested against.
    partners: [Mask; LANES],
    /// The members of `leaf` whose partners are yet to be given.
    firsts: Hits<'a>,
    first: Location,
    seconds: Hits<'a>,
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    #[inline]
    pub fn pairs(&self, group: Group, distance: F) -> Pairs<'_, F, D, C> {
        Pairs {
            tree: self,
            leaves: Walk::new(self.root(group).filter(|_| distance >= F::ZERO)),
            leaf: Block::default(),
            surroundings: Around::new(Place::ORIGIN, distance),
            neighbours: Walk::new(None),
            partners: [Mask(0); LANES],
            firsts: Hits::NONE,
            first: Location::NONE,
            seconds: Hits::NONE,
        }
    }
}

impl<F: Float, const D: usize, const C: usize> Pairs<'_, F, D, C> {
    /// Tests the next two leaves, which may have no pair.
    #[inline(never)]
    fn test_next(&mut self) -> Option<()> {
        with_widest_vectors(
            #[inline(always)]
            || {
                let (tree, leaves) = (self.tree, &self.tree.leaves);
                let neighbour = self.neighbours.next_leaf(tree, &self.surroundings.hull());
                if neighbour.is_none() {
                    self.leaf = self.leaves.next_leaf(tree, &Everywhere)?;
                    self.surroundings = self.surroundings.moved(leaves.lanes(self.leaf).bounds());
                    self.neighbours.follow(&self.leaves, tree, &self.surroundings.hull());
                }
                let (near, [one, two]) = match neighbour {
                    None => (Mask::first(self.leaf.len), [self.leaf; 2]),
                    Some(other) => {
                        let around_other = self.surroundings.moved(self.neighbours.bounds(tree));
                        let own = leaves.lanes(self.leaf).select(&around_other.hull());
                        let others = leaves.lanes(other).select(&self.surroundings.hull());
                        // Where one leaf holds a large box, few of its members are near the other.
                        pick(
                            own.len() <= others.len(),
                            (own, [self.leaf, other]),
                            (others, [other, self.leaf]),
                        )
                    }
                };
                let (own, others) = (leaves.lanes(one), leaves.lanes(two));
                let mut firsts = 0;
                for lane in near {
                    let around = self.surroundings.moved(own.get(lane));
                    // It takes 7 instructions where a distance takes 12, which shows in `Overlaps`.
                    let found = match around.as_contact().filter(|_| C == 2) {
                        Some(contact) => others.select(&contact),
                        None => others.select(&around),
                    };
                    let later = Mask(if neighbour.is_none() { !1 << lane } else { u64::MAX });
                    self.partners[lane] = found & later;
                    firsts |= u64::from(!self.partners[lane].is_empty()) << lane;
                }
                self.firsts = Hits { rows: leaves.items(one), lanes: Mask(firsts) };
                self.seconds.rows = leaves.items(two);
                Some(())
            },
        )
    }

    #[inline]
    fn next_first(&mut self) -> Option<()> {
        while self.firsts.lanes.is_empty() {
            self.test_next()?;
        }
        let lane = self.firsts.lanes.next()?;
        (self.first, self.seconds.lanes) = (self.firsts.rows[lane], self.partners[lane]);
        Some(())
    }
}

impl<F: Float, const D: usize, const C: usize> Iterator for Pairs<'_, F, D, C> {
    type Item = (Location, Location);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.seconds.lanes.is_empty() {
            self.next_first()?;
        }
        Some((self.first, self.seconds.next()?))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut body: G) -> B {
        loop {
            let first = self.first;
            folded = self.seconds.fold(folded, |folded, second| body(folded, (first, second)));
            if self.next_first().is_none() {
                return folded;
            }
        }
    }
}
