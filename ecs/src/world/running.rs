//! Runs and ticks.
//!
//! Sync points and exclusive systems cut a run into segments, in which no row moves.

use super::World;
use crate::command::Queue;
use crate::failure::{Failure, RunError};
use crate::param::Shared;
use crate::schedule::{Call, ItemKind, ListItem, Part, Program, Retention, ScheduleInfo, Systems};
use crate::support::{HAS_CLOCK, Instant, Panics, Threads};
use crate::system::{KeptBody, SystemState, try_lock};

impl World {
    /// The most that [`set_threads`](Self::set_threads) takes.
    pub const MAX_THREADS: usize = 1024;

    /// Runs a system, a schedule, or a nested tuple of them, and then applies their commands.
    ///
    /// The systems act in the order given. Those that do not conflict may run at the same time,
    /// with the same outcome. The world keeps each one's state from run to run, by its type and
    /// occurrence.
    ///
    /// An exclusive system or a queued closure may call it too. Such an inner run applies only its
    /// own commands, and gives only its own failures.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Age(u32);
    ///
    /// fn grow(age: &mut Age) { age.0 += 1 }
    /// fn skip_a_week(world: &mut World) -> Result<(), RunError> {
    ///     (0..7).try_for_each(|_| world.run(grow))
    /// }
    ///
    /// let mut world = World::new();
    /// let tree = world.spawn(Age(0));
    /// world.run((grow, skip_a_week))?;
    /// assert_eq!(world.get::<Age>(tree).unwrap().0, 8);
    /// # Ok::<(), RunError>(())
    /// ```
    ///
    /// # Errors
    /// If anything failed, in this run or since the last. The other systems still ran.
    ///
    /// # Panics
    /// Before any system runs, if one has parameters that conflict, or is a `#[finalizer]`. A
    /// system's own panic resumes here, and the run's unapplied commands are discarded.
    #[track_caller]
    pub fn run<M>(&mut self, systems: impl Systems<M>) -> Result<(), RunError> {
        systems.list(self.scheduler.given());
        self.run_given(Retention::ByOccurrence)
    }

    /// A [`run`](Self::run) that keeps no state: each system starts afresh, and nothing is kept for
    /// it afterwards. A schedule among them has its own states, as always.
    #[track_caller]
    pub fn run_once<M>(&mut self, systems: impl Systems<M>) -> Result<(), RunError> {
        systems.list(self.scheduler.given());
        self.run_given(Retention::Once)
    }

