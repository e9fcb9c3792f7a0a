//! Deferred changes: what systems issue, and the queue in which they wait.

mod commands;
mod queue;

pub use commands::{Commands, ParCommands};
pub(crate) use queue::{Command, Queue};
