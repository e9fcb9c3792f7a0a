//! The tree's parts, and what all its operations share.

use super::blocks::{Block, Blocks, Placed};
use super::float::Float;
use super::lanes::LANES;
use super::place::Place;
use crate::entity::Location;
use crate::support::{Vectors, bytes_of};

pub(crate) type Member<F, const D: usize, const C: usize> = Placed<F, D, C, Location>;
pub(super) type Branch<F, const D: usize> = Placed<F, D, 2, Link>;

/// Members that are searched together. Groups are numbered from zero, with few gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct GroupIdx(pub u32);

impl GroupIdx {
    /// That of all members, where they are not divided.
    pub const ONLY: Self = Self(0);
    /// One that has no member.
    pub const NONE: Self = Self(u32::MAX / 2);

    /// A group has two roots: one for the members that searches can find, and one for the others.
    #[inline]
    pub(super) fn roots(self) -> [usize; 2] {
        [2 * self.0 as usize, 2 * self.0 as usize + 1]
    }

    /// A member's root, and what is stored there for it.
    #[inline]
    pub(super) fn file<F: Float, const D: usize, const C: usize>(
        self,
        member: Member<F, D, C>,
    ) -> (usize, Member<F, D, C>) {
        if member.place.is_proper() {
            (self.roots()[0], member)
        } else {
            std::hint::cold_path();
            (self.roots()[1], Member { place: Place::ORIGIN, ..member })
        }
    }
}

/// The way to a subtree, in one register: its block's start, its length, and whether it is a node. The
/// default is an empty leaf.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link(u64);

impl Link {
    pub const EMPTY: Self = Self(0);
    const NODE: u64 = 1 << 63;

    #[inline]
    pub fn leaf(block: Block) -> Self {
        Self(block.start as u64 | (block.len as u64) << 32)
    }

    #[inline]
    pub fn node(block: Block) -> Self {
        Self(Self::leaf(block).0 | Self::NODE)
    }

    #[inline]
    pub fn is_node(self) -> bool {
        self.0 >= Self::NODE
    }

    #[inline]
    pub fn block(self) -> Block {
        Block { start: self.0 as u32 as usize, len: usize::from((self.0 >> 32) as u8).min(LANES) }
    }
}

/// Its places have `C` corners in `D` dimensions.
///
/// Each subtree holds all the members of one cell of the [curve](super::curve). A leaf is a largest
/// cell whose members fit in a block, in the order of their ties. A node has at least two subtrees,
/// in the order of the curve. So the leaves and their order depend on the members alone.
pub(crate) struct Tree<F, const D: usize, const C: usize> {
    pub(super) roots: Vec<Link>,
    pub(super) nodes: Blocks<F, D, 2, Link>,
    pub(super) leaves: Blocks<F, D, C, Location>,
    pub(super) vectors: Vectors,
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    pub fn new() -> Self {
        Self {
            roots: Vec::new(),
            nodes: Blocks::new(),
            leaves: Blocks::new(),
            vectors: Vectors::widest(),
        }
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.roots) + self.nodes.bytes() + self.leaves.bytes()
    }

    /// Whether it holds far more memory than a new one would.
    pub fn is_oversized(&self) -> bool {
        self.leaves.is_oversized()
    }

    pub fn is_empty(&self, group: GroupIdx) -> bool {
        group
            .roots()
            .iter()
            .all(|&root| self.roots.get(root).is_none_or(|link| link.block().len == 0))
    }

    /// No later group has a member.
    pub fn shrink_to_fit(&mut self, groups: usize) {
        self.roots.truncate(2 * groups);
        self.roots.shrink_to_fit();
    }

    /// The members of a group that searches can find.
    #[inline]
    pub(super) fn root(&self, group: GroupIdx) -> Option<Link> {
        self.roots.get(group.roots()[0]).copied()
    }

    /// What its parent holds for a subtree that is not empty.
    #[inline]
    pub(super) fn branch(&self, link: Link) -> Branch<F, D> {
        self.vectors.run(
            (self, link),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |tree, link| {
                let block = link.block();
                let (lanes, ties) = match link.is_node() {
                    true => (tree.nodes.lanes(block), tree.nodes.ties(block)),
                    false => (tree.leaves.lanes(block).as_boxes(), tree.leaves.ties(block)),
                };
                Branch { place: lanes.bounds(), tie: lanes.least(|lane| ties[lane]), item: link }
            },
        )
    }

    /// Makes one subtree of consecutive ones.
    pub(super) fn join(&mut self, branches: &[Branch<F, D>]) -> Branch<F, D> {
        if let [only] = branches {
            return *only;
        }
        let node = self.nodes.store(branches);
        self.branch(Link::node(node))
    }
}
