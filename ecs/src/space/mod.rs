//! Places for `spatial` indexes. A point needs no type of its own, and a box is an [`Aabb`].
//!
//! See [`Lookup::near`](crate::Lookup::near) for the searches.

// The rest is the tree that such an index keeps. It knows places, ties and locations, and no user type.
//
// A leaf or a node is a block of up to 64 lanes, which a search tests all at once, with vectors and
// no branch. The members are divided by the Z-order curve, so the tree has no bounds and no cell
// size, and its leaves are the same however they came about.

mod aabb;
mod blocks;
mod build;
mod closest;
mod curve;
mod first;
mod float;
mod inside;
mod lanes;
mod pairs;
mod patch;
mod place;
mod regions;
mod sort;
mod tree;
mod walk;

pub use aabb::Aabb;
pub(crate) use build::Scratch;
pub(crate) use closest::Closest;
pub(crate) use float::Float;
pub(crate) use inside::Inside;
pub(crate) use pairs::Pairs;
pub(crate) use place::Place;
pub(crate) use regions::{Around, Ray, Touching};
pub(crate) use tree::{GroupIdx, Member, Tree};
