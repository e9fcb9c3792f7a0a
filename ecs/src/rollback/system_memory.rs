//! What systems remember from run to run, and what a load or a restore does to that.

use crate::component::ComponentIdx;
use crate::failure::Failure;
use crate::param::{LocalValue, LogId, ParamState, ResourceNews, ResourceSeen, Shared};
use crate::query::FilterMemory;
use crate::schedule::Scheduler;
use crate::storage::{Storage, Subscription, Turnover, Waiting};
use crate::support::Panics;
use crate::system::SystemState;

/// A snapshot's part of the scheduler.
#[derive(Clone, Default)]
pub(crate) struct SystemsMemory {
    /// By the serial of a state, one for each of its slots.
    states: foldhash::HashMap<u64, Vec<ParamMemory>>,
    /// Those that were waiting for the next run.
    failures: Vec<Failure>,
}

/// What one slot remembers.
#[derive(Clone, Default)]
enum ParamMemory {
    /// As at the start.
    #[default]
    Nothing,
    Filters(Vec<FilterMemory>),
    /// The version of an index that it saw last.
    IndexVersion(u64),
    /// With what it would have been told next.
    Resource(ResourceSeen, ResourceNews),
    Local(LocalValue),
    Reader(Waiting),
}

impl ParamState {
    fn remember(&self, world: &Shared) -> ParamMemory {
        let storage = &world.data.storage;
        match self {
            Self::Query { selection: Some(selection), .. } => ParamMemory::Filters(
                selection.filters.iter().map(|filter| filter.remember()).collect(),
            ),
            &Self::Lookup { seen: Some(seen), .. } => ParamMemory::IndexVersion(seen),
            &Self::Resource { component, seen, .. } => {
                ParamMemory::Resource(seen, seen.news(storage, component))
            }
            Self::Local(local) if local.is_rewound() => ParamMemory::Local(local.clone()),
            Self::Reader { parked: Some(waiting), .. } => ParamMemory::Reader(waiting.clone()),
            Self::Reader { log, reader, .. } => {
                ParamMemory::Reader(log.of(world).waiting(reader, storage.backlog))
            }
            _ => ParamMemory::Nothing,
        }
    }

    /// After the storage has been rewound. Without a memory, it takes that as an ordinary change, and
    /// so it does wherever `outside` names the component that it follows.
    fn rewind(
        &mut self,
        memory: Option<ParamMemory>,
        world: &mut Shared,
        turnover: &Turnover,
        outside: &dyn Fn(&Storage, ComponentIdx) -> bool,
    ) {
        let storage = &world.data.storage;
        match (self, memory) {
            (Self::Query { selection: Some(selection), .. }, memory) => {
                let is_rewound = memory.is_some();
                let mut saved =
                    if let Some(ParamMemory::Filters(saved)) = memory { saved } else { vec![] }
                        .into_iter();
                for filter in &mut selection.filters {
                    let saved = saved.next();
                    match is_rewound && !outside(storage, filter.component) {
                        true => filter.recall(saved, storage),
                        false => filter.after_rewind(storage, turnover),
                    }
                }
            }
            (&mut Self::Lookup { index, ref mut seen, .. }, memory) => {
                let is_rewound = !world.indexes.at(index).is_transient(storage, turnover);
                *seen = match memory {
                    Some(ParamMemory::IndexVersion(seen)) if is_rewound => Some(seen),
                    _ => None,
                };
            }
            (&mut Self::Resource { component, ref mut seen, .. }, Some(memory)) => {
                *seen = match memory {
                    ParamMemory::Resource(seen, _) if turnover.is_transient(storage, component) => {
                        seen
                    }
                    ParamMemory::Resource(_, untold) => {
                        ResourceSeen::now(storage, component).except(untold)
                    }
                    _ => ResourceSeen::NEVER,
                };
            }
            (Self::Local(local), Some(ParamMemory::Local(saved))) => *local = saved,
            (Self::Local(local), Some(_)) if local.is_rewound() => _ = local.value.take(),
            (Self::Reader { log, reader, parked, .. }, Some(memory))
                if log.component().is_none_or(|component| !outside(storage, component)) =>
            {
                let waiting = match memory {
                    ParamMemory::Reader(saved) => saved,
                    _ => Waiting::default(),
                };
                *parked = None;
                let backlog = storage.backlog;
                let log = log.of_mut(world);
                log.readers_mut().set_waiting(reader, waiting, backlog);
                log.trim(backlog);
            }
            _ => {}
        }
    }
}

impl SystemState {
    /// For a function that `run` had yet to meet at the snapshot: it subscribes when it is next passed.
    fn suspend(&mut self) {
        self.is_suspended = true;
        for slot in &mut self.slots {
            if let ParamState::Reader { reader, .. } = slot {
                reader.suspend();
            }
        }
    }

