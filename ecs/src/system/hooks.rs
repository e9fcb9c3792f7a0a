//! Functions that are called around a structural change.

use super::chain::Chain;
use super::state::State;
use super::step::Step;
use super::{Cause, Failure, Hook, Queue};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::query::Span;
use crate::rules::Role;
use crate::storage::Subscription;
use crate::storage::change::Preview;
use crate::support::Panics;
use crate::world::{Shared, World};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Hooks {
    finalizers: Vec<Step>,
    chain: Chain,
    /// Each direct call that is applying hooks' commands holds a clone. It is not a count, because
    /// a command can swap the whole world out from under that call.
    applying: Arc<()>,
    /// The rows that one hook is being called for.
    due: Vec<Span>,
}

impl Hooks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.finalizers.is_empty()
    }

    /// How many direct calls, one inside another, are applying hooks' commands.
    pub(super) fn nested_calls(&self) -> usize {
        Arc::strong_count(&self.applying) - 1
    }

    pub fn shrink_to_fit(&mut self) {
        if self.nested_calls() == 0 {
            (self.chain, self.due) = Default::default();
        }
    }
}

/// What the hooks of one change have left to be done.
#[derive(Default)]
#[must_use]
pub(crate) struct Aftermath {
    /// The depth of the queue's list that has their commands.
    commands: Option<usize>,
    /// The entities that they were called for, if the change is part of a chain.
    subjects: Vec<Entity>,
}

impl Aftermath {
    #[inline]
    pub fn has_commands(&self) -> bool {
        self.commands.is_some()
    }
}

type Stretch = (ArchetypeIdx, Range<u32>);

impl World {
    /// Adds a function that is called once for each entity that stops matching it, whatever the
    /// cause, just before the change. See [`#[finalizer]`](macro@crate::finalizer).
    ///
    /// # Panics
    /// If its parameters conflict, or write components, or it has a `run_if`.
    #[track_caller]
    pub fn add_finalizer<M>(&mut self, finalizer: impl Hook<M>) {
        self.exclusive();
        let mut step = finalizer.into_step();
        assert!(
            step.conditions.is_empty() && step.info.role != Role::Parallel,
            "a finalizer is called for every entity, one at a time: it cannot have `run_if` or be `parallel`"
        );
        self.scheduler.admit(&mut self.shared, &mut step, Role::Finalizer, Subscription::Added);
        if let Some(refusal) = &self.scheduler.states[step.state].refusal {
            std::panic::panic_any(refusal.clone());
        }
        self.hooks.finalizers.push(step);
    }

    /// Calls the finalizers that a change is due. Their panics are held back, since the change must
    /// still happen.
    #[track_caller]
    pub(crate) fn before_change(&mut self, preview: &Preview, panics: &mut Panics) -> Aftermath {
        let storage = self.storage();
        let row = |&entity: &Entity| storage.linked(entity.index()).1.as_rows();
        match preview {
            Preview::Spawn => Aftermath::default(),
            Preview::Move { from, route, .. } => {
                let cause = if route.lost.is_empty() { Cause::Excluded } else { Cause::Removed };
                self.finalize(&[from.as_rows()], Some(route.target), cause, panics)
            }
            Preview::Despawn(entities) => {
                let rows: SmallVec<[_; 4]> = entities.iter().map(row).collect();
                self.finalize(&rows, None, Cause::Despawned, panics)
            }
            Preview::Clear => self.finalize_all(Cause::Cleared, panics),
        }
    }

    pub(crate) fn finalize_all(&mut self, cause: Cause, panics: &mut Panics) -> Aftermath {
        let whole = |at| (at, 0..self.storage().archetype(at).len() as u32);
        let rows: Vec<_> = self.storage().occupied().into_iter().map(whole).collect();
        self.finalize(&rows, None, cause, panics)
    }

