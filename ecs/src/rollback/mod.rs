//! Snapshots, and the rewind with which both `restore` and `load` end.
//!
//! The whole new state is built beside the world and only then swapped in, so an error or a panic on
//! the way leaves the world as it was.

mod rewind;
mod snapshot;
mod system_memory;
mod transient_hooks;

pub use snapshot::Snapshot;
