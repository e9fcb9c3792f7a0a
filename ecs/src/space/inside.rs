//! The members in a region.

use super::float::Float;
use super::lanes::{LANES, Mask, Region};
use super::regions::Everywhere;
use super::tree::{GroupIdx, Tree};
use super::walk::Walk;
use crate::entity::Location;
use crate::support::prefetch;

/// So many leaves are tested before the first hit is given, so that their loads overlap.
const AHEAD: usize = 8;

/// Some members of one leaf.
#[derive(Clone, Copy)]
struct Hits<'a> {
    rows: &'a [Location; LANES],
    lanes: Mask,
}

impl Hits<'_> {
    const NONE: Self = Self { rows: &[Location::NONE; LANES], lanes: Mask(0) };
}

impl Iterator for Hits<'_> {
    type Item = Location;

    #[inline]
    fn next(&mut self) -> Option<Location> {
        self.lanes.next().map(|lane| self.rows[lane])
    }
}

/// The members in a region, each once.
pub struct Inside<'a, F, const D: usize, const C: usize, R> {
    tree: &'a Tree<F, D, C>,
    region: R,
    walk: Walk<'a>,
    hits: Hits<'a>,
    tested: [Hits<'a>; AHEAD],
    /// The part of `tested` that is yet to be given.
    waiting: std::ops::Range<usize>,
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    #[inline]
    pub fn inside<R: Region<F, D>>(&self, group: GroupIdx, region: R) -> Inside<'_, F, D, C, R> {
        let (walk, hits) = (Walk::new(self.root(group)), Hits::NONE);
        Inside { tree: self, region, walk, hits, tested: [hits; AHEAD], waiting: 0..0 }
    }

    /// All members of a group, neighbours together, and those that no search finds last.
    pub fn members(&self, group: GroupIdx, each: &mut dyn FnMut(&[Location])) {
        for root in group.roots() {
            Walk::new(self.roots.get(root).copied()).advance(self, &Everywhere, |leaf| {
                each(&self.leaves.items(leaf)[..leaf.len]);
                true
            });
        }
    }
}

impl<'a, F: Float, const D: usize, const C: usize, R: Region<F, D>> Inside<'a, F, D, C, R> {
    /// The hits in the next leaf that has any.
    #[inline]
    fn next_hits(&mut self) -> Option<Hits<'a>> {
        if self.waiting.is_empty() && !self.walk.is_over() {
            self.test_leaves();
        }
        self.waiting.next().map(|next| self.tested[next % AHEAD])
    }

    #[inline]
    fn test_leaves(&mut self) {
        self.tree.vectors.run(
            (self, ()),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |this, ()| {
                let (tree, region, mut count) = (this.tree, this.region, 0);
                this.walk.advance(
                    tree,
                    &region.hull(),
                    #[inline(always)]
                    |leaf| {
                        let (rows, lanes) =
                            (tree.leaves.items(leaf), tree.leaves.lanes(leaf).select(&region));
                        prefetch(&rows[lanes.lowest()]);
                        this.tested[count % AHEAD] = Hits { rows, lanes };
                        count += usize::from(!lanes.is_empty());
                        count < AHEAD
                    },
                );
                this.waiting = 0..count;
            },
        )
    }
}

impl<F: Float, const D: usize, const C: usize, R: Region<F, D>> Iterator
    for Inside<'_, F, D, C, R>
{
    type Item = Location;

    #[inline]
    fn next(&mut self) -> Option<Location> {
        if self.hits.lanes.is_empty() {
            self.hits = self.next_hits()?;
        }
        self.hits.next()
    }

    #[inline]
    fn fold<B, G: FnMut(B, Location) -> B>(mut self, mut folded: B, mut body: G) -> B {
        let mut next = Some(self.hits);
        while let Some(hits) = next {
            folded = hits.fold(folded, &mut body);
            next = self.next_hits();
        }
        folded
    }
}
