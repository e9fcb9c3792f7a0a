//! Calling the observers of an event, at once.

use super::calling::Aftermath;
use crate::entity::{Entity, EntityError};
use crate::param::{Cause, HookInput};
use crate::query::{Plan, Span};
use crate::rules::Role;
use crate::storage::Storage;
use crate::system::Observer;
use crate::world::{HookCommands, World};
use std::any::{Any, TypeId};

impl World {
    /// Adds a function that [`trigger`](Self::trigger) and [`trigger_on`](Self::trigger_on) call for
    /// each event of the type in its [`On`](crate::On). See [`#[observer]`](macro@crate::observer).
    ///
    /// # Panics
    /// If its parameters conflict, or it has no `On`.
    #[track_caller]
    pub fn add_observer<M>(&mut self, observer: impl Observer<M>) {
        let observer = self.admit_hook(observer.erase(), Role::Observer);
        let event =
            self.scheduler.states[observer.state].observed.expect("the rules demand an `On`");
        self.hooks.observers.entry(event).or_default().push(observer);
    }

    /// Calls the observers of this type of event that have no row, in the order added, and then
    /// applies their commands. Like any hook's, their failures are reported by the next run.
    #[inline]
    pub fn trigger<E: Send + Sync + 'static>(&mut self, event: E) {
        _ = self.call_observers((TypeId::of::<E>(), &event), None, HookCommands::Apply);
    }

    /// A [`trigger`](Self::trigger) that also calls the observers whose row the target matches.
    ///
    /// # Errors
    /// If the target is not alive. No observer is called.
    #[inline]
    pub fn trigger_on<E: Send + Sync + 'static>(
        &mut self,
        target: Entity,
        event: E,
    ) -> Result<(), EntityError> {
        self.call_observers((TypeId::of::<E>(), &event), Some(target), HookCommands::Apply)
    }

    pub(crate) fn call_observers(
        &mut self,
        (kind, event): (TypeId, &(dyn Any + Sync)),
        target: Option<Entity>,
        then: HookCommands,
    ) -> Result<(), EntityError> {
        let entities = &self.exclusive().entities;
        let at = target.map(|target| entities.locate_ordinary(target)).transpose()?;
        let Self { scheduler, hooks, shared: world, .. } = self;
        let Some(observers) = hooks.observers.get_mut(&kind) else { return Ok(()) };
        let input = HookInput { cause: Cause::Triggered, trigger: Some((event, target)) };
        let mut aftermath = Aftermath::default();
        for observer in observers {
            let (state, mut row) = (&mut scheduler.states[observer.state], None);
            if observer.info.has_row {
                let plan = state.row_plan(&world.data).expect("a hook has rows");
                row = at.and_then(|at| plan.span(at.archetype, at.row..at.row + 1));
                if !row.is_some_and(|row| passes(plan, row, &world.data.storage, &mut hooks.due)) {
                    continue;
                }
            }
            aftermath.expect_commands(state, world);
            let outputs = (&mut scheduler.failures, &mut aftermath.panics);
            state.call_hook(&mut *observer.body, world, (std::iter::once(row), &input), outputs);
        }
        self.conclude(aftermath, then);
        Ok(())
    }
}

/// Whether a row of one of the plan's archetypes has the right sparse components too.
#[inline]
fn passes(plan: &Plan, row: Span, storage: &Storage, scratch: &mut Vec<Span>) -> bool {
    scratch.clear();
    scratch.push(row);
    plan.narrow(scratch, storage);
    !scratch.is_empty()
}
