//! Keeps systems' states, from their arrival to their removal.
//!
//! An exclusive system can edit the schedules, start another run, or swap the whole world. So a run
//! works from a program that no edit changes, and removed systems stay until no run is under way.

use super::named_lists::Schedules;
use super::program::{Program, Programs, SharedProgram};
use super::state_values::StateValues;
use super::system_list::{KnownItem, ListItem};
use crate::failure::Failure;
use crate::param::Shared;
use crate::rules::Role;
use crate::storage::Subscription;
use crate::support::{Panics, UnderWay, sort_seldom};
use crate::system::{ErasedSystem, KeptBody, SystemState};
use std::any::TypeId;
use std::panic::Location;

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
    pub states: Vec<SystemState>,
    /// The positions of the states that were released.
    vacant: Vec<usize>,
    /// Those of the systems that were removed during a run.
    removed: Vec<usize>,
    occurrences: foldhash::HashMap<(TypeId, usize), Occurrences>,

    pub schedules: Schedules,
    /// Rises with each edit of the schedules.
    edition: u64,
    programs: Programs,
    pub state_values: StateValues,

    pub runs: UnderWay,
    /// How many have begun, inner ones too.
    runs_begun: u64,
    /// The functions that were passed to the runs under way, outermost first.
    passed: Vec<Passed>,
    /// The list of the run that began last.
    items: Vec<KnownItem>,
    given: Vec<ListItem>,

    /// For the current run, or the next.
    pub failures: Vec<Failure>,
    pub refused_nested_run: bool,
    /// Whether any state may refuse to run: one with a conflict, or that needs the home thread.
    pub any_wary: bool,
    pub is_timing: bool,
}

struct Passed {
    state: usize,
    /// The function that a run further out has passed in its place.
    displaced: KeptBody,
    retention: Retention,
}

/// How many functions the runs further out have passed.
#[derive(Clone, Copy)]
pub(crate) struct RunStart(usize);

impl Scheduler {
    pub fn is_running(&self) -> bool {
        self.runs.count() > 0
    }

