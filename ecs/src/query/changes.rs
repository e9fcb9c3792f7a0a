//! Change filters. Each reader has its own trays in the journal, so it misses nothing however
//! rarely it runs, and its cost follows what was handed out.

use super::{Plan, PlanBuilder, Span};
use crate::component::{Component, ComponentIdx, Descriptor, WORLD_THREAD};
use crate::entity::{ArchetypeIdx, Entity};
use crate::storage::{Home, Shape, Storage, Tray, Watcher};
use crate::support::Values;
use std::ops::Range;
use std::rc::Rc;

/// What one change filter asks of the journal.
pub(crate) struct NoticeSpec {
    component: ComponentIdx,
    writes: bool,
    shadow: Option<Box<dyn Shadow>>,
}

impl NoticeSpec {
    pub fn added<T: Component>(builder: &mut PlanBuilder<'_>) -> Shape {
        Self { component: builder.component::<T>(), writes: false, shadow: None }.file(builder)
    }

    pub fn touched<T: Component>(builder: &mut PlanBuilder<'_>) -> Shape {
        Self { component: builder.component::<T>(), writes: true, shadow: None }.file(builder)
    }

    pub fn changed<T: Component + Clone + PartialEq>(builder: &mut PlanBuilder<'_>) -> Shape {
        let component = builder.component::<T>();
        builder.request.compared.push(component);
        let shadow = Box::new(Clones::<T> { pages: Vec::new(), home: Home::default() });
        Self { component, writes: true, shadow: Some(shadow) }.file(builder)
    }

    fn file(self, builder: &mut PlanBuilder<'_>) -> Shape {
        let shape = Shape::Noticed(self.component, builder.notices.len());
        builder.notices.push(self);
        shape
    }
}

/// The values that a `Changed` filter saw last.
trait Shadow {
    /// Compares these rows, remembers their values, and reports each that differs or is new.
    fn refresh(
        &mut self,
        column: &Values,
        entities: &[Entity],
        rows: Range<u32>,
        differs: &mut dyn FnMut(u32),
    );
    fn forget(&mut self, index: u32);
    fn forget_all(&mut self);
}

const PAGE: usize = 64;

/// By entity index, in pages, so that a rare component costs little in a large world.
struct Clones<T> {
    pages: Vec<Option<Box<[Option<T>]>>>,
    home: Home,
}

impl<T: Component + Clone + PartialEq> Shadow for Clones<T> {
    fn refresh(
        &mut self,
        column: &Values,
        entities: &[Entity],
        rows: Range<u32>,
        differs: &mut dyn FnMut(u32),
    ) {
        let (values, label) = (column.as_slice::<T>(), &Descriptor::of::<T>().label);
        if label.thread == Some(WORLD_THREAD) {
            self.home.settle_here(label.name);
        }
        for row in rows {
            let (index, value) = (entities[row as usize].index() as usize, &values[row as usize]);
            if self.pages.len() <= index / PAGE {
                self.pages.resize_with(index / PAGE + 1, || None);
            }
            let page =
                self.pages[index / PAGE].get_or_insert_with(|| (0..PAGE).map(|_| None).collect());
            match &mut page[index % PAGE] {
                Some(seen) if seen == value => continue,
                Some(seen) => seen.clone_from(value),
                unseen => *unseen = Some(value.clone()),
            }
            differs(row);
        }
    }

    fn forget(&mut self, index: u32) {
        if let Some(Some(page)) = self.pages.get_mut(index as usize / PAGE) {
            page[index as usize % PAGE] = None;
        }
    }

    fn forget_all(&mut self) {
        self.pages.clear();
    }
}

impl<T> Drop for Clones<T> {
    fn drop(&mut self) {
        if !self.home.is_here() {
            std::mem::forget(std::mem::take(&mut self.pages));
        }
    }
}

/// One change filter of one system.
struct Notice {
    component: ComponentIdx,
    gains: Rc<Tray>,
    writes: Option<Rc<Watcher>>,
    /// With the tray of the entities that lost the component.
    shadow: Option<(Box<dyn Shadow>, Rc<Tray>)>,
    /// The storage's count of rewinds when it last caught up. `None` makes everything new.
    rewinds: Option<u64>,
    noted: Vec<(ArchetypeIdx, Range<u32>)>,
    lost: Vec<u32>,
    spans: Vec<Span>,
}

