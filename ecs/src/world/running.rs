//! Runs and ticks.
//!
//! Sync points and exclusive systems cut a run into segments, in which no row moves.

use super::World;
use crate::command::Queue;
use crate::failure::{Failure, RunError};
use crate::param::Shared;
use crate::schedule::{
    Bodies, Call, ItemKind, ListItem, Part, Program, Retention, ScheduleInfo, Segment, Systems,
    lock,
};
use crate::support::{HAS_CLOCK, Instant, Panics, Threads};
use crate::system::SystemState;

impl World {
    /// The most that [`set_threads`](Self::set_threads) takes.
    pub const MAX_THREADS: usize = 1024;

    /// Runs a system, a schedule, or a nested tuple of them, and then applies their commands.
    ///
    /// The systems act in the order given. Those that do not conflict may run at the same time,
    /// with the same outcome. The world keeps each one's state from run to run, by its type and
    /// occurrence.
    ///
    /// # Errors
    /// If anything failed, in this run or since the last. The other systems still ran.
    ///
    /// # Panics
    /// Before any system runs, if one has parameters that conflict, or is a `#[finalizer]`. A
    /// system's own panic resumes here, and the run's unapplied commands are discarded.
    #[track_caller]
    pub fn run<M>(&mut self, systems: impl Systems<M>) -> Result<(), RunError> {
        let entries = self.scheduler.list(systems);
        self.run_entries(entries, Retention::ByOccurrence)
    }

    /// A [`run`](Self::run) that keeps no state: each system starts afresh, and nothing is kept for
    /// it afterwards. A schedule among them has its own states, as always.
    #[track_caller]
    pub fn run_once<M>(&mut self, systems: impl Systems<M>) -> Result<(), RunError> {
        let entries = self.scheduler.list(systems);
        self.run_entries(entries, Retention::Once)
    }

    /// A [`run`](Self::run) of all that [`add_systems`](Self::add_systems) has added.
    #[track_caller]
    pub fn tick(&mut self) -> Result<(), RunError> {
        let mut entries = self.scheduler.list(());
        entries.push(ListItem::Schedule(ScheduleInfo::TICK));
        self.run_entries(entries, Retention::ByOccurrence)
    }

    /// Starts or stops timing each system's calls, for [`schedules`](Self::schedules). It is off at
    /// first. On the web it needs the feature `web-time`, and otherwise stays off.
    pub fn time_systems(&mut self, on: bool) {
        self.scheduler.is_timing = on && HAS_CLOCK;
        if !on {
            self.scheduler.states.iter_mut().for_each(|state| state.last_time = None);
        }
    }

    /// Sets how many threads the world's work may be spread over. The default is the machine's
    /// count. Without the feature `parallel`, and on the web, it is always one. No outcome depends
    /// on it.
    ///
    /// # Panics
    /// Unless `count` is from 1 to [`MAX_THREADS`](Self::MAX_THREADS).
    #[track_caller]
    pub fn set_threads(&mut self, count: usize) {
        assert!(
            (1..=Self::MAX_THREADS).contains(&count),
            "a world runs on 1 to {} threads, not {count}",
            Self::MAX_THREADS
        );
        self.exclusive();
        self.shared.data.threads = Threads(Some(count));
    }

    /// How many threads the world's work may be spread over.
    pub fn threads(&self) -> usize {
        self.shared.data.threads.count()
    }

    #[track_caller]
    fn run_entries(&mut self, given: Vec<ListItem>, retention: Retention) -> Result<(), RunError> {
        self.exclusive();
        let runnable = self.scheduler.runnable.clone();
        let Some(mut runnable) = lock(&runnable).filter(|_| self.hooks.nested_calls() == 0) else {
            self.scheduler.refused_nested_run = true;
            return RunError::check(vec![Failure::NestedRun]);
        };
        self.exclusive().backlog.runs += 1;
        let (program, bodies) =
            self.scheduler.begin_run(&mut self.shared, &mut runnable, given, retention);

        let serial = self.shared.data.serial;
        let mut panics = Panics::default();
        panics.catch(|| self.scheduler.check(&self.shared, program));
        let was_cut_short =
            panics.is_empty() && panics.catch(|| self.execute(program, bodies, serial)).is_none();
        runnable.drop_passed(&mut panics);
        if self.shared.data.serial != serial {
            panics.resume();
            return RunError::check(vec![Failure::WorldReplaced]);
        }
        if was_cut_short {
            self.recover(&mut panics);
        }
        self.scheduler.apply_edits(&mut self.shared, &mut runnable, &mut panics);
        panics.resume();
        RunError::check(std::mem::take(&mut self.scheduler.failures))
    }

    /// `None` if the world was replaced.
    fn execute(&mut self, program: &mut Program, bodies: &mut Bodies, serial: u64) -> Option<()> {
        self.resume_after_user_code(serial, false)?;
        let calls = &program.calls[..];
        for part in &mut program.parts {
            match part {
                Part::Together(range, stages) => {
                    let segment = Segment::new(calls, range.clone());
                    self.scheduler.run_segment(&mut self.shared, segment, stages, bodies);
                }
                &mut Part::Alone(at) if !calls[at].is_due(calls) => calls[at].held.set(false),
                &mut Part::Alone(at) if calls[at].kind == ItemKind::SyncPoint => {
                    self.sync_point(serial)?
                }
                &mut Part::Alone(at) => self.run_exclusive(&calls[at], bodies, serial)?,
            }
        }
        self.sync_point(serial)
    }

    fn run_exclusive(&mut self, call: &Call, bodies: &mut Bodies, serial: u64) -> Option<()> {
        let info = self.scheduler.states[call.state].info;
        #[cfg(feature = "tracing")]
        let _span = info.span();
        let start = self.scheduler.is_timing.then(Instant::now);
        let verdict = SystemState::run_exclusive(bodies.get(call.state), self);
        self.resume_after_user_code(serial, verdict.is_err())?;
        let start = start.filter(|_| self.scheduler.is_timing);
        self.scheduler.states[call.state].last_time = start.map(|start| start.elapsed());
        call.held.set(info.record(verdict, &mut self.scheduler.failures));
        Some(())
    }

    /// After code that had the whole world. If that `failed`, its own error tells of a nested run.
    fn resume_after_user_code(&mut self, serial: u64, failed: bool) -> Option<()> {
        (self.shared.data.serial == serial).then_some(())?;
        self.exclusive();
        if self.shared.indexes.has_duplicates() {
            self.shared.report_duplicates(|_| true, &mut self.scheduler.failures);
        }
        if std::mem::take(&mut self.scheduler.refused_nested_run) && !failed {
            self.scheduler.failures.push(Failure::NestedRun);
        }
        Some(())
    }

    /// Applies the waiting commands, each followed by those of its hooks.
    fn sync_point(&mut self, serial: u64) -> Option<()> {
        self.apply_commands(serial)?;
        if self.storage().components.relations() > 0 {
            self.settle_relations(|world| world.apply_commands(serial))?;
        }
        self.resume_after_user_code(serial, false)
    }

    #[inline]
    fn apply_commands(&mut self, serial: u64) -> Option<()> {
        while Queue::apply_next(self, 0) {
            (self.shared.data.serial == serial).then_some(())?;
            self.exclusive();
        }
        Some(())
    }

    /// After a panic.
    fn recover(&mut self, panics: &mut Panics) {
        self.exclusive();
        self.scheduler.refused_nested_run = false;
        self.discard_commands(panics);
        let Shared { data, events, .. } = &mut self.shared;
        for channel in events.channels() {
            panics.catch(|| channel.settle(data.storage.backlog));
        }
    }
}
