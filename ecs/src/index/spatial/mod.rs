//! Spatial indexes: a [tree](crate::space) as an engine's contents, and the calls that search it.

mod among;
mod geometry;
mod groups;
mod lookup;
mod nearby;
mod table;
mod typing;

pub use among::{Among, InBox, Near, Nearest, Pairs, Ray};
pub use geometry::Geometry;
pub(crate) use geometry::{Searched, with_place};
pub use nearby::Nearby;
pub(super) use table::SpaceTable;
pub use typing::{
    DeclaredPlace, Distance, EarlierParts, EarlierValues, Located, OfBoxes, PlaceValue, Point,
    Spatial, Ungrouped,
};
