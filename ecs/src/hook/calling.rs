//! Calling initializers and finalizers around a structural change.

use super::aftermath::Aftermath;
use super::registry::{Hook, Hooks};
use crate::entity::{ArchetypeIdx, Entity};
use crate::param::{Cause, Shared};
use crate::query::{Plan, Span};
use crate::rules::Role;
use crate::storage::Storage;
use crate::storage::change::{Move, Preview};
use crate::system::SystemState;
use crate::world::World;
use smallvec::SmallVec;
use std::ops::Range;

pub(super) type Stretch = (ArchetypeIdx, Range<u32>);

/// Which hooks are called, and for what.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'a> {
    /// An initializer's or a finalizer's.
    pub role: Role,
    /// Where the rows are now.
    pub rows: &'a [Stretch],
    /// Whether a hook with this plan is called for those of the rows that it matches, and why.
    pub cause: &'a dyn Fn(&Hook, &Plan, &Storage) -> Option<Cause>,
}

pub(super) fn whole_archetypes(storage: &Storage) -> Vec<Stretch> {
    let whole = |at| (at, 0..storage.archetype(at).len() as u32);
    storage.occupied().into_iter().map(whole).collect()
}

impl World {
    /// Calls the finalizers that a change is due.
    #[track_caller]
    pub(crate) fn before_change(&mut self, preview: &Preview, aftermath: &mut Aftermath) {
        let storage = self.storage();
        let row = |&entity: &Entity| Some(storage.entities.locate(entity).ok()?.as_rows());
        match preview {
            Preview::Place(_) => {}
            Preview::Move(row) => self.call_for_move(Role::Finalizer, row, aftermath),
            Preview::Despawn(entities) => {
                let rows: SmallVec<[_; 4]> = entities.iter().filter_map(row).collect();
                self.finalize(&rows, Cause::Despawned, aftermath);
            }
            Preview::Clear => self.finalize_all(Cause::Cleared, aftermath),
        }
    }

    #[track_caller]
    pub(crate) fn finalize_all(&mut self, cause: Cause, aftermath: &mut Aftermath) {
        self.finalize(&whole_archetypes(self.storage()), cause, aftermath);
    }

    #[track_caller]
    pub(crate) fn finalize(&mut self, rows: &[Stretch], cause: Cause, aftermath: &mut Aftermath) {
        let cause = &|_: &_, _: &_, _: &_| Some(cause);
        self.call_hooks(Occasion { role: Role::Finalizer, rows, cause }, aftermath);
    }

    /// Calls the initializers that a change is due.
    pub(crate) fn after_change(&mut self, preview: &Preview, aftermath: &mut Aftermath) {
        if let Preview::Move(row) = preview {
            self.call_for_move(Role::Initializer, row, aftermath);
        }
        if let Preview::Place(entities) = preview {
            let row = |entity: &Entity| self.storage().linked(entity.index()).1.as_rows();
            self.after_spawns(&entities.iter().map(row).collect::<SmallVec<[_; 4]>>(), aftermath);
        }
    }

    /// Calls the initializers for new rows.
    pub(crate) fn after_spawns(&mut self, rows: &[Stretch], aftermath: &mut Aftermath) {
        let cause = &|_: &_, _: &_, _: &_| Some(Cause::Spawned);
        self.call_hooks(Occasion { role: Role::Initializer, rows, cause }, aftermath);
    }

    #[track_caller]
    fn call_for_move(&mut self, role: Role, row: &Move, aftermath: &mut Aftermath) {
        let at = self.storage().linked(row.entity.index()).1;
        let cause = &|hook: &Hook, plan: &Plan, storage: &Storage| {
            let is_replaced = || {
                hook.info.replaced
                    && row.overwritten.iter().any(|&component| plan.yields(component))
            };
            match (role, row.passes(&plan.filter, at, storage), row.lost.is_empty()) {
                (_, [true, true], _) => is_replaced().then_some(Cause::Replaced),
                (Role::Finalizer, [true, false], true) => Some(Cause::Excluded),
                (Role::Finalizer, [true, false], false) => Some(Cause::Removed),
                (Role::Initializer, [false, true], true) => Some(Cause::Inserted),
                (Role::Initializer, [false, true], false) => Some(Cause::Included),
                _ => None,
            }
        };
        self.call_hooks(Occasion { role, rows: &[at.as_rows()], cause }, aftermath);
    }

    /// Calls hooks in the order added. Before a change, it panics if one needs the home thread and
    /// this is another.
    #[track_caller]
    pub(crate) fn call_hooks(&mut self, occasion: Occasion<'_>, aftermath: &mut Aftermath) {
        let Self { scheduler, hooks, relations, shared: world, .. } = self;
        let Hooks { initializers, finalizers, due, .. } = hooks;
        let hooks = if occasion.role == Role::Finalizer { finalizers } else { initializers };
        if occasion.role == Role::Finalizer && scheduler.any_wary {
            for hook in hooks.iter() {
                let state = &scheduler.states[hook.state];
                if state.needs_home() && occasion.find_due(hook, state, world, due).is_some() {
                    state.check(world);
                }
            }
        }
        for hook in hooks {
            let state = &mut scheduler.states[hook.state];
            let Some(cause) = occasion.find_due(hook, state, world, due) else { continue };
            if relations.has_unpruned(|list| state.plans(&world.data).any(|plan| plan.claims(list)))
            {
                relations.prune(&mut world.data.storage);
            }
            aftermath.expect_commands(state, world);
            let call =
                || state.call_hook(&mut *hook.body, world, (due, cause), &mut scheduler.failures);
            let panics = aftermath.panics.catch(call);
            aftermath.panics.append(panics.unwrap_or_default());
        }
    }
}

impl Occasion<'_> {
    /// Lists the rows that a hook is called for, and says why, if there are any.
    fn find_due(
        &self,
        hook: &Hook,
        state: &SystemState,
        world: &Shared,
        due: &mut Vec<Span>,
    ) -> Option<Cause> {
        let (plan, storage) =
            (state.row_plan(&world.data).expect("a hook has rows"), &world.data.storage);
        due.clear();
        due.extend(self.rows.iter().filter_map(|(at, rows)| plan.span(*at, rows.clone())));
        plan.narrow(due, storage);
        let cause = (!due.is_empty()).then(|| (self.cause)(hook, plan, storage))??;
        // A world that is dropped away from home leaks what only such a finalizer could read.
        let stranded =
            cause == Cause::WorldDropped && state.needs_home() && !storage.home.is_here();
        (!stranded).then_some(cause)
    }
}
