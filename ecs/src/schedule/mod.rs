//! Lists of systems: how they are kept, split into stages, and run side by side.

mod call;
mod conditions;
mod named_lists;
mod parallel_calls;
mod program;
mod report;
mod report_building;
mod scheduler;
mod stage_planning;
mod stage_running;
mod state_values;
mod system_list;

pub(crate) use call::Call;
pub use call::ItemKind;
pub use conditions::{Combined, Condition, Conditional, RunIf};
pub use named_lists::ScheduleInfo;
pub(crate) use program::{Part, Program};
pub use report::{Schedule, ScheduleItem};
pub(crate) use scheduler::{Retention, Scheduler};
pub use system_list::{
    Entries, Labelled, ListItem, ScheduleLabel, SyncPoint, SystemList, Systems, list_schedule,
};
