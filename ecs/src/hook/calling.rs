//! Functions that are called around a structural change.

use crate::command::Queue;
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use crate::failure::Failure;
use crate::param::{Cause, Shared};
use crate::query::{Plan, Span};
use crate::rules::Role;
use crate::storage::change::{Move, Preview};
use crate::storage::{Storage, Subscription};
use crate::support::{Panics, UnderWay};
use crate::system::{ErasedSystem, Finalizer, Initializer, SystemState};
use crate::world::World;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Hooks {
    initializers: Vec<ErasedSystem>,
    finalizers: Vec<ErasedSystem>,
    pub(super) observers: Option<Box<super::observers::Observers>>,
    /// Whether there is an initializer or a finalizer.
    any: bool,
    /// The direct calls that are applying hooks' commands.
    applying: UnderWay,
    /// The rows that one hook is being called for.
    due: Vec<Span>,
}

impl Hooks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any
    }

    pub(crate) fn of(&self, role: Role) -> &[ErasedSystem] {
        if role == Role::Finalizer { &self.finalizers } else { &self.initializers }
    }

    /// How many direct calls, one inside another, are applying hooks' commands.
    pub fn nested_calls(&self) -> usize {
        self.applying.count()
    }

    pub fn shrink_to_fit(&mut self) {
        self.due = Vec::new();
    }
}

/// What the hooks of one change have left to be done.
#[derive(Default)]
pub(crate) struct Aftermath {
    /// The depth of the queue's list that has their commands.
    commands: Option<usize>,
    /// Theirs, and those of any other user code. They are held back until all is done.
    pub panics: Panics,
}

impl Aftermath {
    /// Before a hook is called: opens a list for its commands, if it can issue any.
    #[inline]
    pub(super) fn expect_commands(&mut self, hook: &SystemState, world: &mut Shared) {
        if hook.has_commands && self.commands.is_none() {
            self.commands = Some(world.queue.get_mut().open_list());
        }
    }

    #[inline]
    pub fn has_commands(&self) -> bool {
        self.commands.is_some()
    }
}

type Stretch = (ArchetypeIdx, Range<u32>);

/// Which hooks are called, and for what.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'a> {
    /// An initializer's or a finalizer's.
    pub role: Role,
    /// Where the rows are now.
    pub rows: &'a [Stretch],
    /// Whether a hook with this plan is called for those of the rows that it matches, and why.
    pub cause: &'a dyn Fn(&ErasedSystem, &Plan, &Storage) -> Option<Cause>,
}

/// The sparse components that a finalizer or an observer reads, or that an initializer has in its `not`. A hook is
/// transient if one of them is.
pub(crate) fn sparse_concerns(role: Role, plan: &Plan) -> Vec<ComponentIdx> {
    let required = plan.filter.required();
    let mut named = plan.filter.sparse();
    named.retain(|own| required.contains(own) == (role != Role::Initializer));
    if role != Role::Initializer {
        named.extend(plan.yielded().filter(|own| own.is_sparse()));
    }
    named
}

fn whole_archetypes(storage: &Storage) -> Vec<Stretch> {
    let whole = |at| (at, 0..storage.archetype(at).len() as u32);
    storage.occupied().into_iter().map(whole).collect()
}

impl World {
    /// Adds a function that is called once for each entity that starts matching it, just after the
    /// change, and at once for those that match already. See
    /// [`#[initializer]`](macro@crate::initializer).
    ///
    /// # Panics
    /// If its parameters conflict.
    #[track_caller]
    pub fn add_initializer<M>(&mut self, initializer: impl Initializer<M>) {
        let step = self.admit_hook(initializer.erase(), Role::Initializer);
        let new = step.state;
        self.scheduler.states[new].check(&self.shared);
        let plan = self.scheduler.states[new].row_plan(&self.shared.data);
        let rows = plan.expect("a hook has rows").filter.clone();
        self.exclusive().add_initializer(rows);
        self.hooks.initializers.push(step);
        let mut aftermath = Aftermath::default();
        let cause =
            &|step: &ErasedSystem, _: &_, _: &_| (step.state == new).then_some(Cause::Existing);
        let rows = &whole_archetypes(self.storage());
        self.call_hooks(Occasion { role: Role::Initializer, rows, cause }, &mut aftermath);
        self.count_towards_chain(&mut aftermath);
        self.apply_hook_commands(&mut aftermath);
        aftermath.panics.resume();
    }

    /// Adds a function that is called once for each entity that stops matching it, whatever the
    /// cause, just before the change. See [`#[finalizer]`](macro@crate::finalizer).
    ///
    /// # Panics
    /// If its parameters conflict, or write components.
    #[track_caller]
    pub fn add_finalizer<M>(&mut self, finalizer: impl Finalizer<M>) {
        let step = self.admit_hook(finalizer.erase(), Role::Finalizer);
        self.hooks.finalizers.push(step);
    }

