//! What a world keeps for each of a system's parameters, and how that is brought up to date.

#![allow(unsafe_code, reason = "uses plans and indexes under the system's claims")]

use super::local::LocalValue;
use super::resources::{ResourceNews, ResourceSeen};
use super::shared::Shared;
use super::tick::Tick;
use crate::borrow::Site;
use crate::component::ComponentIdx;
use crate::entity::Location;
use crate::failure::Failure;
use crate::index::Opened;
use crate::query::{Plan, PlanRef, Selection, Span, View, WorldData};
use crate::rules::Mode;
use crate::storage::{AnyLog, ReadPosition, Waiting};

pub(crate) type RowName = fn() -> &'static str;

/// One of a system's slots.
pub(crate) enum ParamState {
    Query {
        plan: PlanRef,
        selection: Option<Selection>,
        /// For a plain `Single`, whose query must have one row.
        single: Option<RowName>,
    },
    /// `seen` is the index's version at the last run.
    Lookup {
        plan: PlanRef,
        index: usize,
        seen: Option<u64>,
        changed: bool,
    },
    Resource {
        component: ComponentIdx,
        mode: Mode,
        optional: bool,
        seen: ResourceSeen,
        /// What the present call is told.
        news: ResourceNews,
    },
    Local(LocalValue),
    Commands,
    EventWriter {
        channel: usize,
    },
    Reader {
        log: LogId,
        reader: ReadPosition,
        /// In a row system, the end of the log as the call began. All before it counts as read.
        read_up_to: Option<u64>,
        /// While `in_state` shuts it off from new events: those that it had yet to read.
        parked: Option<Waiting>,
    },
}

/// What a reader reads.
#[derive(Clone, Copy)]
pub(crate) enum LogId {
    Events(usize),
    Removals(ComponentIdx),
}

impl LogId {
    pub fn of(self, world: &Shared) -> &dyn AnyLog {
        match self {
            Self::Events(channel) => world.events.channels[channel].log(),
            Self::Removals(component) => {
                world.data.storage.removals(component).expect("it has a reader")
            }
        }
    }

    pub fn of_mut(self, world: &mut Shared) -> &mut dyn AnyLog {
        match self {
            Self::Events(channel) => world.events.channels[channel].log_mut(),
            Self::Removals(component) => world.data.storage.removals_mut(component),
        }
    }

    pub fn component(self) -> Option<ComponentIdx> {
        if let Self::Removals(component) = self { Some(component) } else { None }
    }

    pub fn name(self, world: &Shared) -> String {
        match self {
            Self::Events(channel) => world.events.channels[channel].name(),
            Self::Removals(component) => {
                format!("Removed<{}>", world.data.storage.components.info(component).name)
            }
        }
    }
}

/// A row system's own rows. Their query is its last slot.
pub(crate) struct SystemRows {
    pub plan: PlanRef,
    pub ordering: Option<RowOrdering>,
}

/// `order = ..`: the rows are listed before the system starts, so that it may write their keys.
pub(crate) struct RowOrdering {
    pub index: usize,
    pub keys: PlanRef,
    pub spans: Vec<Span>,
    /// With `due = ..`, the resource `Tick`, up to which the members are listed.
    pub clock: Option<ComponentIdx>,
}

impl SystemRows {
    /// The rows that pass its change filters, if it has any.
    #[inline]
    pub fn selected(slots: &[ParamState]) -> Option<&[Span]> {
        match slots.last()? {
            ParamState::Query { selection: Some(selection), .. } => Some(&selection.spans),
            _ => None,
        }
    }
}

impl RowOrdering {
    pub fn list(&mut self, world: &Shared, rows: PlanRef, site: Site) {
        let (data, index) = (&world.data, world.indexes.at(self.index));
        // SAFETY: the plans and the index are this world's, and the key parts are claimed before
        // they are read, on the system's thread. No system is running that could write the clock.
        unsafe {
            let (keys, rows) = (self.keys.get(data), rows.get(data));
            let _hold = data.ledger.file(&data.storage, keys.wants(), site);
            index.refresh(data);
            self.spans.clear();
            let list = &mut |members: &[Location]| {
                for at in members {
                    rows.push_rows(&mut self.spans, at.archetype, at.row..at.row + 1);
                }
            };
            let now = self.clock.and_then(|clock| data.storage.resource(clock));
            index.engine().in_order(now.map(|now| now.cast::<Tick>().read().0), list);
            rows.narrow(&mut self.spans, &data.storage);
        }
    }
}

