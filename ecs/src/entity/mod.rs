//! Handles, and the table that says where each entity's row is.

mod by_index;
mod error;
mod handle;
mod hidden;
mod mapping;
mod slots;
#[cfg(feature = "serde")]
mod spelling;
mod timeline;
#[cfg(feature = "serde")]
mod words;

pub(crate) use by_index::ByIndex;
pub use error::EntityError;
pub use handle::Entity;
pub use hidden::Survey;
pub(crate) use hidden::maps_itself;
pub use mapping::{Holds, Map, MapEntities, MapFields, Visit};
pub(crate) use slots::{ArchetypeIdx, Entities, Location, OrdinarySlots, Role, SlotsCopy};
pub(crate) use timeline::{Bookmark, Moment, Timeline};
#[cfg(feature = "serde")]
pub(crate) use {hidden::is_plain, slots::Occupancy, spelling::IdRun, words::Words};
