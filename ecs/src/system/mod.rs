//! Systems, their parameters, and running them.
//!
//! What is generic here is thin: a parameter records its needs in a [`Needs`], and later takes its
//! value from a [`Source`]. Claims, upkeep and scheduling work on those records, and are compiled
//! once.

mod commands;
mod error;
mod events;
mod finalizer;
mod function;
mod job;
mod needs;
mod outcome;
mod param;
mod queue;
mod run;
mod schedule;
mod scheduler;
mod slot;
mod stages;
mod state;
mod steps;

pub use commands::Commands;
pub use error::{Failure, RunError};
pub(crate) use events::Events;
pub use events::{EventReader, EventWriter, Removed};
pub use finalizer::Cause;
pub use function::{Condition, Hook, Source, System};
pub use needs::Needs;
pub use outcome::{
    Done, Finalizing, InOrder, Options, Order, Outcome, Parallel, RowOptions, Serial, Unordered,
};
pub use param::{Local, Param, Res, ResMut};
pub(crate) use queue::Queue;
pub use schedule::Schedule;
pub(crate) use scheduler::Scheduler;
pub use steps::{Conditional, RunIf, SyncPoint, Systems};