    /// Calls each finalizer for those of `rows` that it matches now, and will not match in `target`.
    #[track_caller]
    fn finalize(
        &mut self,
        rows: &[Stretch],
        target: Option<ArchetypeIdx>,
        cause: Cause,
        panics: &mut Panics,
    ) -> Aftermath {
        let Self { scheduler, hooks, shared: world, .. } = self;
        let find_due = |state: &State, world: &Shared, due: &mut Vec<Span>| {
            let plan = state.row_plan(&world.data).expect("a hook has rows");
            // A world that is dropped away from home leaks what only these could read.
            let stranded = cause == Cause::WorldDropped
                && state.needs_home()
                && !world.data.storage.home.is_here();
            due.clear();
            if !stranded && target.is_none_or(|target| !plan.matches(target)) {
                due.extend(rows.iter().filter_map(|(at, rows)| plan.span(*at, rows.clone())));
            }
            !due.is_empty()
        };
        for state in hooks.finalizers.iter().map(|step| &scheduler.states[step.state]) {
            if state.needs_home() && find_due(state, world, &mut hooks.due) {
                state.check(world);
            }
        }
        let mut aftermath = Aftermath::default();
        for step in &mut hooks.finalizers {
            let state = &mut scheduler.states[step.state];
            if find_due(state, world, &mut hooks.due) {
                let queue = world.queue.get_mut();
                if *aftermath.commands.get_or_insert_with(|| queue.open_list()) > 1 {
                    let entities = |span: &Span| span.entities(&world.data.storage);
                    aftermath.subjects.extend(hooks.due.iter().flat_map(entities));
                }
                let call = (&hooks.due[..], cause);
                panics.append(state.call_hook(
                    &mut *step.body,
                    world,
                    call,
                    &mut scheduler.failures,
                ));
            }
        }
        aftermath
    }

    /// Counts a change that a hook's command made towards its chain, and cuts that if it is endless.
    pub(crate) fn after_change(
        &mut self,
        spawned: Option<Location>,
        aftermath: &mut Aftermath,
        panics: &mut Panics,
    ) {
        let (queue, chain) = (self.shared.queue.get_mut(), &mut self.hooks.chain);
        let storage = &mut self.shared.data.storage;
        if let Some(first) = spawned.filter(|_| queue.depth() > 0) {
            storage
                .entities_from(first)
                .iter()
                .for_each(|&entity| chain.spawned(entity, queue.nesting()));
        }
        match aftermath.commands {
            None => return,
            Some(_) if queue.close_if_empty() => aftermath.commands = None,
            Some(1) => chain.start(),
            Some(_) => {
                let mut subjects = std::mem::take(&mut aftermath.subjects);
                subjects.sort_unstable();
                subjects.dedup();
                let deepest = |most: u32, entity| Some(most.max(chain.hooks_ran(entity)?));
                match subjects.into_iter().try_fold(0, deepest) {
                    Some(nesting) => queue.set_nesting(nesting),
                    None => {
                        let discarded = queue.discard_from(1, &mut storage.entities, panics);
                        self.scheduler.failures.push(Failure::EndlessChain { discarded });
                    }
                }
            }
        }
        self.scheduler.limit_waiting_failures();
    }

    /// Before a direct call returns: applies its hooks' commands, and all that follows from them.
    pub(crate) fn apply_hook_commands(&mut self, aftermath: Aftermath, panics: &mut Panics) {
        /// Deeper than this, as a closure's direct call causes another closure, the commands are
        /// left to the call outside, so that the stack does not overflow.
        const MOST_NESTED_CALLS: usize = 32;
        let nested_calls = self.hooks.nested_calls();
        let Some(depth) = aftermath.commands.filter(|_| nested_calls < MOST_NESTED_CALLS) else {
            return;
        };
        let (_applying, serial) = (self.hooks.applying.clone(), self.shared.data.serial);
        while panics.catch(|| Queue::apply_next(self, depth)) != Some(false)
            && self.shared.data.serial == serial
        {
            self.exclusive();
        }
    }
}
