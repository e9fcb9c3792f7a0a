//! What a system can take, and what the world keeps for each parameter.
//!
//! What is generic here is thin: a parameter records its needs in a [`Needs`], and later takes its
//! value from a [`Source`]. Claims, upkeep and scheduling work on those records, and are compiled
//! once.

mod cause;
mod declaring;
mod events;
mod fetching;
mod hierarchy;
mod local;
mod on;
mod parallel_output;
mod resources;
mod shared;
mod single;
mod source;
mod state;
mod tick;

pub use cause::Cause;
pub use declaring::Needs;
pub use events::{EventReader, EventWriter, Removed};
pub use fetching::Param;
pub use hierarchy::Hierarchy;
pub(crate) use local::LocalValue;
pub use local::{Local, Rewindable, Scratch};
pub use on::On;
pub(crate) use parallel_output::ParallelOutput;
pub use resources::{Res, ResMut};
pub(crate) use resources::{ResourceNews, ResourceSeen};
pub(crate) use shared::Shared;
pub use single::Single;
pub(crate) use source::HookInput;
pub use source::Source;
pub(crate) use state::{LogId, ParamState, SystemRows};
pub use tick::Tick;