    #[track_caller]
    pub(super) fn admit_hook(&mut self, mut step: ErasedSystem, role: Role) -> ErasedSystem {
        self.exclusive();
        assert!(
            step.info.role != Role::Parallel,
            "a hook is called for every entity, one at a time: it cannot be `parallel`"
        );
        step.state = self.scheduler.admit(&mut self.shared, &step, role, Subscription::Added);
        if let Some(refusal) = &self.scheduler.states[step.state].refusal {
            std::panic::panic_any(refusal.clone());
        }
        let (state, data) = (&mut self.scheduler.states[step.state], &self.shared.data);
        let concerns =
            state.row_plan(data).map_or_else(Vec::new, |plan| sparse_concerns(role, plan));
        state.is_transient = concerns.into_iter().any(|own| {
            let descriptor = &data.storage.components.info(own).descriptor;
            descriptor.transient && descriptor.clone.is_none()
        });
        self.hooks.any |= role != Role::Observer;
        step
    }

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
        let cause = &|step: &ErasedSystem, plan: &Plan, storage: &Storage| {
            let is_replaced =
                || step.info.replaced && row.overwritten.iter().any(|&own| plan.yields(own));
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
        let steps = if occasion.role == Role::Finalizer { finalizers } else { initializers };
        if occasion.role == Role::Finalizer && scheduler.any_wary {
            for step in steps.iter() {
                let state = &scheduler.states[step.state];
                if state.needs_home() && occasion.find_due(step, state, world, due).is_some() {
                    state.check(world);
                }
            }
        }
        for step in steps {
            let state = &mut scheduler.states[step.state];
            let Some(cause) = occasion.find_due(step, state, world, due) else { continue };
            if relations.has_unpruned(|list| state.plans(&world.data).any(|plan| plan.claims(list)))
            {
                relations.prune(&mut world.data.storage);
            }
            aftermath.expect_commands(state, world);
            let call =
                || state.call_hook(&mut *step.body, world, (due, cause), &mut scheduler.failures);
            let panics = aftermath.panics.catch(call);
            aftermath.panics.append(panics.unwrap_or_default());
        }
    }

    /// After all the hooks of a change: cuts the chain that it belongs to, if that is endless.
    ///
    /// A chain is all that follows from one change through hooks' commands. Only its depth counts,
    /// which may grow with the world, as a chain can pass from each entity to the next.
    #[inline]
    pub(crate) fn count_towards_chain(&mut self, aftermath: &mut Aftermath) {
        const DEPTH_IN_ANY_WORLD: usize = 65_536;
        const DEPTH_PER_ENTITY: usize = 4;
        let (queue, entities) =
            (self.shared.queue.get_mut(), &mut self.shared.data.storage.entities);
        match aftermath.commands {
            None => {}
            Some(_) if queue.close_if_empty() => aftermath.commands = None,
            Some(1) => queue.deepest = DEPTH_IN_ANY_WORLD + DEPTH_PER_ENTITY * entities.len(),
            Some(depth) if depth <= queue.deepest => {}
            Some(_) => {
                let discarded = queue.discard_from(1, entities, &mut aftermath.panics);
                self.scheduler.failures.push(Failure::EndlessChain { discarded });
            }
        }
        self.scheduler.limit_waiting_failures();
    }

    pub(crate) fn discard_hook_commands(&mut self, aftermath: &mut Aftermath) {
        let Shared { queue, data, .. } = &mut self.shared;
        if let Some(depth) = aftermath.commands.take() {
            queue.get_mut().discard_from(depth, &mut data.storage.entities, &mut aftermath.panics);
        }
    }

    /// Before a direct call returns: applies its hooks' commands, and all that follows from them.
    pub(crate) fn apply_hook_commands(&mut self, aftermath: &mut Aftermath) {
        /// Deeper than this, as a closure's direct call causes another closure, the commands are
        /// left to the call outside, so that the stack does not overflow.
        const MOST_NESTED_CALLS: usize = 32;
        let nested_calls = self.hooks.nested_calls();
        let Some(depth) = aftermath.commands.take().filter(|_| nested_calls < MOST_NESTED_CALLS)
        else {
            return;
        };
        let (_applying, serial) = (self.hooks.applying.begin(), self.shared.data.serial);
        while aftermath.panics.catch(|| Queue::apply_next(self, depth)) != Some(false)
            && self.shared.data.serial == serial
        {
            self.exclusive();
        }
    }
}

impl Occasion<'_> {
    /// Lists the rows that a hook is called for, and says why, if there are any.
    fn find_due(
        &self,
        step: &ErasedSystem,
        state: &SystemState,
        world: &Shared,
        due: &mut Vec<Span>,
    ) -> Option<Cause> {
        let (plan, storage) =
            (state.row_plan(&world.data).expect("a hook has rows"), &world.data.storage);
        due.clear();
        due.extend(self.rows.iter().filter_map(|(at, rows)| plan.span(*at, rows.clone())));
        plan.narrow(due, storage);
        let cause = (!due.is_empty()).then(|| (self.cause)(step, plan, storage))??;
        // A world that is dropped away from home leaks what only such a finalizer could read.
        let stranded =
            cause == Cause::WorldDropped && state.needs_home() && !storage.home.is_here();
        (!stranded).then_some(cause)
    }
}
