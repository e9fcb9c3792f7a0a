//! Spatial indexes: a [tree](crate::space) as an engine's contents, and the calls that search it.

mod among;
mod geometry;
mod groups;
mod lookup;
mod nearby;
mod table;
mod typing;

pub use among::Among;
pub use geometry::Geometry;
pub(crate) use geometry::{Searched, with_place};
pub use nearby::Nearby;
pub(super) use table::SpaceTable;
pub use typing::{DeclaredPlace, Distance, EarlierValues, PlaceValue, Point, Spatial};
