//! The names of schedules.

use std::any::TypeId;

/// The name of a schedule. [`#[schedule]`](macro@crate::schedule) implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a schedule",
    note = "declare one with `#[schedule] struct Physics;`"
)]
pub trait ScheduleLabel: 'static {
    /// Whether its systems keep their states through `restore` and `load`.
    const TRANSIENT: bool = false;
}

/// The schedule that `add_systems` fills.
pub(super) struct Tick;

impl ScheduleLabel for Tick {}

/// What is known of a schedule from its type.
#[derive(Debug)]
pub struct ScheduleInfo {
    pub(super) id: TypeId,
    path: fn() -> &'static str,
    pub(super) transient: bool,
}

impl ScheduleInfo {
    pub(super) fn of<L: ScheduleLabel>() -> &'static Self {
        const { &Self { id: TypeId::of::<L>(), path: std::any::type_name::<L>, transient: L::TRANSIENT } }
    }

    pub(super) fn name(&self) -> String {
        disqualified::ShortName((self.path)()).to_string()
    }
}