    /// A [`run`](Self::run) of all that [`add_systems`](Self::add_systems) has added.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Fuel(u32);
    ///
    /// let mut world = World::new();
    /// let rocket = world.spawn(Fuel(10));
    /// world.add_systems(|fuel: &mut Fuel| fuel.0 -= 1);
    /// world.tick()?;
    /// world.tick()?;
    /// assert_eq!(world.get::<Fuel>(rocket).unwrap().0, 8);
    /// # Ok::<(), RunError>(())
    /// ```
    #[track_caller]
    pub fn tick(&mut self) -> Result<(), RunError> {
        self.scheduler.given().push(ListItem::Schedule(ScheduleInfo::TICK));
        self.run_given(Retention::ByOccurrence)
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
    fn run_given(&mut self, retention: Retention) -> Result<(), RunError> {
        let given = self.scheduler.take_given();
        let is_inner = self.is_inside_run();
        let earlier = if is_inner { self.failures_so_far() } else { 0 };
        self.exclusive().backlog.runs += u64::from(!is_inner);
        let outcome = self.carry_out(given, retention);
        self.failures_since(earlier, outcome)
    }

    /// For a command: the failures are the outer run's.
    pub(crate) fn run_by_command(&mut self, given: Vec<ListItem>) {
        self.failures_so_far();
        if self.carry_out(given, Retention::ByOccurrence).is_some() {
            self.scheduler.refused_nested_run = false;
        }
    }

    /// Whether a system, or a command of one or of a hook, is under way.
    pub(crate) fn is_inside_run(&self) -> bool {
        self.scheduler.is_running() || self.hooks.nested_calls() > 0
    }

    /// Records what has gone wrong until now, and counts it.
    pub(super) fn failures_so_far(&mut self) -> usize {
        self.resume_after_user_code(self.shared.data.serial, false);
        self.scheduler.failures.len()
    }

    /// `outcome` is `None` if the world was replaced.
    pub(super) fn failures_since(
        &mut self,
        earlier: usize,
        outcome: Option<()>,
    ) -> Result<(), RunError> {
        let failures = &mut self.scheduler.failures;
        let failures = match outcome {
            Some(()) if failures.len() <= earlier => return Ok(()),
            Some(()) => failures.split_off(earlier),
            None => vec![Failure::WorldReplaced],
        };
        Err(RunError::new(failures, &|text| self.labelled(text)))
    }

    /// One run, which leaves its failures with the scheduler. `None` if the world was replaced.
    #[track_caller]
    pub(super) fn carry_out(&mut self, given: Vec<ListItem>, retention: Retention) -> Option<()> {
        /// So that systems which start each other afresh do not overflow the stack.
        const MOST_NESTED_RUNS: usize = 64;
        let (is_inner, serial) = (self.is_inside_run(), self.shared.data.serial);
        let mut panics = Panics::default();
        let (start, program) = self.scheduler.begin_run(&mut self.shared, given, retention);
        let mut program = try_lock(&program);
        if let Some(program) = &mut program {
            self.scheduler.update_program(&mut self.shared, program, retention);
        }
        let may_run = |program: &Program| {
            !is_inner
                || self.scheduler.runs.count() < MOST_NESTED_RUNS
                    && !self.scheduler.would_reenter(start, program)
        };
        match program.as_mut().map(|program| &mut program.1).filter(|program| may_run(program)) {
            None => {
                self.scheduler.refused_nested_run = true;
                self.scheduler.failures.push(Failure::NestedRun);
            }
            Some(program)
                if panics.catch(|| self.scheduler.check(&self.shared, program)).is_some() =>
            {
                let _running = self.scheduler.runs.begin();
                self.set_commands_aside(is_inner, &mut panics);
                let has_panicked = panics.catch(|| self.execute(program, serial)).is_none();
                if self.shared.data.serial != serial {
                    panics.resume();
                    return None;
                }
                if has_panicked {
                    self.recover(&mut panics);
                }
                self.shared.queue.get_mut().resume();
            }
            Some(_) => {}
        }
        self.scheduler.end_run(&mut self.shared, start, &mut panics);
        panics.resume();
        Some(())
    }

    #[inline]
    fn set_commands_aside(&mut self, is_inner: bool, panics: &mut Panics) {
        if is_inner {
            self.shared.queue.get_mut().suspend();
        } else if self.shared.queue.get_mut().is_suspending() {
            // The world was swapped out of an inner run, which never ended.
            self.discard_commands(panics);
            while self.shared.queue.get_mut().resume() {}
        }
    }

    /// `None` if the world was replaced.
    fn execute(&mut self, program: &mut Program, serial: u64) -> Option<()> {
        self.resume_after_user_code(serial, false)?;
        let calls = &program.calls[..];
        for part in &mut program.parts {
            match part {
                Part::Together(segment) => {
                    self.scheduler.run_segment(&mut self.shared, calls, segment)
                }
                &mut Part::Alone(at) if !calls[at].is_due(calls) => calls[at].answer.set(None),
                &mut Part::Alone(at) if calls[at].kind == ItemKind::SyncPoint => {
                    self.sync_point(serial)?
                }
                &mut Part::Alone(at) => self.run_exclusive(&calls[at], serial)?,
            }
        }
        self.sync_point(serial)
    }

    fn run_exclusive(&mut self, call: &Call, serial: u64) -> Option<()> {
        let state = &self.scheduler.states[call.state];
        let KeptBody::Exclusive(body) = &state.body else { unreachable!("it takes the world") };
        let (info, body) = (state.info, body.clone());
        #[cfg(feature = "tracing")]
        let _span = info.span();
        let start = self.scheduler.is_timing.then(Instant::now);
        let mut body = try_lock(&body).expect("a run that would enter it again is refused");
        let verdict = SystemState::run_exclusive(&mut **body, self);
        self.resume_after_user_code(serial, verdict.is_err())?;
        let start = start.filter(|_| self.scheduler.is_timing);
        self.scheduler.states[call.state].last_time = start.map(|start| start.elapsed());
        call.answer.set(info.record(verdict, &mut self.scheduler.failures));
        Some(())
    }

    /// After code that had the whole world. If that `failed`, its own error tells of a nested run.
    fn resume_after_user_code(&mut self, serial: u64, failed: bool) -> Option<()> {
        (self.shared.data.serial == serial).then_some(())?;
        self.exclusive();
        if self.shared.indexes.has_duplicates() {
            self.shared.report_duplicates(&|_| true, &mut self.scheduler.failures);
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
            self.settle_relations(serial)?;
            self.follow_resources();
        }
        self.resume_after_user_code(serial, false)
    }

    #[inline]
    pub(crate) fn apply_commands(&mut self, serial: u64) -> Option<()> {
        while Queue::apply_next(self, 0) {
            (self.shared.data.serial == serial).then_some(())?;
        }
        Some(())
    }

    /// After a panic.
    fn recover(&mut self, panics: &mut Panics) {
        self.exclusive();
        self.prune_lists();
        self.scheduler.refused_nested_run = false;
        let Shared { data, events, queue, .. } = &mut *self.shared;
        queue.get_mut().discard_from(0, &mut data.storage.entities, panics);
        for channel in &mut events.channels {
            panics.catch(|| channel.settle(data.storage.backlog));
        }
    }
}
