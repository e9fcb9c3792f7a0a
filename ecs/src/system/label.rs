//! The names of schedules.

use std::any::TypeId;

/// What is known of a schedule from its type.
#[derive(Clone, Copy, Debug)]
pub struct ScheduleInfo {
    pub(super) id: TypeId,
    path: fn() -> &'static str,
    pub(super) transient: bool,
}

/// The schedule that `add_systems` fills.
struct Tick;

impl ScheduleInfo {
    pub(super) const TICK: Self = Self::of::<Tick>(false);

    pub(super) const fn of<L: 'static>(transient: bool) -> Self {
        Self { id: TypeId::of::<L>(), path: std::any::type_name::<L>, transient }
    }

    pub(super) fn name(&self) -> String {
        disqualified::ShortName((self.path)()).to_string()
    }
}
