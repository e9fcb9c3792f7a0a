//! Keeps systems' states, and runs one segment: in the order given, or stage by stage on several
//! threads if it took long enough last time.

use super::Failure;
use super::job::Job;
use super::stages::Stages;
use super::state::State;
use super::steps::{Entry, Step};
use crate::query::Span;
use crate::rules::Role;
use crate::support::{Panics, Threads};
use crate::world::Shared;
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
    pub(super) runs: u64,
    /// Whether any state may refuse to run: one with a conflict, or that needs the home thread.
    pub(super) any_wary: bool,
    pub(super) refused_nested_run: bool,
    stages: Vec<Stages>,
    /// A segment's position in `stages`, by its states.
    segments: foldhash::HashMap<Vec<usize>, usize>,
    pub(super) spare_entries: Vec<Entry>,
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
    pub(super) fn meet(&mut self, world: &mut Shared, step: &mut Step, recall: bool) {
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
    pub(super) fn conditions_hold(&mut self, world: &mut Shared, step: &mut Step) -> bool {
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

    pub(super) fn run_segment(&mut self, world: &mut Shared, segment: &mut [Entry]) {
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
            stages.all_small = start.elapsed() < Threads::WORTH_SHARING;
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
        if let Some(first) = &mut segment[0] {
            first.leads = Some((len, position));
        }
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

            let mut work = std::time::Duration::ZERO;
            let mut panics = Panics::default();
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
            *is_small = work < Threads::WORTH_SHARING;
            total += work;
        }
        stages.all_small = total < Threads::WORTH_SHARING;
        let mut owned: Vec<_> = owners.into_iter().zip(self.failures.drain(inherited..)).collect();
        owned.sort_by_key(|&(position, _)| position);
        self.failures.extend(owned.into_iter().map(|(_, failure)| failure));
    }
}
