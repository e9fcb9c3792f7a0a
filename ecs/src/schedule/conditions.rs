//! Skipping systems: `run_if`, `in_state`, and conditions that are made of others.

use super::system_list::{ListItem, SystemList, Systems};
use crate::component::{State, StateValue};
use crate::param::Res;
use crate::system::{ErasedSystem, Function, Params};

/// A read-only system that returns a `bool`, for [`run_if`](RunIf::run_if). [`when`](crate::when)
/// has some that are ready-made. `M` is inferred. It is sealed.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::when::{exists, not};
///
/// #[derive(Resource)] struct Boss { health: u32 }
///
/// fn is_beaten(boss: Res<Boss>) -> bool { boss.health == 0 }
/// fn open_the_gate() {}
///
/// let mut world = World::new();
/// world.run(open_the_gate.run_if(not(exists::<Boss>).or(is_beaten)))?;
/// # Ok::<(), RunError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    note = "a condition is a function of read-only system parameters that returns `bool`"
)]
pub trait Condition<M>: Sized + Send + 'static {
    #[doc(hidden)]
    fn combined(self) -> Combined;

    /// Holds if both do. `second` is asked only if this one holds.
    fn and<N>(self, second: impl Condition<N>) -> Combined {
        self.combined().both(second.combined())
    }

    /// Holds if either does. `second` is asked only if this one does not hold.
    fn or<N>(self, second: impl Condition<N>) -> Combined {
        self.combined().negated().both(second.combined().negated()).negated()
    }
}

impl<F: Function<P, bool>, P: Params + 'static> Condition<fn(P)> for F {
    fn combined(self) -> Combined {
        Combined::of(ErasedSystem::condition(self))
    }
}

/// A [`Condition`] that is made of any others. If one that it asks cannot run, for want of a
/// resource, then neither it nor its opposite holds.
#[derive(Debug)]
#[must_use = "give it to `run_if`"]
pub struct Combined(Vec<ListItem>);

#[diagnostic::do_not_recommend]
impl Condition<Self> for Combined {
    fn combined(self) -> Self {
        self
    }
}

impl Combined {
    fn of(function: ErasedSystem) -> Self {
        Self(vec![ListItem::Condition(function)])
    }

    pub(crate) fn negated(mut self) -> Self {
        self.0.push(ListItem::Not);
        self
    }

    fn both(mut self, mut second: Self) -> Self {
        self.0.push(ListItem::If);
        self.0.append(&mut second.0);
        self.0.push(ListItem::And);
        self
    }
}

/// Systems with conditions. See [`RunIf`].
#[derive(Debug)]
#[must_use = "give it to `run` or `add_systems`"]
pub struct Conditional {
    /// Each condition, followed by its `If` or `InState`.
    conditions: Vec<ListItem>,
    count: usize,
    systems: SystemList,
}

impl Conditional {
    fn of(systems: SystemList) -> Self {
        Self { conditions: Vec::new(), count: 0, systems }
    }

    fn under(mut self, mut condition: Combined, opening: ListItem) -> Self {
        self.conditions.append(&mut condition.0);
        self.conditions.push(opening);
        self.count += 1;
        self
    }

    /// Adds a condition, which is asked only if the earlier ones hold.
    pub fn run_if<N>(self, condition: impl Condition<N>) -> Self {
        self.under(condition.combined(), ListItem::If)
    }

    /// See [`RunIf::in_state`].
    pub fn in_state<S: State>(self, value: S) -> Self {
        let opening = ListItem::InState(StateValue::of(value.clone()));
        let holds = move |state: Option<Res<S>>| state.is_some_and(|state| *state == value);
        self.under(holds.combined(), opening)
    }
}

#[diagnostic::do_not_recommend]
impl Systems<Conditional> for Conditional {
    fn list(mut self, items: &mut Vec<ListItem>) {
        items.append(&mut self.conditions);
        items.append(&mut self.systems.0);
        (0..self.count).for_each(|_| items.push(ListItem::EndIf));
    }
}

/// Gives `run_if` and `in_state` to a system, a schedule, or a tuple of them.
pub trait RunIf<M>: Systems<M> + Sized {
    /// Skips them all, and their sync points, unless `condition` returns true. It only reads, and
    /// is asked once, just before the first of them. A skipped system misses no event or change.
    fn run_if<N>(self, condition: impl Condition<N>) -> Conditional {
        Conditional::of(SystemList::new(self)).run_if(condition)
    }

    /// Skips them all unless a [`State`] has this value.
    ///
    /// Their readers do not get the events that are sent while it has another value, or none. So a
    /// click in the menu never reaches the game, and does not hold up a save. They miss no removal
    /// or change.
    fn in_state<S: State>(self, value: S) -> Conditional {
        Conditional::of(SystemList::new(self)).in_state(value)
    }
}

impl<M, S: Systems<M>> RunIf<M> for S {}
