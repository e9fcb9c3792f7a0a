//! Runs and ticks.
//!
//! Sync points and exclusive systems cut a run into segments, in which no row moves.

use super::scheduler::lock;
use super::state::State;
use super::step::{Entry, Step};
use super::{Failure, Queue, RunError, Systems};
use crate::storage::Subscription;
use crate::support::{Panics, Threads};
use crate::world::{Shared, World};

impl World {
    /// The most that [`set_threads`](Self::set_threads) takes.
    pub const MAX_THREADS: usize = 1024;

    /// Runs a system, or a nested tuple of them, and then applies their commands.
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
        let mut entries = std::mem::take(&mut self.scheduler.spare_entries);
        systems.list(&mut entries);
        self.run_entries(Some(entries))
    }

    /// Appends systems to those of [`tick`](Self::tick). One that is added twice runs twice, each
    /// with its own state. Readers of events and removals subscribe now.
    #[track_caller]
    pub fn add_systems<M>(&mut self, systems: impl Systems<M>) {
        let mut entries = Vec::new();
        systems.list(&mut entries);
        self.add_entries(entries);
    }

    #[track_caller]
    fn add_entries(&mut self, mut entries: Vec<Entry>) {
        self.exclusive();
        for step in entries.iter_mut().filter_map(Entry::step_mut) {
            self.scheduler.meet(&mut self.shared, step, Subscription::Added);
        }
        self.scheduler.pending.append(&mut entries);
    }

    /// A [`run`](Self::run) of all the systems that were added.
    #[track_caller]
    pub fn tick(&mut self) -> Result<(), RunError> {
        self.run_entries(None)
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

    /// Without entries, it is a tick.
    #[track_caller]
    fn run_entries(&mut self, mut given: Option<Vec<Entry>>) -> Result<(), RunError> {
        self.exclusive();
        let added = self.scheduler.added.clone();
        let Some(mut added) = lock(&added).filter(|_| self.hooks.nested_calls() == 0) else {
            self.scheduler.refused_nested_run = true;
            return RunError::check(vec![Failure::NestedRun]);
        };
        self.exclusive().backlog.runs += 1;
        let entries = if let Some(given) = &mut given {
            for step in given.iter_mut().filter_map(Entry::step_mut) {
                self.scheduler.meet(&mut self.shared, step, Subscription::Passed);
            }
            given
        } else {
            added.append(&mut self.scheduler.pending);
            &mut *added
        };
        if self.scheduler.any_wary {
            for state in entries.iter().filter_map(Entry::step).flat_map(Step::states) {
                self.scheduler.states[state].check(&self.shared);
            }
        }

        let serial = self.shared.data.serial;
        let mut panics = Panics::default();

        panics.catch(|| self.execute(entries, serial));
        if self.shared.data.serial != serial {
            panics.resume();
            return RunError::check(vec![Failure::WorldReplaced]);
        }
        if !panics.is_empty() {
            self.recover(&mut panics);
        }
        panics.resume();
        if let Some(mut given) = given {
            given.clear();
            self.scheduler.spare_entries = given;
        }
        RunError::check(std::mem::take(&mut self.scheduler.failures))
    }

    /// `None` if the world was replaced.
    fn execute(&mut self, mut entries: &mut [Entry], serial: u64) -> Option<()> {
        self.resume_after_user_code(serial, false)?;
        loop {
            let ends_segment = |entry: &Entry| entry.step().is_none_or(|step| step.info.exclusive);
            let (segment, rest) = entries
                .split_at_mut(entries.iter().position(ends_segment).unwrap_or(entries.len()));
            self.scheduler.run_segment(&mut self.shared, segment);
            let Some((boundary, rest)) = rest.split_first_mut() else {
                return self.sync_point(serial);
            };
            match boundary {
                Entry::SyncPoint => self.sync_point(serial)?,
                Entry::System(step) => self.run_exclusive(step, serial)?,
            }
            entries = rest;
        }
    }

    fn run_exclusive(&mut self, step: &mut Step, serial: u64) -> Option<()> {
        if self.scheduler.conditions_hold(&mut self.shared, step) {
            let verdict = State::run_exclusive(step, self);
            self.resume_after_user_code(serial, verdict.is_err())?;
            step.info.record(verdict, &mut self.scheduler.failures);
        }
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
        while Queue::apply_next(self, 0) {
            (self.shared.data.serial == serial).then_some(())?;
            self.exclusive();
        }
        self.resume_after_user_code(serial, false)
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
