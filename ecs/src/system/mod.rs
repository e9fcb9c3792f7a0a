//! Systems, their parameters, and running them.
//!
//! What is generic here is thin: a parameter records its needs in a [`Needs`], and later takes its
//! value from a [`Source`]. Claims, upkeep and scheduling work on those records, and are compiled
//! once.

mod body;
mod call;
mod calling;
mod cause;
mod chain;
mod commands;
mod editing;
mod error;
mod events;
mod function;
mod hooks;
mod job;
mod label;
mod local;
mod memory;
mod needs;
mod outcome;
mod param;
mod piece;
mod program;
mod queue;
mod report;
mod reporting;
mod rewind_hooks;
mod run;
mod scheduler;
mod schedules;
mod segment;
mod slot;
mod source;
mod stages;
mod state;
mod step;
mod systems;

pub use call::ItemKind;
pub use cause::Cause;
pub use commands::{Commands, ParCommands};
pub use error::{Failure, RunError};
pub(crate) use events::Events;
pub use events::{EventReader, EventWriter, Removed};
pub use function::{Condition, Finalizer, Initializer, System};
pub(crate) use hooks::{Aftermath, Hooks};
pub use local::{Local, Scratch};
pub(crate) use memory::{Destination, SystemsMemory};
pub use needs::Needs;
pub use outcome::{
    Done, Finalizing, InOrder, Initializing, Options, Order, Outcome, Parallel, RowOptions, Serial,
    Unordered,
};
pub use param::{Param, Res, ResMut};
pub(crate) use queue::{Command, Queue};
pub use report::{Schedule, ScheduleItem};
pub(crate) use scheduler::Scheduler;
pub use source::Source;
pub use systems::{
    Conditional, Entries, Labelled, RunIf, ScheduleLabel, SyncPoint, SystemList, Systems,
    list_schedule,
};