impl ParamState {
    /// The plan of a query that has caught up, and its rows if they are not all of the plan's.
    #[inline]
    pub fn rows<'a>(&'a self, data: &'a WorldData) -> (&'a Plan, Option<&'a [Span]>) {
        let Self::Query { plan, selection, .. } = self else {
            unreachable!("the slot is no query's")
        };
        // SAFETY: the plan is this world's, and `data` stays borrowed.
        (unsafe { plan.get(data) }, selection.as_ref().map(|selection| &selection.spans[..]))
    }

    #[inline]
    pub fn view<'a>(&'a self, data: &'a WorldData) -> View<'a> {
        let (plan, listed) = self.rows(data);
        View::new(data, plan, listed)
    }

    /// # Safety
    /// It is a lookup that has caught up, and whose claims stand.
    pub unsafe fn opened<'a>(&self, world: &'a Shared) -> Opened<'a> {
        let &Self::Lookup { plan, index, .. } = self else {
            unreachable!("the slot is no lookup's")
        };
        // SAFETY: the caller's promise.
        unsafe { Opened::claimed(&world.data, plan.get(&world.data), world.indexes.at(index)) }
    }

    /// The system's claims stand.
    pub fn catch_up(
        &mut self,
        world: &mut Shared,
        system: fn() -> &'static str,
        failures: &mut Vec<Failure>,
    ) {
        let storage = &world.data.storage;
        match self {
            Self::Query { plan, selection: Some(selection), .. } => {
                // SAFETY: the plan is this world's, and selecting creates no archetype.
                let plan = unsafe { plan.get(&world.data) };
                selection.select(&mut world.data.storage, plan);
            }
            Self::Lookup { index, seen, changed, .. } => {
                let index = world.indexes.at(*index);
                // SAFETY: the key parts are claimed, and this is the system's thread.
                unsafe { index.refresh(&world.data) };
                let now = Some(index.version());
                index.is_awaited.set(true);
                *changed = std::mem::replace(seen, now) != now;
            }
            Self::Resource { component, seen, news, .. } => {
                *news = seen.news(storage, *component);
                *seen = ResourceSeen::now(storage, *component);
            }
            Self::Reader { log, reader, read_up_to, .. } => {
                let backlog = storage.backlog;
                let readers = log.of_mut(world).readers_mut();
                *read_up_to = read_up_to.and(Some(readers.end));
                let lost = readers.take_lost(reader, backlog);
                if lost > 0 {
                    failures.push(Failure::Overflow {
                        system: system(),
                        notice: log.name(world),
                        lost,
                    });
                }
            }
            _ => {}
        }
    }

    pub fn finish(&mut self, world: &mut Shared) {
        match self {
            Self::Query { plan, selection: Some(selection), .. } => {
                // SAFETY: the plan is this world's, and absorbing creates no archetype.
                let plan = unsafe { plan.get(&world.data) };
                selection.absorb(&mut world.data.storage, plan);
            }
            Self::EventWriter { channel } => {
                world.events.channels[*channel].settle(world.data.storage.backlog)
            }
            // A system is not told of its own writes.
            Self::Resource { component, seen, .. } => {
                *seen = ResourceSeen::now(&world.data.storage, *component)
            }
            Self::Reader { log, reader, read_up_to, .. } => {
                let backlog = world.data.storage.backlog;
                read_up_to.inspect(|&end| reader.advance_to(end));
                reader.drop_read();
                log.of_mut(world).trim(backlog);
            }
            _ => {}
        }
    }

    /// Opens a reader of events, or shuts it off.
    pub fn set_listening(&mut self, world: &mut Shared, listens: bool) {
        let Self::Reader { log: log @ LogId::Events(_), reader, parked, .. } = self else { return };
        let (backlog, log) = (world.data.storage.backlog, log.of_mut(world));
        if let Some(waiting) = parked.take_if(|_| listens) {
            log.readers_mut().set_waiting(reader, waiting, backlog);
        } else if !listens && parked.is_none() {
            *parked = Some(log.waiting(reader, backlog).timeless());
            reader.suspend();
        }
    }

    /// Ends its subscriptions, and drops what was kept for it alone.
    pub fn release(self, world: &mut Shared) {
        let storage = &mut world.data.storage;
        let backlog = storage.backlog;
        match self {
            Self::Query { selection: Some(selection), .. } => selection.unsubscribe(storage),
            Self::Reader { log, reader, .. } => {
                drop(reader);
                log.of_mut(world).trim(backlog);
            }
            _ => {}
        }
    }
}
