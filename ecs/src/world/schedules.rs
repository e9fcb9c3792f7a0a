//! Adding systems to schedules, and removing them.

use super::World;
use crate::schedule::{ListItem, ScheduleInfo, ScheduleLabel, Systems};
use crate::support::Panics;

impl World {
    /// Appends systems to those of [`tick`](Self::tick). One that is added twice runs twice, each
    /// with its own state. Readers of events and removals subscribe now.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Egg;
    ///
    /// fn lay(mut commands: Commands) { commands.spawn(Egg); }
    /// fn count(eggs: Query<&Egg>) { assert_eq!(eggs.len(), 1) }
    ///
    /// let mut world = World::new();
    /// world.add_systems((lay, SyncPoint, count));
    /// world.tick()?;
    /// # Ok::<(), RunError>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn add_systems<M>(&mut self, systems: impl Systems<M>) {
        systems.list(self.scheduler.given());
        self.add_given(ScheduleInfo::TICK);
    }

    /// Appends systems to a [`#[schedule]`](macro@crate::schedule), which owns their states. Readers
    /// of events and removals subscribe now. During a run, they join from the next one that begins.
    ///
    /// # Panics
    /// If the schedule would contain itself, or is transient and would contain one that is not.
    /// Nothing is added.
    #[inline(never)]
    #[track_caller]
    pub fn add_systems_to<L: ScheduleLabel, M>(&mut self, _schedule: L, systems: impl Systems<M>) {
        systems.list(self.scheduler.given());
        self.add_given(ScheduleInfo::of::<L>(L::TRANSIENT));
    }

    #[track_caller]
    pub(super) fn add_given(&mut self, schedule: ScheduleInfo) {
        let items = self.scheduler.take_given();
        self.exclusive();
        let schedules = &mut self.scheduler.schedules;
        let target = schedules.position(schedule);
        for item in &items {
            let &ListItem::Schedule(nested) = item else { continue };
            if schedule.transient && !nested.transient {
                let (outer, inner) = (schedule.name(), nested.name());
                panic!(
                    "schedule `{inner}` cannot stand in the transient schedule `{outer}`, as a \
                     restore would rewind its systems: declare it with `#[schedule(transient)]` too"
                );
            }
            if let Some(way) = schedules.find(nested).and_then(|at| schedules.way_down(at, target))
            {
                let name = schedule.name();
                panic!(
                    "schedule `{name}` would contain itself ({name} > {way}): put the systems that \
                     they share in a schedule of their own, or call `run({name})` in a loop"
                );
            }
        }
        self.scheduler.append(&mut self.shared, target, items);
    }

    /// Empties a schedule. Its systems are dropped with their states, and nothing more is kept for
    /// its readers. The schedules that stood in it keep their own systems. A run that is under way
    /// completes first.
    pub fn remove_systems<L: ScheduleLabel>(&mut self, _schedule: L) {
        self.empty_schedule(ScheduleInfo::of::<L>(L::TRANSIENT));
    }

    fn empty_schedule(&mut self, schedule: ScheduleInfo) {
        self.exclusive();
        let Some(schedule) = self.scheduler.schedules.find(schedule) else { return };
        let mut panics = Panics::default();
        self.scheduler.empty(&mut self.shared, schedule, &mut panics);
        panics.resume();
    }
}
