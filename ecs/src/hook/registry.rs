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
use crate::system::{ErasedSystem, Finalizer, Initializer, SystemBody, SystemInfo};
use crate::world::{HookCommands, World};

/// An initializer, a finalizer or an observer.
pub(crate) struct Hook {
    pub info: &'static SystemInfo,
    pub body: Box<dyn SystemBody>,
    /// Its position among the scheduler's states.
    pub state: usize,
}

#[derive(Default)]
pub(crate) struct Hooks {
    pub(super) initializers: Vec<Hook>,
    pub(super) finalizers: Vec<Hook>,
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

    pub(crate) fn of(&self, role: Role) -> &[Hook] {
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
        let new = hook.state;
        self.scheduler.states[new].check(&self.shared);
        let plan = self.scheduler.states[new].row_plan(&self.shared.data);
        let rows = plan.expect("a hook has rows").filter.clone();
        self.exclusive().add_initializer(rows);
        self.hooks.initializers.push(hook);
        let mut aftermath = Aftermath::default();
        let cause = &|hook: &Hook, _: &_, _: &_| (hook.state == new).then_some(Cause::Existing);
        let rows = &whole_archetypes(self.storage());
        self.call_hooks(Occasion { role: Role::Initializer, rows, cause }, &mut aftermath);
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
    pub(super) fn admit_hook(&mut self, function: ErasedSystem, role: Role) -> Hook {
        self.exclusive();
        assert!(
            function.info.role != Role::Parallel,
            "a hook is called for every entity, one at a time: it cannot be `parallel`"
        );
        let state = self.scheduler.admit(&mut self.shared, &function, role, Subscription::Added);
        let hook = Hook { info: function.info, body: function.body, state };
        if let Some(refusal) = &self.scheduler.states[hook.state].refusal {
            std::panic::panic_any(refusal.clone());
        }
        let (state, data) = (&mut self.scheduler.states[hook.state], &self.shared.data);
        let concerns =
            state.row_plan(data).map_or_else(Vec::new, |plan| sparse_concerns(role, plan));
        state.is_transient = concerns.into_iter().any(|component| {
            let descriptor = &data.storage.components.info(component).descriptor;
            descriptor.transient && descriptor.clone.is_none()
        });
        self.hooks.any |= role != Role::Observer;
        hook
    }
}
