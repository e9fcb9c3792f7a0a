//! Functions that are called just before an entity stops matching.

use super::state::State;
use super::{Hook, Scheduler};
use crate::entity::{ArchetypeIdx, Location};
use crate::query::Span;
use crate::rules::Role;
use crate::support::Panics;
use crate::world::{Shared, World};
use std::ops::Range;

/// Why a finalizer is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The entity, or one of its ancestors, is being despawned.
    Despawned,
    /// A component that the finalizer needs is being removed.
    Removed,
    /// A component in the finalizer's `not` is being inserted.
    Excluded,
    /// The world is being cleared.
    Cleared,
    /// The world is being dropped.
    WorldDropped,
}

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
        self.scheduler.admit(&mut self.shared, &mut step, Role::Finalizer);
        if let Some(refusal) = &self.scheduler.states[step.state].refusal {
            std::panic::panic_any(refusal.clone());
        }
        self.scheduler.finalizers.push(step);
    }

    #[inline(always)]
    pub(crate) fn has_finalizers(&self) -> bool {
        !self.scheduler.finalizers.is_empty()
    }

    /// Before one row moves to another archetype, or goes.
    #[track_caller]
    pub(crate) fn finalize_move(
        &mut self,
        from: Location,
        to: Option<ArchetypeIdx>,
        cause: Cause,
    ) -> Panics {
        self.shared.core.storage.before_change(from.archetype);
        self.shared.core.storage.before_change(to.unwrap_or(from.archetype));
        self.finalize(&[(from.archetype, from.row..from.row + 1)], to, cause)
    }

    /// Before every entity goes.
    pub(crate) fn finalize_all(&mut self, cause: Cause) -> Panics {
        let storage = &self.shared.core.storage;
        let rows: Vec<_> = storage
            .occupied()
            .into_iter()
            .map(|at| (at, 0..storage.archetype(at).len() as u32))
            .collect();
        self.finalize(&rows, None, cause)
    }

    /// Calls each finalizer for those of `rows` that it matches now, and will not match in
    /// `target`. Their panics are held back, since the change must still happen.
    #[track_caller]
    pub(crate) fn finalize(
        &mut self,
        rows: &[(ArchetypeIdx, Range<u32>)],
        target: Option<ArchetypeIdx>,
        cause: Cause,
    ) -> Panics {
        let scheduler = &mut self.scheduler;
        let world = &mut self.shared;
        let due = |state: &State, world: &Shared, spans: &mut Vec<Span>| {
            let plan = state.row_plan(&world.core).expect("a finalizer has rows");
            // A world that is dropped away from home leaks what only these could read.
            let stranded = cause == Cause::WorldDropped
                && state.needs_home()
                && !world.core.storage.home.is_here();
            spans.clear();
            if !stranded && target.is_none_or(|target| plan.rank(target).is_none()) {
                spans.extend(
                    rows.iter().filter_map(|(at, rows)| Span::new(plan, *at, rows.clone())),
                );
            }
            !spans.is_empty()
        };
        let Scheduler { finalizers, states, failures, leaving, .. } = scheduler;
        for state in
            finalizers.iter().map(|step| &states[step.state]).filter(|state| state.needs_home())
        {
            if due(state, world, leaving) {
                state.check(world);
            }
        }
        let mut panics = Panics::default();
        for step in finalizers {
            if due(&states[step.state], world, leaving) {
                panics.append(states[step.state].finalize(
                    &mut *step.body,
                    world,
                    (leaving, cause),
                    failures,
                ));
            }
        }
        panics
    }
}
