//! Keeps systems' states, and runs one segment: in the order given, or stage by stage on several
//! threads if it took long enough last time.

use super::Failure;
use super::job::Job;
use super::stages::{Stage, Stages};
use super::state::State;
use super::step::{Entry, Step};
use crate::rules::Role;
use crate::storage::Subscription;
use crate::support::{Panics, Threads};
use crate::world::Shared;
use smallvec::SmallVec;
use std::any::TypeId;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Instant;

/// The states of one function that `run` has met, by occurrence.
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
    /// For the current run, or the next.
    pub failures: Vec<Failure>,
    occurrences: foldhash::HashMap<(TypeId, usize), Occurrences>,

    /// Whether any state may refuse to run: one with a conflict, or that needs the home thread.
    pub(super) any_wary: bool,
    pub(super) refused_nested_run: bool,
    /// By a segment's first state: the stages of the last few that began with it, the latest first.
    stages: foldhash::HashMap<usize, Vec<Stages>>,
    pub(super) spare_entries: Vec<Entry>,
}

/// `None` during a run.
pub(super) fn lock(added: &Mutex<Vec<Entry>>) -> Option<MutexGuard<'_, Vec<Entry>>> {
    match added.try_lock() {
        Ok(entries) => Some(entries),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// The items at these positions, which ascend.
fn pick_mut<T>(
    items: &mut [T],
    positions: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut T> {
    let (mut items, mut passed) = (items.iter_mut(), 0);
    positions
        .into_iter()
        .map_while(move |at| items.nth(at - std::mem::replace(&mut passed, at + 1)))
}

impl Scheduler {
    /// Outside a run, hooks' failures wait for the next. A program that never runs keeps only so many.
    pub(super) fn limit_waiting_failures(&mut self) {
        const MOST: usize = 1 << 16;
        if self.failures.len() > MOST && lock(&self.added).is_some() {
            self.failures.truncate(MOST);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.states.iter_mut().for_each(State::shrink_to_fit);
        self.failures.shrink_to_fit();
    }

    /// Gives a step a new state.
    #[track_caller]
    pub(super) fn admit(
        &mut self,
        world: &mut Shared,
        step: &mut Step,
        role: Role,
        subscription: Subscription,
    ) {
        let state = State::new(world, step.info, role, subscription, Location::caller());
        self.any_wary |= state.refusal.is_some() || state.needs_home();
        self.states.push(state);
        step.state = self.states.len() - 1;
    }

    /// Gives a step and its conditions states: new ones if it is added, and otherwise those of earlier runs.
    #[track_caller]
    pub(super) fn meet(&mut self, world: &mut Shared, step: &mut Step, subscription: Subscription) {
        for condition in &mut step.conditions {
            self.meet(world, condition, subscription);
        }
        if subscription == Subscription::Added {
            return self.admit(world, step, step.info.role, subscription);
        }
        let known = self.occurrences.entry((step.info.id, step.address)).or_default();
        let occurrence =
            if known.taken.0 == world.data.storage.backlog.runs { known.taken.1 } else { 0 };
        known.taken = (world.data.storage.backlog.runs, occurrence + 1);
        match known.states.get(occurrence) {
            Some(&state) => step.state = state,
            None => {
                self.admit(world, step, step.info.role, subscription);
                self.occurrences
                    .entry((step.info.id, step.address))
                    .or_default()
                    .states
                    .push(step.state);
            }
        }
    }

    #[inline]
    pub(super) fn conditions_hold(&mut self, world: &mut Shared, step: &mut Step) -> bool {
        step.conditions
            .iter_mut()
            .all(|own| self.states[own.state].run(&mut *own.body, world, &mut self.failures))
    }

    fn run_in_order(&mut self, world: &mut Shared, segment: &mut [Entry]) {
        for step in segment.iter_mut().filter_map(Entry::step_mut) {
            if step.conditions.is_empty() || self.conditions_hold(world, step) {
                self.states[step.state].run(&mut *step.body, world, &mut self.failures);
            }
        }
    }

    pub(super) fn run_segment(&mut self, world: &mut Shared, segment: &mut [Entry]) {
        if segment.len() < 2 || world.data.threads.count() == 1 {
            return self.run_in_order(world, segment);
        }
        let steps = || segment.iter().filter_map(Entry::step);
        let first = steps().next().map_or(0, |step| step.state);
        let mut stages = Stages::take(self.stages.entry(first).or_default(), steps);
        if !stages.all_small && !stages.is_current(&world.data) {
            stages.update(&steps().collect::<Vec<_>>(), &self.states, &world.data);
        }
        let start = Instant::now();
        if stages.all_small || stages.stages.len() == segment.len() {
            self.run_in_order(world, segment);
            stages.all_small = start.elapsed() < Threads::WORTH_SHARING;
        } else {
            self.run_in_stages(world, segment, &mut stages);
        }
        self.stages.entry(first).or_default().insert(0, stages);
    }

    fn run_in_stages(&mut self, world: &mut Shared, segment: &mut [Entry], stages: &mut Stages) {
        // The position of the system to which each new failure belongs.
        let (inherited, mut owners) = (self.failures.len(), Vec::new());
        let mut total = std::time::Duration::ZERO;
        for Stage { steps: positions, is_small } in &mut stages.stages {
            let mut ready = SmallVec::<[_; 16]>::new();
            let steps = pick_mut(segment, positions.iter().copied()).filter_map(Entry::step_mut);
            for (&position, step) in positions.iter().zip(steps) {
                if self.conditions_hold(world, step)
                    && self.states[step.state].on_its_thread(world, |state, world| {
                        state.prepare(world, &mut self.failures)
                    })
                {
                    ready.push((position, step));
                }
                world.data.ledger.reset();
                owners.resize(self.failures.len() - inherited, position);
            }

            ready.sort_unstable_by_key(|(_, step)| step.state);
            let states: SmallVec<[_; 16]> = ready.iter().map(|(_, step)| step.state).collect();
            let mut jobs = SmallVec::<[_; 16]>::new();
            for ((position, step), state) in
                ready.into_iter().zip(pick_mut(&mut self.states, states))
            {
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
