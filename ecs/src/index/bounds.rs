//! The names in the signatures of a [`Lookup`](crate::Lookup)'s calls.
//!
//! A program that calls a lookup needs none of them. They are for a function that is generic over an
//! index or a key, and for a struct that keeps a search. Each trait follows from the index's
//! declaration.
//!
//! ```
//! use ecs::bounds::{ByKey, FoundBy, Near, Ungrouped};
//! use ecs::{Distance, Point, Probe, Spatial, prelude::*};
//!
//! fn count<I: ByKey, M, P: Probe<I, M, Extent: FoundBy<I>>>(world: &World, key: P) -> usize {
//!     world.lookup::<I, Entity>().find(key).count()
//! }
//!
//! fn around<'a, I: Spatial + Ungrouped, M>(
//!     lookup: &'a Lookup<I>,
//!     point: impl Point<I, M>,
//!     radius: Distance<I>,
//! ) -> Near<'a, I, Entity> {
//!     lookup.near(point, radius)
//! }
//!
//! #[derive(Component)] #[index] struct Team(u8);
//! #[derive(Component)] #[index(spatial)] struct Pos([f32; 2]);
//!
//! let mut world = World::new();
//! world.spawn((Team(1), Pos([0.0, 0.0])));
//! assert_eq!(count::<Team, _, _>(&world, Team(1)), 1);
//! assert_eq!(around(&world.lookup::<Pos, Entity>(), [1.0, 0.0], 2.0).count(), 1);
//! ```

pub use super::abilities::{ByKey, InKeyOrder, Listable, OneKey, RowOrder};
pub use super::key_claim::Writes;
pub use super::probe::{FoundBy, FoundOnceBy, PrefixOrComparison, Reach, Whole, WholeKey};
pub use super::spatial::{
    EarlierParts, InBox, Located, Near, Nearest, OfBoxes, Pairs, Ray, Ungrouped,
};
