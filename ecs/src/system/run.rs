//! Runs and ticks.
//!
//! Sync points and exclusive systems cut a run into segments, in which no row moves. A segment runs
//! in the order given, or stage by stage on several threads if it took long enough last time.

use super::stages::Stages;
use super::state::{Job, State};
use super::steps::{Entry, Step};
use super::{Failure, Queue, RunError, Systems};
use crate::query::Span;
use crate::rules::Role;
use crate::support::{Panics, Threads};
use crate::world::{Shared, World};
use smallvec::SmallVec;
use std::any::TypeId;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Instant;

/// The states of one function type that `run` has met, by occurrence.
#[derive(Default)]
struct Occurrences {
    states: Vec<usize>,
    /// How many of them the run of this number has taken.
    taken: (u64, usize),
}

#[derive(Default)]
pub(crate) struct Scheduler {
    pub(super) states: Vec<State>,
    /// The tick's entries. Every run holds the lock, which shows a nested one. It is shared because
    /// an exclusive system can swap the whole world out from under its run.
    pub(super) added: Arc<Mutex<Vec<Entry>>>,
    /// Those added since the last tick began.
    pub(super) pending: Vec<Entry>,
    pub(super) finalizers: Vec<Step>,
    /// The rows that one finalizer is being called for.
    pub(super) leaving: Vec<Span>,
    /// For the current run, or the next.
    pub failures: Vec<Failure>,
    occurrences: foldhash::HashMap<TypeId, Occurrences>,
    runs: u64,
    /// Whether any state may refuse to run: one with a conflict, or that needs the home thread.
    any_wary: bool,
    refused_nested_run: bool,
    stages: Vec<Stages>,
    /// A segment's position in `stages`, by its states.
    segments: foldhash::HashMap<Vec<usize>, usize>,
    spare_entries: Vec<Entry>,
    spare_key: Vec<usize>,
}