    #[cold]
    pub fn resume(&mut self, world: &mut Shared) {
        self.is_suspended = false;
        let backlog = world.data.storage.backlog;
        for slot in &mut self.slots {
            if let ParamState::Reader { log, reader, .. } = slot {
                log.of_mut(world).readers_mut().set_waiting(reader, Waiting::default(), backlog);
            }
        }
    }
}

impl Scheduler {
    pub(crate) fn remember(&self, world: &Shared) -> SystemsMemory {
        let remember = |state: &SystemState| {
            (state.serial, state.slots.iter().map(|slot| slot.remember(world)).collect())
        };
        let known =
            |state: &&SystemState| state.has_memory() && !state.is_transient && !state.is_suspended;
        let states = self.states.iter().filter(known).map(remember).collect();
        SystemsMemory { states, failures: self.failures.clone() }
    }

    /// Whether a system that is rewound would be told that an index has not changed.
    pub(crate) fn has_seen(&self, world: &Shared) -> foldhash::HashSet<usize> {
        let slots =
            self.states.iter().filter(|state| !state.is_transient).flat_map(|state| &state.slots);
        let current = |need: &ParamState| match *need {
            ParamState::Lookup { index, seen, .. } => {
                (seen == Some(world.indexes.at(index).version())).then_some(index)
            }
            _ => None,
        };
        slots.filter_map(current).collect()
    }

    /// The components whose readers and filters take a rewind as an ordinary change.
    pub(crate) fn followed_through(
        &self,
        storage: &Storage,
        turnover: &Turnover,
    ) -> Vec<ComponentIdx> {
        let mut followed = Vec::new();
        for state in &self.states {
            let mut follow = |component| {
                if state.is_transient || turnover.is_transient(storage, component) {
                    followed.push(component);
                }
            };
            for slot in &state.slots {
                match slot {
                    ParamState::Query { selection: Some(selection), .. } => {
                        selection.filters.iter().for_each(|filter| follow(filter.component))
                    }
                    &ParamState::Reader { log: LogId::Removals(component), .. } => {
                        follow(component)
                    }
                    _ => {}
                }
            }
        }
        followed.sort_unstable();
        followed.dedup();
        followed
    }

    /// Just before the rows are replaced.
    pub(crate) fn before_rewind(&mut self, storage: &Storage, turnover: &Turnover) {
        for state in &mut self.states {
            for slot in &mut state.slots {
                let ParamState::Query { selection: Some(selection), .. } = slot else {
                    continue;
                };
                for filter in &mut selection.filters {
                    if state.is_transient || turnover.is_transient(storage, filter.component) {
                        filter.before_rewind(storage, turnover);
                    }
                }
            }
        }
    }

    /// Just after. Without a snapshot's memory it is a new start, except for `Local`s and failures.
    pub(crate) fn rewind(
        &mut self,
        world: &mut Shared,
        mut to: Option<SystemsMemory>,
        turnover: &Turnover,
        panics: &mut Panics,
    ) {
        let is_file = to.is_none();
        let outside =
            |storage: &Storage, component| !is_file && turnover.is_transient(storage, component);
        for state in self.states.iter_mut().filter(|state| state.has_memory()) {
            let saved = to.as_mut().and_then(|memory| memory.states.remove(&state.serial));
            let is_unmet = match is_file {
                true => state.is_suspended,
                false => saved.is_none() && state.subscription == Subscription::Passed,
            };
            if state.is_suspended {
                state.resume(world);
            }
            let mut saved = saved.into_iter().flatten();
            for slot in &mut state.slots {
                let stays = state.is_transient || is_file && matches!(slot, ParamState::Local(_));
                let memory = (!stays).then(|| saved.next().unwrap_or_default());
                panics.catch(|| slot.rewind(memory, world, turnover, &outside));
            }
            if is_unmet {
                panics.catch(|| state.suspend());
            }
        }
        if let Some(memory) = &mut to {
            self.failures = std::mem::take(&mut memory.failures);
        }
        panics.catch(|| self.route_events(world));
        panics.catch(|| drop(to));
    }

    /// Refuses a save that would lose what an added system remembers.
    #[cfg(feature = "serde")]
    pub(crate) fn check_saveable(&self, world: &Shared) -> Result<(), crate::save::SaveError> {
        use crate::save::SaveError;
        let is_kept =
            |state: &&SystemState| state.subscription == Subscription::Added && !state.is_transient;
        for state in self.states.iter().filter(is_kept) {
            for slot in &state.slots {
                match slot {
                    ParamState::Local(local) if local.is_rewound() => {
                        return Err(SaveError::Local { system: state.name() });
                    }
                    ParamState::Reader {
                        log: log @ LogId::Events(channel),
                        reader,
                        parked,
                        ..
                    } if !world.events.transient.contains(*channel as u32)
                        && (log.of(world).readers().unread(reader) > 0
                            || parked.as_ref().is_some_and(|waiting| !waiting.is_empty())) =>
                    {
                        let event = log.name(world);
                        return Err(SaveError::UnreadEvents { event, reader: state.name() });
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