impl Notice {
    fn new(spec: NoticeSpec, storage: &mut Storage) -> Self {
        let NoticeSpec { component, writes, shadow } = spec;
        Self {
            component,
            gains: storage.follow(component, true),
            writes: writes.then(|| storage.watch(Shape::With(component), vec![component], true)),
            shadow: shadow.map(|shadow| (shadow, storage.follow(component, false))),
            rewinds: None,
            noted: Vec::new(),
            lost: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// Empties the trays into `spans`. If user code panics, everything is new the next time.
    fn catch_up(&mut self, storage: &mut Storage, plan: &Plan) {
        let everything = self.rewinds.take() != Some(storage.rewinds);
        self.collect(storage, everything);
        self.spans.clear();
        let mut found = |archetype, rows| self.spans.extend(Span::new(plan, archetype, rows));
        match &mut self.shadow {
            None => self.noted.drain(..).for_each(|(archetype, rows)| found(archetype, rows)),
            Some((shadow, losses)) => {
                self.lost.clear();
                losses.drain(|notes| self.lost.extend(notes.listed));
                self.lost.iter().for_each(|&index| shadow.forget(index));
                if everything {
                    shadow.forget_all();
                }
                for (at, rows) in self.noted.drain(..) {
                    storage.with_values(at, self.component, |column, entities| {
                        shadow.refresh(column, entities, rows, &mut |row| found(at, row..row + 1));
                    });
                }
            }
        }
        Span::normalize(&mut self.spans);
        self.rewinds = Some(storage.rewinds);
    }

    fn collect(&mut self, storage: &Storage, everything: bool) {
        let whole = |at| (at, 0..storage.archetype(at).len() as u32);
        let row = |&index: &u32| {
            let (_, at) = storage.entities.occupant(index)?;
            storage.place(self.component, at.archetype).map(|_| (at.archetype, at.row..at.row + 1))
        };
        self.noted.clear();
        self.gains.drain(|notes| self.noted.extend(notes.listed.iter().filter_map(row)));
        if let Some(writes) = &self.writes {
            writes.drain(|notes| {
                self.noted.extend(notes.listed.iter().filter_map(row));
                self.noted.extend((notes.tail == 0).then(|| whole(notes.archetype)));
            });
        }
        if everything {
            self.noted.clear();
            self.noted
                .extend(storage.archetypes_having(self.component).iter().map(|&at| whole(at)));
        }
        self.noted.retain(|(_, rows)| !rows.is_empty());
    }
}

/// A query's change filters, and the rows that pass them in this run.
pub(crate) struct Selection {
    notices: Vec<Notice>,
    pub spans: Vec<Span>,
}

impl Selection {
    /// Takes the builder's change filters, to be subscribed once the storage is free.
    pub fn specs(builder: &mut PlanBuilder<'_>) -> Vec<NoticeSpec> {
        std::mem::take(&mut builder.notices)
    }

    pub fn subscribe(specs: Vec<NoticeSpec>, storage: &mut Storage) -> Option<Self> {
        let notices: Vec<_> = specs.into_iter().map(|spec| Notice::new(spec, storage)).collect();
        (!notices.is_empty()).then_some(Self { notices, spans: Vec::new() })
    }

    /// The components whose writers it must not overtake.
    pub fn observed(&self) -> impl Iterator<Item = ComponentIdx> {
        self.notices.iter().filter(|notice| notice.writes.is_some()).map(|notice| notice.component)
    }

    /// Finds the rows for this run.
    pub fn select(&mut self, storage: &mut Storage, plan: &Plan) {
        self.notices.iter_mut().for_each(|notice| notice.catch_up(storage, plan));
        let spans = self.passing(&plan.shape, storage, plan);
        self.spans = spans.unwrap_or_else(|| Self::whole(&plan.shape, storage, plan));
    }

    /// After the run: takes in the system's own writes, so that they are not reported to it.
    pub fn absorb(&mut self, storage: &mut Storage, plan: &Plan) {
        let written =
            |notice: &&mut Notice| notice.writes.as_ref().is_some_and(|writes| writes.has_notes());
        self.notices.iter_mut().filter(written).for_each(|notice| notice.catch_up(storage, plan));
    }

    fn whole(shape: &Shape, storage: &Storage, plan: &Plan) -> Vec<Span> {
        let admitted = plan.archetypes.iter().filter(|&&at| shape.admits(storage.archetype(at)));
        admitted
            .filter_map(|&at| Span::new(plan, at, 0..storage.archetype(at).len() as u32))
            .collect()
    }

    /// The rows that pass `shape`, or `None` if it has no change filter.
    fn passing(&self, shape: &Shape, storage: &Storage, plan: &Plan) -> Option<Vec<Span>> {
        match shape {
            Shape::With(_) | Shape::Without(_) => None,
            Shape::Noticed(_, number) => Some(self.notices[*number].spans.clone()),
            Shape::All(shapes) => {
                let each = shapes.iter().filter_map(|shape| self.passing(shape, storage, plan));
                let mut spans = each.reduce(|all, next| Span::intersect(&all, &next))?;
                spans.retain(|span| shape.admits(storage.archetype(span.archetype)));
                Some(spans)
            }
            Shape::Any(shapes) => {
                let each: Vec<_> =
                    shapes.iter().map(|shape| self.passing(shape, storage, plan)).collect();
                each.iter().find(|spans| spans.is_some())?;
                let or_whole = |(spans, shape): (Option<_>, _)| {
                    spans.unwrap_or_else(|| Self::whole(shape, storage, plan))
                };
                let mut spans = each.into_iter().zip(shapes).flat_map(or_whole).collect();
                Span::normalize(&mut spans);
                Some(spans)
            }
        }
    }
}
