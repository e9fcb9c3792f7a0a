//! A world's hooks, and adding to them.

use super::aftermath::Aftermath;
use super::calling::{Occasion, whole_archetypes};
use super::observers::Observers;
use crate::component::ComponentIdx;
use crate::param::Cause;
use crate::query::{Plan, Span};
use crate::rules::Role;
use crate::storage::Subscription;
use crate::support::UnderWay;
use crate::system::{ErasedSystem, Finalizer, Initializer};
use crate::world::{HookCommands, World};

/// Each is given by its position among the scheduler's states.
#[derive(Default)]
pub(crate) struct Hooks {
    pub(super) initializers: Vec<usize>,
    pub(super) finalizers: Vec<usize>,
    pub(super) observers: Option<Box<Observers>>,
    /// Whether there is an initializer or a finalizer.
    any: bool,
    /// The direct calls that are applying hooks' commands.
    pub(super) applying: UnderWay,
    /// The rows that one hook is being called for.
    pub(super) due: Vec<Span>,
}

impl Hooks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any
    }

    pub(crate) fn of(&self, role: Role) -> &[usize] {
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

/// The sparse components that a finalizer or an observer reads, or that an initializer has in its `not`. A hook is
/// transient if one of them is.
pub(crate) fn sparse_concerns(role: Role, plan: &Plan) -> Vec<ComponentIdx> {
    let required = plan.filter.required();
    let mut named = plan.filter.sparse();
    named.retain(|component| required.contains(component) == (role != Role::Initializer));
    if role != Role::Initializer {
        named.extend(plan.yielded().filter(|component| component.is_sparse()));
    }
    named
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
        self.add_erased_initializer(initializer.erase());
    }

    #[track_caller]
    fn add_erased_initializer(&mut self, initializer: ErasedSystem) {
        let hook = self.admit_hook(initializer, Role::Initializer);
        let state = &self.scheduler.states[hook];
        state.check(&self.shared);
        let rows = state.hook_plan(&self.shared.data).filter.clone();
        self.exclusive().add_initializer(rows);
        self.hooks.initializers.push(hook);
        let (rows, mut aftermath) = (whole_archetypes(self.storage()), Aftermath::default());
        let occasion = Occasion::Only(hook, Cause::Existing);
        self.call_hooks(Role::Initializer, &rows, occasion, &mut aftermath);
        self.conclude(aftermath, HookCommands::Apply);
    }

    /// Adds a function that is called once for each entity that stops matching it, whatever the
    /// cause, just before the change. See [`#[finalizer]`](macro@crate::finalizer).
    ///
    /// # Panics
    /// If its parameters conflict, or write components.
    #[track_caller]
    pub fn add_finalizer<M>(&mut self, finalizer: impl Finalizer<M>) {
        let hook = self.admit_hook(finalizer.erase(), Role::Finalizer);
        self.hooks.finalizers.push(hook);
    }

    #[track_caller]
    pub(super) fn admit_hook(&mut self, function: ErasedSystem, role: Role) -> usize {
        self.exclusive();
        assert!(
            function.info.role != Role::Parallel,
            "a hook is called for every entity, one at a time: it cannot be `parallel`"
        );
        let hook = self.scheduler.admit(&mut self.shared, &function, role, Subscription::Added);
        let (state, data) = (&mut self.scheduler.states[hook], &self.shared.data);
        if let Some(refusal) = &state.refusal {
            std::panic::panic_any(refusal.clone());
        }
        state.body = function.into_body();
        for component in sparse_concerns(role, state.hook_plan(data)) {
            let descriptor = &data.storage.components.info(component).descriptor;
            state.is_transient |= descriptor.transient && descriptor.clone.is_none();
        }
        self.hooks.any |= role != Role::Observer;
        hook
    }
}
