//! Snapshots, and the rewind with which both `restore` and `load` end.
//!
//! All that is new is built beside the world and only then moved in, so an error or a panic on the
//! way leaves the world as it was.

mod rewind;
mod snapshot;
mod system_memory;
mod transient_hooks;

pub use snapshot::Snapshot;
