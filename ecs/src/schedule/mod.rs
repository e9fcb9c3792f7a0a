//! Lists of systems: how they are kept, split into stages, and run side by side.

mod call;
mod label;
mod named_lists;
mod parallel_calls;
mod program;
mod report;
mod report_building;
mod scheduler;
mod stage_planning;
mod stage_running;
mod system_list;

pub use call::ItemKind;
pub(crate) use call::{Call, Segment};
pub use label::ScheduleInfo;
pub(crate) use program::{Part, Program};
pub use report::{Schedule, ScheduleItem};
pub(crate) use scheduler::{Bodies, Retention, Scheduler, lock};
pub use system_list::{
    Conditional, Entries, Labelled, ListItem, RunIf, ScheduleLabel, SyncPoint, SystemList, Systems,
    list_schedule,
};