/// `None` during a run.
pub(super) fn lock(added: &Mutex<Vec<Entry>>) -> Option<MutexGuard<'_, Vec<Entry>>> {
    match added.try_lock() {
        Ok(entries) => Some(entries),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

impl Scheduler {
    /// Gives a step a new state.
    #[track_caller]
    pub(super) fn admit(&mut self, world: &mut Shared, step: &mut Step, role: Role) {
        let state = State::new(world, step.info, role, Location::caller());
        self.any_wary |= state.refusal.is_some() || state.needs_home();
        self.states.push(state);
        step.state = self.states.len() - 1;
    }

    /// Gives a step and its conditions states: new ones, or with `recall` those of earlier runs.
    #[track_caller]
    fn meet(&mut self, world: &mut Shared, step: &mut Step, recall: bool) {
        for condition in &mut step.conditions {
            self.meet(world, condition, recall);
        }
        if !recall {
            return self.admit(world, step, step.info.role);
        }
        let known = self.occurrences.entry(step.info.id).or_default();
        let occurrence = if known.taken.0 == self.runs { known.taken.1 } else { 0 };
        known.taken = (self.runs, occurrence + 1);
        match known.states.get(occurrence) {
            Some(&state) => step.state = state,
            None => {
                self.admit(world, step, step.info.role);
                self.occurrences.entry(step.info.id).or_default().states.push(step.state);
            }
        }
    }

    #[inline(always)]
    fn conditions_hold(&mut self, world: &mut Shared, step: &mut Step) -> bool {
        step.conditions
            .iter_mut()
            .all(|own| self.states[own.state].run(&mut *own.body, world, &mut self.failures))
    }

    fn run_in_order(&mut self, world: &mut Shared, segment: &mut [Entry]) {
        for step in segment.iter_mut().flatten() {
            if step.conditions.is_empty() || self.conditions_hold(world, step) {
                self.states[step.state].run(&mut *step.body, world, &mut self.failures);
            }
        }
    }

    fn run_segment(&mut self, world: &mut Shared, segment: &mut [Entry]) {
        if segment.len() < 2 || world.core.threads.count() == 1 {
            return self.run_in_order(world, segment);
        }
        let position = self.stages_of(segment);
        let mut stages = std::mem::take(&mut self.stages[position]);
        if !stages.all_small && !stages.is_current(world) {
            stages.update(&segment.iter().flatten().collect::<Vec<_>>(), &self.states, world);
        }
        let start = Instant::now();
        if stages.all_small || stages.is_small.len() == segment.len() {
            self.run_in_order(world, segment);
            stages.all_small = start.elapsed() < Stages::WORTH_SHARING;
        } else {
            self.run_in_stages(world, segment, &mut stages);
        }
        self.stages[position] = stages;
    }

    fn stages_of(&mut self, segment: &mut [Entry]) -> usize {
        // A tick's segments change only by growing.
        if let Some(Step { leads: Some((len, position)), .. }) = segment[0]
            && len == segment.len()
        {
            return position;
        }
        let key = &mut self.spare_key;
        key.clear();
        for step in segment.iter().flatten() {
            key.extend(step.conditions.iter().map(|condition| !condition.state));
            key.push(step.state);
        }
        let position = self.segments.get(key).copied().unwrap_or_else(|| {
            self.segments.insert(key.clone(), self.stages.len());
            self.stages.push(Stages::default());
            self.stages.len() - 1
        });
        let len = segment.len();
        segment[0].iter_mut().for_each(|first| first.leads = Some((len, position)));
        position
    }

    fn run_in_stages(&mut self, world: &mut Shared, segment: &mut [Entry], stages: &mut Stages) {
        // The position of the system to which each new failure belongs.
        let (inherited, mut owners) = (self.failures.len(), Vec::new());
        let mut total = std::time::Duration::ZERO;
        for (stage, is_small) in stages.is_small.iter_mut().enumerate() {
            let mut ready = SmallVec::<[_; 16]>::new();
            let steps = segment.iter_mut().flatten().enumerate();
            for (position, step) in steps.filter(|&(position, _)| stages.of_step[position] == stage)
            {
                if self.conditions_hold(world, step)
                    && self.states[step.state].on_its_thread(world, |state, world| {
                        state.prepare(world, &mut self.failures)
                    })
                {
                    ready.push((position, step));
                }
                world.core.ledger.reset();
                owners.resize(self.failures.len() - inherited, position);
            }

            ready.sort_unstable_by_key(|(_, step)| step.state);
            let (mut states, mut passed) = (self.states.iter_mut(), 0);
            let mut jobs = SmallVec::<[_; 16]>::new();
            for (position, step) in ready {
                let state = states.nth(step.state - passed).expect("each step has its own state");
                passed = step.state + 1;
                jobs.push(Job {
                    position,
                    thread: state.named_thread(world),
                    state,
                    body: &mut *step.body,
                    outcome: None,
                });
            }
            jobs.sort_unstable_by_key(|job| job.position);
            Job::call_all(&mut jobs, world, *is_small);

            let (mut work, mut panics) = (std::time::Duration::ZERO, Panics::default());
            for Job { position, state, outcome, .. } in jobs {
                let (verdict, took) = outcome.expect("every job was called");
                work += took;
                if let Some(verdict) = panics
                    .catch(|| verdict.unwrap_or_else(|payload| std::panic::resume_unwind(payload)))
                {
                    state.on_its_thread(world, State::finish);
                    state.info.record(verdict, &mut self.failures);
                    owners.resize(self.failures.len() - inherited, position);
                }
            }
            panics.resume();
            *is_small = work < Stages::WORTH_SHARING;
            total += work;
        }
        stages.all_small = total < Stages::WORTH_SHARING;
        let mut owned: Vec<_> = owners.into_iter().zip(self.failures.drain(inherited..)).collect();
        owned.sort_by_key(|&(position, _)| position);
        self.failures.extend(owned.into_iter().map(|(_, failure)| failure));
    }
}

impl World {
    /// The most that [`set_threads`](Self::set_threads) takes.
    pub const MAX_THREADS: usize = 1024;

    /// Runs a system, or a nested tuple of them, and then applies their commands.
    ///
    /// The systems act in the order given. Those that do not conflict may run at the same time, with
    /// the same outcome. The world keeps each one's state from run to run, by its type and occurrence.
    ///
    /// # Errors
    /// If anything failed, in this run or since the last. The other systems still ran.
    ///
    /// # Panics
    /// Before any system runs, if one has parameters that conflict. A system's own panic resumes
    /// here, and the run's unapplied commands are discarded.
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
        for step in entries.iter_mut().flatten() {
            self.scheduler.meet(&mut self.shared, step, false);
        }
        self.scheduler.pending.append(&mut entries);
    }

    /// A [`run`](Self::run) of all the systems that were added.
    #[track_caller]
    pub fn tick(&mut self) -> Result<(), RunError> {
        self.run_entries(None)
    }

    /// Sets how many threads the world's work may be spread over. The default is the machine's
    /// count. Without the feature `parallel` it is always one. No outcome depends on it.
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
        self.shared.core.threads = Threads(Some(count));
    }

    /// How many threads the world's work may be spread over.
    pub fn threads(&self) -> usize {
        self.shared.core.threads.count()
    }

    /// Without entries, it is a tick.
    #[track_caller]
    fn run_entries(&mut self, mut given: Option<Vec<Entry>>) -> Result<(), RunError> {
        self.exclusive();
        let added = self.scheduler.added.clone();
        let Some(mut added) = lock(&added) else {
            self.scheduler.refused_nested_run = true;
            return RunError::check(vec![Failure::NestedRun]);
        };
        self.scheduler.runs += 1;
        let entries = if let Some(given) = &mut given {
            for step in given.iter_mut().flatten() {
                self.scheduler.meet(&mut self.shared, step, true);
            }
            given
        } else {
            added.append(&mut self.scheduler.pending);
            &mut *added
        };
        if self.scheduler.any_wary {
            let states = entries.iter().flatten().flat_map(Step::states);
            states.for_each(|state| self.scheduler.states[state].check(&self.shared));
        }

        let (serial, mut panics) = (self.shared.core.serial, Panics::default());
        self.shared.queue.get_mut().start_run();
        panics.catch(|| self.execute(entries, serial));
        if self.shared.core.serial != serial {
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
            let ends_segment =
                |entry: &Entry| entry.as_ref().is_none_or(|step| step.info.exclusive);
            let (segment, rest) = entries
                .split_at_mut(entries.iter().position(ends_segment).unwrap_or(entries.len()));
            self.scheduler.run_segment(&mut self.shared, segment);
            let Some((boundary, rest)) = rest.split_first_mut() else {
                return self.sync_point(serial);
            };
            match boundary {
                None => self.sync_point(serial)?,
                Some(step) => self.run_exclusive(step, serial)?,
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
        (self.shared.core.serial == serial).then_some(())?;
        self.exclusive();
        if self.shared.indexes.alarmed() {
            self.shared.report_duplicates(|_| true, &mut self.scheduler.failures);
        }
        if std::mem::take(&mut self.scheduler.refused_nested_run) && !failed {
            self.scheduler.failures.push(Failure::NestedRun);
        }
        Some(())
    }

    /// Applies the waiting commands, then those of the finalizers that they caused, and so on.
    fn sync_point(&mut self, serial: u64) -> Option<()> {
        /// What the rounds after the second may apply: this, and more for a larger world.
        const CHAIN_ALLOWANCE: usize = 1 << 16;
        const PER_ENTITY_OR_COMMAND: usize = 16;

        let mut allowance = CHAIN_ALLOWANCE + PER_ENTITY_OR_COMMAND * self.len();
        for round in 0.. {
            let waiting = self.shared.queue.get_mut().len();
            if round < 2 {
                allowance += PER_ENTITY_OR_COMMAND * waiting;
            } else if let Some(left) = allowance.checked_sub(waiting) {
                allowance = left;
            } else {
                self.scheduler.failures.push(Failure::EndlessChain { discarded: waiting });
                let mut panics = Panics::default();
                self.discard_commands(&mut panics);
                panics.resume();
            }
            // At least once, so that an empty queue is met, and rewinds itself.
            for _ in 0..waiting.max(1) {
                if !Queue::apply_next(self) {
                    return self.resume_after_user_code(serial, false);
                }
                (self.shared.core.serial == serial).then_some(())?;
                self.exclusive();
            }
        }
        None
    }

    /// After a panic.
    fn recover(&mut self, panics: &mut Panics) {
        self.exclusive();
        self.scheduler.refused_nested_run = false;
        let Shared { core, queue, events, .. } = &mut self.shared;
        queue.get_mut().discard_run(&mut core.storage.entities, panics);
        for channel in events.channels() {
            panics.catch(|| channel.settle(core.storage.backlog));
        }
    }
}
