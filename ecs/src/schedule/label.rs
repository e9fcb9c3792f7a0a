//! The names of schedules.

use std::any::TypeId;

/// What is known of a schedule from its type.
#[derive(Clone, Copy, Debug)]
pub struct ScheduleInfo {
    pub(crate) id: TypeId,
    path: fn() -> &'static str,
    pub(crate) transient: bool,
}

/// The schedule that `add_systems` fills.
struct Tick;

impl ScheduleInfo {
    pub(crate) const TICK: Self = Self::of::<Tick>(false);

    pub(crate) const fn of<L: 'static>(transient: bool) -> Self {
        Self { id: TypeId::of::<L>(), path: std::any::type_name::<L>, transient }
    }

    pub(crate) fn name(&self) -> String {
        disqualified::ShortName((self.path)()).to_string()
    }
}
