//! The values of states that systems are tied to, and which readers those shut off from events.

use super::scheduler::{Retention, Scheduler};
use super::system_list::{KnownItem, ListItem};
use crate::component::{ComponentIdx, StateValue};
use crate::param::Shared;
use crate::storage::Storage;

#[derive(Default)]
pub(crate) struct StateValues {
    /// Each value that `in_state`, `on_enter` or `on_exit` has named.
    all: Vec<StateValue>,
    /// Each system and schedule that was passed to `run`, with the values that it stood under.
    passed: foldhash::HashSet<(KnownItem, Vec<usize>)>,
}

impl StateValues {
    pub fn number(&mut self, value: StateValue) -> usize {
        self.all.iter().position(|known| *known == value).unwrap_or_else(|| {
            self.all.push(value);
            self.all.len() - 1
        })
    }

    /// The number of the value that a state has now, if that has one.
    pub fn current(&self, state: ComponentIdx, storage: &Storage) -> Option<usize> {
        self.all.iter().position(|value| storage.state_of(value) == state && storage.is_in(value))
    }

    /// Gives whether the list has put a system or a schedule in a new place.
    pub(super) fn note_run(&mut self, items: &[KnownItem], retention: Retention) -> bool {
        let (mut under, before) = (Under::default(), self.passed.len());
        for &item in items {
            under.pass(item);
            let is_kept = item.state().is_some() && retention != Retention::Once;
            if is_kept || matches!(item, ListItem::Schedule(_)) {
                self.passed.insert((item, under.values().collect()));
            }
        }
        self.passed.len() > before
    }
}

/// The open `If`s at some point of a list. Those of `in_state` have the number of their value.
#[derive(Default)]
struct Under(Vec<Option<usize>>);

impl Under {
    fn pass(&mut self, item: KnownItem) {
        match item {
            ListItem::If => self.0.push(None),
            ListItem::InState(value) => self.0.push(Some(value)),
            ListItem::EndIf | ListItem::And => _ = self.0.pop(),
            _ => {}
        }
    }

    fn values(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flatten().copied()
    }
}

impl Scheduler {
    /// Shuts a system's readers off from events if each place in which it stands is under an
    /// `in_state` that does not hold, and opens all others. Call it whenever that may have changed.
    pub fn route_events(&mut self, world: &mut Shared) {
        let StateValues { all: values, passed } = &self.state_values;
        if values.is_empty() {
            return;
        }
        let holds = Vec::from_iter(values.iter().map(|value| world.data.storage.is_in(value)));
        // A schedule that stands nowhere yet may be run at any time.
        let mut is_placed = vec![false; self.schedules.all.len()];
        let mut place = |item: &KnownItem| {
            if let &ListItem::Schedule(schedule) = item {
                is_placed[schedule] = true;
            }
        };
        self.schedules.all.iter().for_each(|list| list.items.iter().for_each(&mut place));
        passed.iter().for_each(|(item, _)| place(item));

        let mut is_open = vec![None; self.states.len()];
        let mut follow = |root, values: &[usize]| {
            let mut under = Under(values.iter().copied().map(Some).collect());
            self.schedules.walk(&[root], &mut Vec::new(), &mut |item, _| {
                under.pass(item);
                if let Some(state) = item.state() {
                    *is_open[state].get_or_insert(false) |= under.values().all(|at| holds[at]);
                }
            });
        };
        for schedule in (0..is_placed.len()).filter(|&at| !is_placed[at]) {
            follow(ListItem::Schedule(schedule), &[]);
        }
        passed.iter().for_each(|(root, values)| follow(*root, values));
        for (state, is_open) in self.states.iter_mut().zip(is_open) {
            for slot in state.slots.iter_mut().filter(|_| !state.is_suspended) {
                slot.set_listening(world, is_open.unwrap_or(true));
            }
        }
    }
}
