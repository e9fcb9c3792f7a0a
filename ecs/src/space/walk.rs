//! Going through the leaves that a region reaches, in the order of the curve.

use super::blocks::Block;
use super::float::Float;
use super::lanes::{LANES, Mask, Region};
use super::place::Bounds;
use super::tree::{Link, Tree};
use smallvec::SmallVec;

/// A node, with the lanes that are left to visit.
#[derive(Clone, Copy)]
struct Rest<'a> {
    links: &'a [Link; LANES],
    node: Link,
    lanes: Mask,
}

pub(super) struct Walk<'a> {
    /// Until it is visited.
    root: Option<Link>,
    lowest: Rest<'a>,
    /// The lane of `lowest` that was visited last.
    lane: usize,
    /// Each has a lane left. The last comes first.
    above: SmallVec<[Rest<'a>; 8]>,
}

impl<'a> Walk<'a> {
    #[inline]
    pub fn new(root: Option<Link>) -> Self {
        let lowest = Rest { links: &[Link::EMPTY; LANES], node: Link::EMPTY, lanes: Mask(0) };
        Self { root, lowest, lane: 0, above: SmallVec::new() }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.root.is_none() && self.lowest.lanes.is_empty() && self.above.is_empty()
    }

    /// Calls `each` for the next leaves whose bounds the region reaches, until it gives `false`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn advance<F: Float, const D: usize, const C: usize>(
        &mut self,
        tree: &'a Tree<F, D, C>,
        region: &impl Region<F, D>,
        mut each: impl FnMut(Block) -> bool,
    ) {
        let (mut rest, mut lane, mut next) = (self.lowest, 0, self.root.take());
        loop {
            match next {
                Some(node) if node.is_node() => {
                    if !rest.lanes.is_empty() {
                        self.above.push(rest);
                    }
                    let lanes = tree.nodes.lanes(node.block()).select(region);
                    rest = Rest { links: tree.nodes.items(node.block()), node, lanes };
                }
                Some(leaf) if each(leaf.block()) => {}
                Some(_) => break,
                None if rest.lanes.is_empty() => match self.above.pop() {
                    Some(above) => rest = above,
                    None => break,
                },
                None => {}
            }
            next = rest.lanes.next().inspect(|&taken| lane = taken).map(|lane| rest.links[lane]);
        }
        (self.lowest, self.lane) = (rest, lane);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_leaf<F: Float, const D: usize, const C: usize>(
        &mut self,
        tree: &'a Tree<F, D, C>,
        region: &impl Region<F, D>,
    ) -> Option<Block> {
        let mut next = None;
        self.advance(tree, region, |leaf| next.replace(leaf).is_some());
        next
    }

    /// Those of the leaf that was just visited, which is not the root.
    #[inline]
    pub fn bounds<F: Float, const D: usize, const C: usize>(
        &self,
        tree: &Tree<F, D, C>,
    ) -> Bounds<F, D> {
        tree.nodes.lanes(self.lowest.node.block()).get(self.lane)
    }

    /// Takes over what another walk has left after a leaf, as far as the region reaches it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn follow<F: Float, const D: usize, const C: usize>(
        &mut self,
        other: &Self,
        tree: &Tree<F, D, C>,
        region: &impl Region<F, D>,
    ) {
        for rest in other.above.iter().chain([&other.lowest]) {
            let lanes = rest.lanes & tree.nodes.lanes(rest.node.block()).select(region);
            if !lanes.is_empty() {
                self.above.push(Rest { lanes, ..*rest });
            }
        }
    }
}
