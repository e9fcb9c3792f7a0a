//! Keeps systems' states and bodies, from their arrival to their removal.
//!
//! An exclusive system can edit the schedules, or swap the whole world, during a run. So what a run
//! works from stands apart, behind a lock that the run holds, and edits reach it between runs.

use super::named_lists::Schedules;
use super::program::{Program, Programs};
use super::system_list::{KnownItem, ListItem, Systems};
use crate::failure::Failure;
use crate::param::Shared;
use crate::rules::Role;
use crate::storage::Subscription;
use crate::support::Panics;
use crate::system::{ErasedSystem, SystemBody, SystemState};
use std::any::TypeId;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// How long a function's state is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Retention {
    /// Until it is removed from its schedule.
    Scheduled,
    /// For good, for whichever function of its type is next passed to `run` in its place.
    ByOccurrence,
    /// For one run.
    Once,
}

/// The states of one function that `run` has met, by occurrence.
#[derive(Default)]
struct Occurrences {
    states: Vec<usize>,
    /// How many of them the run of this number has taken.
    taken: (u64, usize),
}

#[derive(Default)]
pub(crate) struct Scheduler {
    pub(crate) states: Vec<SystemState>,
    /// The positions of the states that were released.
    vacant: Vec<usize>,
    pub(crate) schedules: Schedules,
    occurrences: foldhash::HashMap<(TypeId, usize), Occurrences>,
    pub(crate) runnable: Arc<Mutex<Runnable>>,
    edits: Edits,
    /// For the current run, or the next.
    pub failures: Vec<Failure>,

    /// Whether any state may refuse to run: one with a conflict, or that needs the home thread.
    pub(crate) any_wary: bool,
    pub(crate) is_timing: bool,
    pub(crate) refused_nested_run: bool,
    spare: (Vec<ListItem>, Vec<KnownItem>),
}

/// What a run works from.
#[derive(Default)]
pub(crate) struct Runnable {
    bodies: Bodies,
    /// The states whose bodies were passed to this run.
    passed: Vec<usize>,
    programs: Programs,
    /// The program of the last `run_once`.
    once: Program,
}

/// What the [`Runnable`] has yet to take in.
#[derive(Default)]
struct Edits {
    changed_schedules: bool,
    arrived: Vec<(usize, Box<dyn SystemBody>)>,
    /// The states to release.
    left: Vec<usize>,
}

/// By the positions of their states.
#[derive(Default)]
pub(crate) struct Bodies(pub Vec<Option<Box<dyn SystemBody>>>);

impl Bodies {
    #[inline]
    pub fn get(&mut self, state: usize) -> &mut dyn SystemBody {
        self.0[state].as_deref_mut().expect("each call has its body")
    }

    fn set(&mut self, state: usize, body: Box<dyn SystemBody>) {
        if self.0.len() <= state {
            self.0.resize_with(state + 1, || None);
        }
        self.0[state] = Some(body);
    }

    fn drop(&mut self, state: usize, panics: &mut Panics) {
        panics.catch(|| drop(self.0.get_mut(state).and_then(Option::take)));
    }
}

impl Runnable {
    pub fn drop_passed(&mut self, panics: &mut Panics) {
        self.passed.drain(..).for_each(|state| self.bodies.drop(state, panics));
    }
}

