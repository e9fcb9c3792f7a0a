//! Systems, their parameters, and running them.
//!
//! What is generic here is thin: a parameter records its needs in a [`Needs`], and later takes its
//! value from a [`Source`]. Claims, upkeep and scheduling work on those records, and are compiled
//! once.

mod cause;
mod chain;
mod commands;
mod error;
mod events;
mod function;
mod hooks;
mod job;
mod needs;
mod outcome;
mod param;
mod queue;
mod report;
mod run;
mod scheduler;
mod slot;
mod source;
mod stages;
mod state;
mod step;
mod systems;

pub use cause::Cause;
pub use commands::Commands;
pub use error::{Failure, RunError};
pub(crate) use events::Events;
pub use events::{EventReader, EventWriter, Removed};
pub use function::{Condition, Finalizer, Hook, Initializer, System};
pub(crate) use hooks::{Aftermath, Hooks};
pub use needs::Needs;
pub use outcome::{
    Done, Finalizing, InOrder, Initializing, Options, Order, Outcome, Parallel, RowOptions, Serial,
    Unordered,
};
pub use param::{Local, Param, Res, ResMut};
pub(crate) use queue::Queue;
pub use report::Schedule;
pub(crate) use scheduler::Scheduler;
pub use source::Source;
pub use systems::{Conditional, RunIf, SyncPoint, Systems};
