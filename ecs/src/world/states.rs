//! Changing a state: `on_exit`, the despawns, the new value, `on_enter`.

use super::World;
use crate::component::{ComponentIdx, Descriptor, State, StateValue};
use crate::entity::Entity;
use crate::failure::{Failure, RunError};
use crate::schedule::{ListItem, Retention, ScheduleInfo, Systems};
use crate::support::{Panics, UnderWay, Values};
use std::collections::VecDeque;

/// The changes of state that were asked for during another.
#[derive(Default)]
pub(super) struct StateChanges {
    under_way: UnderWay,
    waiting: VecDeque<(ComponentIdx, Option<Values>)>,
}

/// The kinds of list. Reports show `OnEnter<Phase>`.
struct OnEnter<S = ()>(S);
struct OnExit<S = ()>(S);

impl World {
    /// Adds systems that run each time a [`State`] takes this value. They do not run now if it has
    /// the value already.
    #[track_caller]
    pub fn on_enter<S: State, M>(&mut self, value: S, systems: impl Systems<M>) {
        let list = ScheduleInfo::of_state::<OnEnter, OnEnter<S>>(self.state_number(value));
        systems.list(self.scheduler.given());
        self.add_given(list);
    }

    /// Adds systems that run each time a [`State`] is about to lose this value. They still see it,
    /// and the entities with its [`DespawnOnExit`](crate::DespawnOnExit).
    #[track_caller]
    pub fn on_exit<S: State, M>(&mut self, value: S, systems: impl Systems<M>) {
        let list = ScheduleInfo::of_state::<OnExit, OnExit<S>>(self.state_number(value));
        systems.list(self.scheduler.given());
        self.add_given(list);
    }

    fn state_number<S: State>(&mut self, value: S) -> usize {
        self.scheduler.state_values.number(StateValue::of(value))
    }

    /// Gives a [`State`] a value. The old value's `on_exit` systems run, the entities with its
    /// `DespawnOnExit` go, the value changes, and the new one's `on_enter` systems run. Nothing
    /// happens if the state has the value already.
    ///
    /// During another change of state it returns at once, and its own change follows that one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Resource, Clone, PartialEq)] #[resource(state)] struct Level(u8);
    ///
    /// let mut world = World::new();
    /// world.set_state(Level(1))?;
    /// let boss = world.spawn(DespawnOnExit(Level(1)));
    /// world.set_state(Level(2))?;
    /// assert!(!world.contains(boss));
    /// # Ok::<(), RunError>(())
    /// ```
    ///
    /// # Errors
    /// If any of those systems or their hooks failed. The state has changed all the same.
    #[track_caller]
    pub fn set_state<S: State>(&mut self, value: S) -> Result<(), RunError> {
        self.report_state_change(Descriptor::of::<S>(), Some(Values::from_vec(vec![value])))
    }

    /// Takes a [`State`] out of the world. Its value ends as in [`set_state`](Self::set_state), and
    /// none begins.
    #[track_caller]
    pub fn clear_state<S: State>(&mut self) -> Result<(), RunError> {
        self.report_state_change(Descriptor::of::<S>(), None)
    }

    #[track_caller]
    fn report_state_change(
        &mut self,
        state: &Descriptor,
        value: Option<Values>,
    ) -> Result<(), RunError> {
        let earlier = self.failures_so_far();
        let outcome = self.change_state(self.storage().components.described(state), value);
        self.failures_since(earlier, outcome)
    }

    /// It leaves the failures with the scheduler. `None` if the world was replaced.
    #[track_caller]
    pub(super) fn change_state(
        &mut self,
        state: ComponentIdx,
        value: Option<Values>,
    ) -> Option<()> {
        /// So many may follow from one another.
        const MOST_CHANGES: usize = 65_536;
        let changes = &mut self.state_changes;
        if changes.under_way.count() > 0 {
            changes.waiting.push_back((state, value));
            return Some(());
        }
        let _changing = changes.under_way.begin();
        // A panic may have left some.
        changes.waiting.clear();
        changes.waiting.push_back((state, value));
        for _ in 0..MOST_CHANGES {
            let Some((state, value)) = self.state_changes.waiting.pop_front() else { break };
            if !self.exclusive().state_is(state, value.as_ref()) {
                self.leave_and_enter(state, value)?;
            }
        }
        if let discarded @ 1.. = std::mem::take(&mut self.state_changes.waiting).len() {
            self.scheduler.failures.push(Failure::EndlessChain { discarded });
        }
        self.scheduler.limit_waiting_failures();
        Some(())
    }

    #[track_caller]
    fn leave_and_enter(&mut self, state: ComponentIdx, value: Option<Values>) -> Option<()> {
        let serial = self.shared.data.serial;
        self.run_state_list::<OnExit>(state)?;
        for entity in self.exclusive().tied_to_state(state, false) {
            // It is dead already if an ancestor came before it.
            _ = self.despawn(entity);
            (self.shared.data.serial == serial).then_some(())?;
        }
        let old = self.exclusive().replace_resource(state, value);
        self.scheduler.route_events(&mut self.shared);
        drop(old);
        self.run_state_list::<OnEnter>(state)
    }

    /// Before a rewind: the transient entities that are tied to the present value of a state.
    pub(crate) fn transient_ties(&mut self) -> Vec<(ComponentIdx, Entity)> {
        let storage = self.exclusive();
        let mut ties = Vec::new();
        for state in Vec::from_iter(storage.resources().map(|resource| resource.0)) {
            ties.extend(storage.tied_to_state(state, true).into_iter().map(|tied| (state, tied)));
        }
        ties
    }

    /// After it: despawns those whose state has another value now.
    pub(crate) fn despawn_untied(
        &mut self,
        ties: Vec<(ComponentIdx, Entity)>,
        panics: &mut Panics,
    ) {
        for (state, entity) in ties {
            if panics.catch(|| self.exclusive().is_tied(entity, state)) == Some(Some(false)) {
                panics.catch(|| self.despawn(entity));
            }
        }
    }

    /// Runs the list of this kind for the value that a state has now.
    #[track_caller]
    fn run_state_list<Kind: 'static>(&mut self, state: ComponentIdx) -> Option<()> {
        let value = self.scheduler.state_values.current(state, &self.shared.data.storage);
        let list = value.map(|value| ScheduleInfo::of_state::<Kind, Kind>(value));
        match list.filter(|&list| self.scheduler.schedules.find(list).is_some()) {
            Some(list) => self.carry_out(vec![ListItem::Schedule(list)], Retention::ByOccurrence),
            None => Some(()),
        }
    }
}
