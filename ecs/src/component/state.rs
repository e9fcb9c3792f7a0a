//! Resources that are states, and the component that ties an entity to one.

#![allow(unsafe_code, reason = "compares states without their type")]

use super::{Component, Describe, Descriptor, Mutable, Resource, Stored};
use crate::support::{CloneInto, Values};
use std::any::Any;

/// A resource that is marked `#[resource(state)]`, such as the phase of a game. Systems read it with
/// `Res`, and only [`set_state`](crate::World::set_state) and
/// [`clear_state`](crate::World::clear_state) change it.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Resource, Clone, PartialEq)]
/// #[resource(state)]
/// enum Phase { Menu, Playing }
///
/// fn build_level(mut commands: Commands) {
///     commands.spawn(DespawnOnExit(Phase::Playing));
/// }
/// fn fight() {}
///
/// let mut world = World::new();
/// world.on_enter(Phase::Playing, build_level);
/// world.add_systems(fight.in_state(Phase::Playing));
///
/// world.set_state(Phase::Playing)?;
/// assert_eq!(world.len(), 1);
/// world.set_state(Phase::Menu)?;
/// assert!(world.is_empty());
/// # Ok::<(), RunError>(())
/// ```
///
/// # Safety
/// Derive it. What [`Stored`] demands must hold for its `DespawnOnExit`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state",
    note = "add `#[derive(Resource, Clone, PartialEq)]` and `#[resource(state)]` to it"
)]
pub unsafe trait State: Resource + Clone + PartialEq + Send + Sync {
    #[doc(hidden)]
    const DESPAWN_ON_EXIT: Describe<DespawnOnExit<Self>>;
}

/// Despawns its entity when the [`State`] leaves this value, even if the entity is disabled or unloaded.
///
/// Snapshots and copies hold it, and files do if they hold the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[repr(transparent)]
pub struct DespawnOnExit<S>(pub S);

// SAFETY: `State` promises it.
unsafe impl<S: State> Stored for DespawnOnExit<S> {
    const DESCRIBE: Describe<Self> = S::DESPAWN_ON_EXIT;
}

#[diagnostic::do_not_recommend]
impl<S: State> Component for DespawnOnExit<S> {}
#[diagnostic::do_not_recommend]
impl<S: State> Mutable for DespawnOnExit<S> {}

/// A state, without its type.
#[derive(Debug)]
pub(crate) struct StateInfo {
    /// # Safety
    /// Each pointer is to a value of the state, or to its `DespawnOnExit`, which nothing writes.
    pub equal: unsafe fn(*const u8, *const u8) -> bool,
    pub clone: CloneInto,
    pub despawn_on_exit: fn() -> &'static Descriptor,
}

impl<S: State> Describe<S> {
    /// It is a state.
    pub const fn state(mut self) -> Self {
        self.0.label.state = true;
        self.0.state = Some(
            const {
                &StateInfo {
                    // SAFETY: see `equal`.
                    equal: |one, other| unsafe { *one.cast::<S>() == *other.cast::<S>() },
                    clone: Values::clone_into::<S>,
                    despawn_on_exit: Descriptor::of::<DespawnOnExit<S>>,
                }
            },
        );
        self
    }
}

impl<S: State> Describe<DespawnOnExit<S>> {
    /// What every `DespawnOnExit` has. Its state's derive adds the rest.
    pub const DESPAWN_ON_EXIT: Self = {
        let mut tie = Self::component("DespawnOnExit", module_path!(), true).cloned().neutral();
        tie.0.tied_to = Some(Descriptor::of::<S>);
        tie
    };
}

/// A value of any state.
#[derive(Debug)]
pub struct StateValue {
    pub(crate) descriptor: &'static Descriptor,
    value: Box<dyn Any + Send + Sync>,
}

impl StateValue {
    pub(crate) fn of<S: State>(value: S) -> Self {
        Self { descriptor: Descriptor::of::<S>(), value: Box::new(value) }
    }

    /// The address of the value.
    pub(crate) fn start(&self) -> *const u8 {
        std::ptr::from_ref(&*self.value).cast()
    }
}

impl PartialEq for StateValue {
    fn eq(&self, other: &Self) -> bool {
        let info =
            self.descriptor.state.filter(|_| self.descriptor.item.id == other.descriptor.item.id);
        // SAFETY: both are values of that state.
        info.is_some_and(|info| unsafe { (info.equal)(self.start(), other.start()) })
    }
}