    /// Outside a run, hooks' failures wait for the next. A program that never runs keeps only so many.
    #[inline]
    pub fn limit_waiting_failures(&mut self) {
        const MOST: usize = 1 << 16;
        if self.failures.len() > MOST && !self.is_running() {
            self.failures.truncate(MOST);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        sort_seldom(&mut self.vacant, usize::cmp);
        while self.vacant.pop_if(|last| *last + 1 == self.states.len()).is_some() {
            self.states.pop();
        }
        self.states.iter_mut().for_each(SystemState::shrink_to_fit);
        self.programs.forget_idle();
        (self.items, self.given) = Default::default();
        self.states.shrink_to_fit();
        self.vacant.shrink_to_fit();
        self.removed.shrink_to_fit();
        self.passed.shrink_to_fit();
        self.failures.shrink_to_fit();
    }

    /// Gives a function a new state, and tells its position.
    #[track_caller]
    pub fn admit(
        &mut self,
        world: &mut Shared,
        function: &ErasedSystem,
        role: Role,
        subscription: Subscription,
    ) -> usize {
        let state = SystemState::new(world, function.info, role, subscription, Location::caller());
        self.any_wary |= state.refusal.is_some() || state.needs_home();
        let position = self.vacant.pop().unwrap_or(self.states.len());
        match self.states.get_mut(position) {
            Some(released) => *released = state,
            None => self.states.push(state),
        }
        position
    }

    /// The state of a function's occurrence in this run.
    #[track_caller]
    fn recognize(&mut self, world: &mut Shared, function: &ErasedSystem) -> usize {
        let identity = (function.info.id, function.address);
        let known = self.occurrences.entry(identity).or_default();
        let occurrence = if known.taken.0 == self.runs_begun { known.taken.1 } else { 0 };
        known.taken = (self.runs_begun, occurrence + 1);
        let Some(&state) = known.states.get(occurrence) else {
            let new = self.admit(world, function, function.info.role, Subscription::Passed);
            self.occurrences.entry(identity).or_default().states.push(new);
            return new;
        };
        #[cfg(feature = "rollback")]
        if self.states[state].is_suspended {
            self.states[state].resume(world);
            self.route_events(world);
        }
        state
    }

    /// Finds a function's state, and keeps its body.
    #[track_caller]
    fn keep(&mut self, world: &mut Shared, function: ErasedSystem, retention: Retention) -> usize {
        let role = function.info.role;
        let state = match retention {
            Retention::Scheduled => self.admit(world, &function, role, Subscription::Added),
            Retention::ByOccurrence => self.recognize(world, &function),
            Retention::Once => self.admit(world, &function, role, Subscription::Passed),
        };
        let displaced = std::mem::replace(&mut self.states[state].body, function.into_body());
        if retention != Retention::Scheduled {
            self.passed.push(Passed { state, displaced, retention });
        }
        state
    }

    #[track_caller]
    fn meet(&mut self, world: &mut Shared, item: ListItem, retention: Retention) -> KnownItem {
        match item {
            ListItem::System(system) => ListItem::System(self.keep(world, system, retention)),
            ListItem::Condition(test) => ListItem::Condition(self.keep(world, test, retention)),
            ListItem::Schedule(info) => ListItem::Schedule(self.schedules.position(info)),
            ListItem::InState(value) => ListItem::InState(self.state_values.number(value)),
            ListItem::SyncPoint => ListItem::SyncPoint,
            ListItem::Not => ListItem::Not,
            ListItem::If => ListItem::If,
            ListItem::EndIf => ListItem::EndIf,
            ListItem::And => ListItem::And,
        }
    }

    #[track_caller]
    pub fn append(&mut self, world: &mut Shared, schedule: usize, given: Vec<ListItem>) {
        let mut items = Vec::new();
        for item in given {
            items.push(self.meet(world, item, Retention::Scheduled));
        }
        let list = &mut self.schedules.all[schedule];
        for state in items.iter().filter_map(KnownItem::state) {
            self.states[state].is_transient = list.info.transient;
        }
        list.items.append(&mut items);
        self.edition += 1;
        self.route_events(world);
    }

    pub fn empty(&mut self, world: &mut Shared, schedule: usize, panics: &mut Panics) {
        let items = std::mem::take(&mut self.schedules.all[schedule].items);
        self.removed.extend(items.iter().filter_map(KnownItem::state));
        self.edition += 1;
        self.release_removed(world, panics);
        self.route_events(world);
    }

    #[inline]
    fn release_removed(&mut self, world: &mut Shared, panics: &mut Panics) {
        while !self.is_running()
            && let Some(state) = self.removed.pop()
        {
            self.release(world, state, panics);
        }
    }

    fn release(&mut self, world: &mut Shared, state: usize, panics: &mut Panics) {
        self.states[state].release(world, panics);
        self.vacant.push(state);
    }

    /// An empty list for the systems that a call is given. Filling it in place is all that is
    /// compiled for their type.
    pub fn given(&mut self) -> &mut Vec<ListItem> {
        self.given.clear();
        &mut self.given
    }

    pub fn take_given(&mut self) -> Vec<ListItem> {
        std::mem::take(&mut self.given)
    }

    /// Takes in what a run was given, and finds the place of its program.
    #[track_caller]
    pub fn begin_run(
        &mut self,
        world: &mut Shared,
        mut given: Vec<ListItem>,
        retention: Retention,
    ) -> (RunStart, SharedProgram) {
        // The outermost run also clears up after any that the world was swapped out of.
        let start = RunStart(if self.is_running() { self.passed.len() } else { 0 });
        self.runs_begun += 1;
        self.items.clear();
        for item in given.drain(..) {
            let known = self.meet(world, item, retention);
            self.items.push(known);
        }
        self.given = given;
        if retention == Retention::Once || self.items.is_empty() && self.is_running() {
            return (start, SharedProgram::default());
        }
        (start, self.programs.of(&self.items, 64 + 4 * self.states.len()))
    }

    /// Brings the program of the run that has just begun up to date.
    #[inline]
    pub fn update_program(
        &mut self,
        world: &mut Shared,
        (edition, program): &mut (Option<u64>, Program),
        retention: Retention,
    ) {
        if *edition != Some(self.edition) {
            *program = Program::new(&self.items, &self.schedules, &self.states, &mut |_| ());
            *edition = Some(self.edition);
            if self.state_values.note_run(&self.items, retention) {
                self.route_events(world);
            }
        }
    }

    /// Whether a run would call an exclusive system from inside itself.
    pub fn would_reenter(&self, start: RunStart, program: &Program) -> bool {
        let displaced = self.passed[start.0..].iter().map(|passed| &passed.displaced);
        let called = program.calls.iter().filter_map(|call| self.states.get(call.state));
        displaced.chain(called.map(|state| &state.body)).any(KeptBody::is_running)
    }

    /// Panics if one of the program's functions cannot run here.
    #[track_caller]
    pub fn check(&self, world: &Shared, program: &Program) {
        if self.any_wary {
            for state in program.calls.iter().filter_map(|call| self.states.get(call.state)) {
                state.check(world);
            }
        }
    }

    /// Drops the functions that the run was given.
    pub fn end_run(&mut self, world: &mut Shared, start: RunStart, panics: &mut Panics) {
        while self.passed.len() > start.0
            && let Some(Passed { state, displaced, retention }) = self.passed.pop()
        {
            match retention {
                Retention::Once => self.release(world, state, panics),
                _ => {
                    let passed = std::mem::replace(&mut self.states[state].body, displaced);
                    panics.catch(|| drop(passed));
                }
            }
        }
        self.release_removed(world, panics);
    }
}
