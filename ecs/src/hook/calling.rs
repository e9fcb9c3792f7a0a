//! Calling initializers and finalizers around a structural change.

use super::aftermath::Aftermath;
use super::registry::Hooks;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::param::{Cause, Shared};
use crate::query::Span;
use crate::rules::Role;
use crate::storage::Storage;
use crate::storage::change::{Move, Preview};
use crate::system::SystemState;
use crate::world::World;
use smallvec::SmallVec;
use std::ops::Range;

pub(super) type Stretch = (ArchetypeIdx, Range<u32>);

/// Which of a role's hooks are called for the rows that they match, and why.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    All(Cause),
    Only(usize, Cause),
    /// Those to which the move of the one row makes a difference.
    Move(&'a Move),
}

pub(super) fn whole_archetypes(storage: &Storage) -> Vec<Stretch> {
    let whole = |at| (at, 0..storage.archetype(at).len() as u32);
    storage.occupied().into_iter().map(whole).collect()
}

/// The rows of those that are alive.
fn rows_of(entities: &[Entity], storage: &Storage) -> SmallVec<[Stretch; 4]> {
    let mut rows = SmallVec::new();
    for &entity in entities {
        if let Ok(at) = storage.entities.locate(entity) {
            rows.push(at.as_rows());
        }
    }
    rows
}

impl World {
    /// Calls the finalizers that a change is due.
    #[track_caller]
    pub(crate) fn before_change(&mut self, preview: &Preview, aftermath: &mut Aftermath) {
        match preview {
            Preview::Place(_) => {}
            Preview::Move(row) => self.call_for_move(Role::Finalizer, row, aftermath),
            Preview::Despawn(going) => {
                self.finalize(&rows_of(going, self.storage()), Cause::Despawned, aftermath)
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
        self.call_hooks(Role::Finalizer, rows, Occasion::All(cause), aftermath);
    }

    /// Calls the initializers that a change is due.
    pub(crate) fn after_change(&mut self, preview: &Preview, aftermath: &mut Aftermath) {
        match preview {
            Preview::Move(row) => self.call_for_move(Role::Initializer, row, aftermath),
            Preview::Place(new) => self.after_spawns(&rows_of(new, self.storage()), aftermath),
            Preview::Despawn(_) | Preview::Clear => {}
        }
    }

    /// Calls the initializers for new rows.
    pub(crate) fn after_spawns(&mut self, rows: &[Stretch], aftermath: &mut Aftermath) {
        self.call_hooks(Role::Initializer, rows, Occasion::All(Cause::Spawned), aftermath);
    }

    #[track_caller]
    fn call_for_move(&mut self, role: Role, row: &Move, aftermath: &mut Aftermath) {
        let at = self.storage().linked(row.entity.index()).1;
        self.call_hooks(role, &[at.as_rows()], Occasion::Move(row), aftermath);
    }

    /// Calls initializers or finalizers in the order added. Before a change, it panics if one needs
    /// the home thread and this is another.
    #[track_caller]
    pub(crate) fn call_hooks(
        &mut self,
        role: Role,
        rows: &[Stretch],
        occasion: Occasion<'_>,
        aftermath: &mut Aftermath,
    ) {
        let (scheduler, world, relations) =
            (&mut *self.scheduler, &mut *self.shared, &mut self.relations);
        let Hooks { initializers, finalizers, due, .. } = &mut self.hooks;
        let hooks = if role == Role::Finalizer { finalizers } else { initializers };
        if role == Role::Finalizer && scheduler.any_wary {
            for &hook in hooks.iter() {
                let state = &scheduler.states[hook];
                if state.needs_home()
                    && occasion.find_due((role, hook, state), rows, world, due).is_some()
                {
                    state.check(world);
                }
            }
        }
        for &mut hook in hooks {
            let state = &mut scheduler.states[hook];
            let Some(cause) = occasion.find_due((role, hook, state), rows, world, due) else {
                continue;
            };
            if relations.has_unpruned(|list| state.plans(&world.data).any(|plan| plan.claims(list)))
            {
                relations.prune(&mut world.data.storage);
            }
            aftermath.expect_commands(state, world);
            let call = || state.call_hook(world, (due, cause), &mut scheduler.failures);
            let panics = aftermath.panics.catch(call);
            aftermath.panics.append(panics.unwrap_or_default());
        }
    }
}

impl Occasion<'_> {
    /// Lists those of the rows that a hook is called for, and says why, if there are any.
    fn find_due(
        self,
        (role, hook, state): (Role, usize, &SystemState),
        rows: &[Stretch],
        world: &Shared,
        due: &mut Vec<Span>,
    ) -> Option<Cause> {
        let (plan, storage) = (state.hook_plan(&world.data), &world.data.storage);
        due.clear();
        due.extend(rows.iter().filter_map(|(at, rows)| plan.span(*at, rows.clone())));
        plan.narrow(due, storage);
        let first = due.first()?;
        let row = match self {
            // A world that is dropped away from home leaks what only such a finalizer could read.
            Self::All(Cause::WorldDropped) if state.needs_home() && !storage.home.is_here() => {
                return None;
            }
            Self::All(cause) => return Some(cause),
            Self::Only(only, cause) => return (only == hook).then_some(cause),
            Self::Move(row) => row,
        };
        let at = Location { archetype: first.archetype, row: first.start };
        let is_replaced = || row.overwritten.iter().any(|&component| plan.yields(component));
        match (role, row.passes(&plan.filter, at, storage), row.lost.is_empty()) {
            (_, [true, true], _) if state.info.replaced && is_replaced() => Some(Cause::Replaced),
            (Role::Finalizer, [true, false], true) => Some(Cause::Excluded),
            (Role::Finalizer, [true, false], false) => Some(Cause::Removed),
            (Role::Initializer, [false, true], true) => Some(Cause::Inserted),
            (Role::Initializer, [false, true], false) => Some(Cause::Included),
            _ => None,
        }
    }
}
