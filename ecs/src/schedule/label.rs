//! The names of schedules.

use std::any::TypeId;

/// What is known of a schedule from its type.
#[derive(Clone, Copy, Debug)]
pub struct ScheduleInfo {
    /// Its type, and for a list of `on_enter` or `on_exit`, the number of the state's value.
    pub(crate) id: (TypeId, usize),
    path: fn() -> &'static str,
    pub(crate) transient: bool,
}

/// The schedule that `add_systems` fills.
struct Tick;

impl ScheduleInfo {
    pub(crate) const TICK: Self = Self::of::<Tick>(false);

    pub(crate) const fn of<L: 'static>(transient: bool) -> Self {
        Self { id: (TypeId::of::<L>(), 0), path: std::any::type_name::<L>, transient }
    }

    /// The list of `on_enter` or `on_exit`, as `Kind` says, for the value of this number. It is
    /// named after `Name`.
    pub(crate) const fn of_state<Kind: 'static, Name>(value: usize) -> Self {
        Self {
            id: (TypeId::of::<Kind>(), value),
            path: std::any::type_name::<Name>,
            transient: false,
        }
    }

    pub(crate) fn name(&self) -> String {
        disqualified::ShortName((self.path)()).to_string()
    }
}
