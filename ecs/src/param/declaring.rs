//! A system's first meeting with a world: each parameter says what it needs.

use super::resources::{ResourceNews, ResourceSeen};
use super::shared::Shared;
use super::state::{LogId, ParamState, RowName, RowOrdering, SystemRows};
use crate::component::{ComponentIdx, Descriptor};
use crate::index::{Blueprint, WorldIndex};
use crate::query::{Passing, PlanBuilder, PlanRef, Request, Selection};
use crate::rules::Mode;
use crate::storage::{RowFilter, Subscription};

/// Collects a system's needs, a slot for each parameter in the order of their declaration.
pub struct Needs<'a> {
    pub(crate) world: &'a mut Shared,
    /// Each with the number of its parameter.
    pub(crate) slots: Vec<(u8, ParamState)>,
    pub(crate) rows: Option<SystemRows>,
    pub(crate) ordering: Option<RowOrdering>,
    /// The parameter that is being declared, counted from 1.
    pub(crate) parameter: u8,
    /// Whether rows are matched even if no parameter is a row's.
    pub(crate) always_rows: bool,
    pub(crate) is_row_system: bool,
    /// The type in an observer's `On`.
    pub(crate) observed: Option<std::any::TypeId>,
    pub(crate) subscription: Subscription,
}

impl Needs<'_> {
    pub(crate) fn add(&mut self, need: ParamState) {
        self.slots.push((self.parameter, need));
    }

    pub(crate) fn rows(&mut self, ask: fn(&mut PlanBuilder<'_>)) {
        let mut builder = PlanBuilder::new(&self.world.data);
        if self.always_rows {
            // To a hook, a disabled entity is like any other.
            builder.require(RowFilter::Allow(ComponentIdx::DISABLED));
        }
        ask(&mut builder);
        let ordering = self.ordering.take();
        if let Some(ordering) = &ordering {
            builder.require(self.world.indexes.at(ordering.index).spec.members.clone());
        }
        let PlanBuilder { request, change_filters, .. } = builder;
        self.parameter = 0;
        let plan = self.add_query(request, change_filters, None);
        self.rows = Some(SystemRows { plan, ordering });
    }

    /// With `only_due`, the rows end at the present `Tick`.
    pub(crate) fn order(&mut self, index: &Blueprint, only_due: bool) {
        let Shared { data, indexes, .. } = &*self.world;
        let index = indexes.of(index, &data.storage.components);
        self.ordering = Some(RowOrdering {
            index: index.position,
            keys: index.keys_plan(data),
            spans: Vec::new(),
            clock: only_due.then(|| data.storage.components.of::<super::Tick>()),
        });
    }

    pub(crate) fn query(&mut self, ask: fn(&mut PlanBuilder<'_>), single: Option<RowName>) {
        let PlanBuilder { request, change_filters, .. } = PlanBuilder::asked(&self.world.data, ask);
        self.add_query(request, change_filters, single);
    }

    fn add_query(
        &mut self,
        request: Request,
        change_filters: Vec<(ComponentIdx, Passing)>,
        single: Option<RowName>,
    ) -> PlanRef {
        let plan = self.world.data.intern_plan(request);
        let selection = Selection::subscribe(change_filters, &mut self.world.data.storage);
        self.add(ParamState::Query { plan, selection, single });
        plan
    }

    pub(crate) fn lookup(&mut self, index: &Blueprint, ask: fn(&mut PlanBuilder<'_>, &WorldIndex)) {
        let Shared { data, indexes, .. } = &*self.world;
        let index = indexes.of(index, &data.storage.components);
        let plan = data.intern_plan(PlanBuilder::asked(data, |plan| ask(plan, index)).request);
        self.add(ParamState::Lookup { plan, index: index.position, seen: None, changed: true });
    }

    pub(crate) fn resource(&mut self, resource: &Descriptor, mode: Mode, optional: bool) {
        let component = self.world.data.storage.components.described(resource);
        let (seen, news) = (ResourceSeen::NEVER, ResourceNews::Added);
        self.add(ParamState::Resource { component, mode, optional, seen, news });
    }

    pub(crate) fn event_writer<E: Send + Sync + 'static>(&mut self) {
        let channel = self.world.events.open::<E>();
        self.add(ParamState::EventWriter { channel });
    }

    pub(crate) fn event_reader<E: Send + Sync + 'static>(&mut self) {
        let channel = self.world.events.open::<E>();
        self.reader(LogId::Events(channel));
    }

    pub(crate) fn removals(&mut self, component: &Descriptor) {
        self.reader(LogId::Removals(self.world.data.storage.components.described(component)));
    }

    fn reader(&mut self, log: LogId) {
        let reader = log.of_mut(self.world).readers_mut().subscribe(self.subscription);
        let read_up_to = self.is_row_system.then_some(0);
        self.add(ParamState::Reader { log, reader, read_up_to, parked: None });
    }
}