/// `None` during a run.
pub(crate) fn lock(runnable: &Mutex<Runnable>) -> Option<MutexGuard<'_, Runnable>> {
    match runnable.try_lock() {
        Ok(runnable) => Some(runnable),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

impl Scheduler {
    pub fn is_running(&self) -> bool {
        lock(&self.runnable).is_none()
    }

    /// Outside a run, hooks' failures wait for the next. A program that never runs keeps only so many.
    pub(crate) fn limit_waiting_failures(&mut self) {
        const MOST: usize = 1 << 16;
        if self.failures.len() > MOST && !self.is_running() {
            self.failures.truncate(MOST);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.states.iter_mut().for_each(SystemState::shrink_to_fit);
        self.failures.shrink_to_fit();
    }

    /// Gives a step a new state.
    #[track_caller]
    pub(crate) fn admit(
        &mut self,
        world: &mut Shared,
        step: &mut ErasedSystem,
        role: Role,
        subscription: Subscription,
    ) {
        let state = SystemState::new(world, step.info, role, subscription, Location::caller());
        self.any_wary |= state.refusal.is_some() || state.needs_home();
        step.state = self.vacant.pop().unwrap_or(self.states.len());
        match self.states.get_mut(step.state) {
            Some(released) => *released = state,
            None => self.states.push(state),
        }
    }

    /// Gives a step the state of its occurrence in this run.
    #[track_caller]
    fn recognize(&mut self, world: &mut Shared, step: &mut ErasedSystem) {
        let (function, run) = ((step.info.id, step.address), world.data.storage.backlog.runs);
        let known = self.occurrences.entry(function).or_default();
        let occurrence = if known.taken.0 == run { known.taken.1 } else { 0 };
        known.taken = (run, occurrence + 1);
        match known.states.get(occurrence) {
            Some(&state) => {
                step.state = state;
                if self.states[state].is_suspended {
                    self.states[state].resume(world);
                }
            }
            None => {
                self.admit(world, step, step.info.role, Subscription::Passed);
                self.occurrences.entry(function).or_default().states.push(step.state);
            }
        }
    }

    /// Finds an entry's state or schedule. `keep` is given its body.
    #[track_caller]
    fn meet(
        &mut self,
        world: &mut Shared,
        entry: ListItem,
        retention: Retention,
        keep: impl FnOnce(usize, Box<dyn SystemBody>),
    ) -> KnownItem {
        let (mut step, known): (_, fn(usize) -> KnownItem) = match entry {
            ListItem::System(step) => (step, ListItem::System),
            ListItem::If(step) => (step, ListItem::If),
            ListItem::Schedule(info) => return ListItem::Schedule(self.schedules.position(info)),
            ListItem::SyncPoint => return ListItem::SyncPoint,
            ListItem::EndIf => return ListItem::EndIf,
        };
        let role = step.info.role;
        match retention {
            Retention::Scheduled => self.admit(world, &mut step, role, Subscription::Added),
            Retention::ByOccurrence => self.recognize(world, &mut step),
            Retention::Once => {
                self.admit(world, &mut step, role, Subscription::Passed);
                self.edits.left.push(step.state);
            }
        }
        keep(step.state, step.body);
        known(step.state)
    }

    #[track_caller]
    pub(crate) fn append(&mut self, world: &mut Shared, schedule: usize, given: Vec<ListItem>) {
        let (mut entries, mut arrived) = (Vec::new(), Vec::new());
        for entry in given {
            let keep = |state, body| arrived.push((state, body));
            entries.push(self.meet(world, entry, Retention::Scheduled, keep));
        }
        let list = &mut self.schedules.all[schedule];
        arrived
            .iter()
            .for_each(|&(state, _)| self.states[state].is_transient = list.info.transient);
        list.entries.append(&mut entries);
        self.edits.arrived.append(&mut arrived);
        self.edits.changed_schedules = true;
    }

    pub(crate) fn empty(&mut self, schedule: usize) {
        let entries = std::mem::take(&mut self.schedules.all[schedule].entries);
        self.edits.left.extend(entries.iter().filter_map(KnownItem::state));
        self.edits.changed_schedules |= !entries.is_empty();
    }

    /// No call is under way.
    #[inline]
    pub(crate) fn apply_edits(
        &mut self,
        world: &mut Shared,
        runnable: &mut Runnable,
        panics: &mut Panics,
    ) {
        self.apply_additions(runnable);
        while let Some(state) = self.edits.left.pop() {
            runnable.bodies.drop(state, panics);
            self.states[state].release(world, panics);
            self.vacant.push(state);
        }
    }

    #[inline]
    fn apply_additions(&mut self, runnable: &mut Runnable) {
        if std::mem::take(&mut self.edits.changed_schedules) {
            runnable.programs = Programs::default();
            self.edits.arrived.drain(..).for_each(|(state, body)| runnable.bodies.set(state, body));
        }
    }

    pub(crate) fn list<M>(&mut self, systems: impl Systems<M>) -> Vec<ListItem> {
        let mut entries = std::mem::take(&mut self.spare.0);
        systems.list(&mut entries);
        entries
    }

    #[track_caller]
    pub(crate) fn begin_run<'a>(
        &mut self,
        world: &mut Shared,
        runnable: &'a mut Runnable,
        mut given: Vec<ListItem>,
        retention: Retention,
    ) -> (&'a mut Program, &'a mut Bodies) {
        self.apply_additions(runnable);
        let Runnable { bodies, passed, programs, once } = runnable;
        self.spare.1.clear();
        for entry in given.drain(..) {
            let known = self.meet(world, entry, retention, |state, body| {
                bodies.set(state, body);
                passed.push(state);
            });
            self.spare.1.push(known);
        }
        self.spare.0 = given;
        let entries = &self.spare.1;
        if retention == Retention::Once {
            *once = Program::new(entries, &self.schedules, &self.states, |_| ());
            return (once, bodies);
        }
        (programs.of(entries, &self.schedules, &self.states), bodies)
    }

    /// Panics if one of the program's functions cannot run here.
    #[track_caller]
    pub(crate) fn check(&self, world: &Shared, program: &Program) {
        if self.any_wary {
            for state in program.calls.iter().filter_map(|call| self.states.get(call.state)) {
                state.check(world);
            }
        }
    }
}
