//! Calling the observers of an event, at once.

use super::aftermath::Aftermath;
use crate::entity::{Entity, EntityError, Location};
use crate::param::{Cause, HookInput};
use crate::query::Span;
use crate::rules::Role;
use crate::support::Memo;
use crate::system::{ErasedSystem, Observer, SystemState};
use crate::world::{HookCommands, World};
use std::any::TypeId;
use std::ptr::NonNull;

/// A list for each type of event.
pub(super) struct Observers {
    positions: Memo<usize>,
    lists: Vec<Vec<usize>>,
}

impl Default for Observers {
    fn default() -> Self {
        Self { positions: Memo::new(0), lists: Vec::new() }
    }
}

impl Observers {
    #[inline]
    fn position(&mut self, event: TypeId) -> usize {
        self.positions.get_or(event, || {
            self.lists.push(Vec::new());
            self.lists.len() - 1
        })
    }
}

impl World {
    /// Adds a function that [`trigger`](Self::trigger) and [`trigger_on`](Self::trigger_on) call for
    /// each event of the type in its [`On`](crate::On). See [`#[observer]`](macro@crate::observer).
    ///
    /// # Panics
    /// If its parameters conflict, or it has no `On`.
    #[track_caller]
    pub fn add_observer<M>(&mut self, observer: impl Observer<M>) {
        self.add_erased_observer(observer.erase());
    }

    #[track_caller]
    fn add_erased_observer(&mut self, observer: ErasedSystem) {
        let observer = self.admit_hook(observer, Role::Observer);
        let event = self.scheduler.states[observer].observed.expect("the rules demand an `On`");
        let observers = self.hooks.observers.get_or_insert_default();
        let position = observers.position(event);
        observers.lists[position].push(observer);
    }

    /// Calls the observers of this type of event that have no row, in the order added, and then
    /// applies their commands. Like any hook's, their failures are reported by the next run.
    #[inline]
    pub fn trigger<E: Send + Sync + 'static>(&mut self, event: E) {
        _ = self.observe(&event, None, HookCommands::Apply);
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
        self.observe(&event, Some(target), HookCommands::Apply)
    }

    #[inline(always)]
    pub(crate) fn observe<E: Send + Sync + 'static>(
        &mut self,
        event: &E,
        target: Option<Entity>,
        then: HookCommands,
    ) -> Result<(), EntityError> {
        let entities = &self.exclusive().entities;
        let at = target.map_or(Ok(Location::NONE), |target| entities.locate_ordinary(target))?;
        if let Some(observers) = &mut self.hooks.observers {
            let list = observers.position(TypeId::of::<E>());
            self.call_observers(list, NonNull::from(event).cast(), (target, at), then);
        }
        Ok(())
    }

    /// `event` is of the list's type. Without a target, `at` is nowhere.
    fn call_observers(
        &mut self,
        list: usize,
        event: NonNull<()>,
        (target, at): (Option<Entity>, Location),
        then: HookCommands,
    ) {
        let mut input =
            HookInput { cause: Cause::Triggered, row: None, trigger: Some((event, target)) };
        let (scheduler, world) = (&mut *self.scheduler, &mut *self.shared);
        let Some(observers) = &self.hooks.observers else { return };
        let mut aftermath = Aftermath::default();
        for &observer in &observers.lists[list] {
            let state = &mut scheduler.states[observer];
            if state.info.has_row {
                let plan = state.hook_plan(&world.data);
                let finder = plan.finder(&world.data.storage);
                let Some(found) = finder.find(at).filter(|&row| finder.passes(row)) else {
                    continue;
                };
                input.row = Some((plan.into(), Span::of(found)));
            }
            aftermath.expect_commands(state, world);
            let called = aftermath.panics.catch(
                #[inline(always)]
                || state.run(world, Some(&input), &mut scheduler.failures),
            );
            if called.is_none() {
                world.data.ledger.reset();
                aftermath.panics.catch(|| state.on_its_thread(world, &mut SystemState::finish));
            }
        }
        if aftermath.has_commands() || !scheduler.failures.is_empty() {
            return self.conclude(aftermath, then);
        }
        aftermath.panics.resume();
    }
}
