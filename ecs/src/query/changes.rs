//! Change filters. Each reader has its own trays in the journal, so it misses nothing however
//! rarely it runs, and its cost follows what was handed out.

use super::spans::Spans;
use super::{Plan, PlanBuilder, Span};
use crate::component::{Component, ComponentIdx, Descriptor, WORLD_THREAD};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::storage::{Home, Shape, Storage, Tray, Watcher};
use crate::support::{Values, prefetch};
use fixedbitset::FixedBitSet;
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
    /// Remembers the values of these rows, and keeps those that differ or are new.
    fn refresh(&mut self, column: &Values, entities: &[Entity], rows: &mut Vec<u32>);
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
    fn refresh(&mut self, column: &Values, entities: &[Entity], rows: &mut Vec<u32>) {
        let (values, label) = (column.as_slice::<T>(), &Descriptor::of::<T>().label);
        if label.thread == Some(WORLD_THREAD) {
            self.home.settle_here(label.name);
        }
        // Scattered rows miss the cache three times each. A short loop lets those misses overlap.
        if rows.len() < values.len() / 16 {
            for &row in rows.iter() {
                let index = entities[row as usize].index() as usize;
                prefetch(&raw const values[row as usize]);
                self.pages
                    .get(index / PAGE)
                    .into_iter()
                    .flatten()
                    .for_each(|page| prefetch(&raw const page[index % PAGE]));
            }
        }
        rows.retain(|&row| {
            let (index, value) = (entities[row as usize].index() as usize, &values[row as usize]);
            if self.pages.len() <= index / PAGE {
                self.pages.resize_with(index / PAGE + 1, || None);
            }
            let page =
                self.pages[index / PAGE].get_or_insert_with(|| (0..PAGE).map(|_| None).collect());
            match &mut page[index % PAGE] {
                Some(seen) if seen == value => return false,
                Some(seen) => seen.clone_from(value),
                unseen => *unseen = Some(value.clone()),
            }
            true
        });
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
    /// The entities that gained the component, and those that were written and have moved since.
    entities: Rc<Tray>,
    writes: Option<Rc<Watcher>>,
    /// With the tray of the entities that lost the component.
    shadow: Option<(Box<dyn Shadow>, Rc<Tray>)>,
    /// The storage's count of rewinds when it last caught up. `None` makes everything new.
    rewinds: Option<u64>,
    noted: NotedRows,
    spans: Vec<Span>,
}

/// Rows by archetype, in buffers that are kept from run to run.
#[derive(Default)]
struct NotedRows {
    /// With whether all its rows are noted.
    by_archetype: foldhash::HashMap<ArchetypeIdx, (Vec<u32>, bool)>,
    active: Vec<ArchetypeIdx>,
    /// All clear between uses.
    marks: FixedBitSet,
}

impl NotedRows {
    fn add(&mut self, archetype: ArchetypeIdx, rows: &[u32], all: bool) {
        let noted = self.by_archetype.entry(archetype).or_default();
        if noted.0.is_empty() && !noted.1 {
            self.active.push(archetype);
        }
        noted.0.extend(rows);
        noted.1 |= all;
    }

    /// Sorts rows below `len`, and drops repeats.
    fn tidy(rows: &mut Vec<u32>, len: usize, marks: &mut FixedBitSet) {
        if rows.len() < len / 512 {
            rows.sort_unstable();
            return rows.dedup();
        }
        marks.grow(len);
        rows.drain(..).for_each(|row| marks.insert(row as usize));
        let words = &mut marks.as_mut_slice()[..len.div_ceil(usize::BITS as usize)];
        for (word, first) in words.iter_mut().zip((0..).step_by(usize::BITS as usize)) {
            while *word != 0 {
                rows.push(first + word.trailing_zeros());
                *word &= *word - 1;
            }
        }
    }
}

impl Notice {
    fn new(spec: NoticeSpec, storage: &mut Storage) -> Self {
        let NoticeSpec { component, writes, shadow } = spec;
        let entities = storage.follow(component, true);
        Self {
            writes: writes.then(|| {
                storage.watch(Shape::With(component), vec![component], Some(entities.clone()))
            }),
            shadow: shadow.map(|shadow| (shadow, storage.follow(component, false))),
            component,
            entities,
            rewinds: None,
            noted: NotedRows::default(),
            spans: Vec::new(),
        }
    }

    /// Empties the trays into `spans`. If user code panics, everything is new the next time.
    fn catch_up(&mut self, storage: &mut Storage, plan: &Plan) {
        self.collect(storage);
        self.spans.clear();
        let NotedRows { by_archetype, active, marks } = &mut self.noted;
        for archetype in active.drain(..) {
            let ((rows, all), len) =
                (by_archetype.entry(archetype).or_default(), storage.archetype(archetype).len());
            if !std::mem::take(all) {
                NotedRows::tidy(rows, len, marks);
            } else if self.shadow.is_some() {
                rows.splice(.., 0..len as u32);
            } else {
                rows.clear();
                self.spans.extend(Span::new(plan, archetype, 0..len as u32));
            }
            if let Some((shadow, _)) = &mut self.shadow {
                storage.with_values(archetype, self.component, |column, entities| {
                    shadow.refresh(column, entities, rows)
                });
            }
            rows.drain(..)
                .for_each(|row| Span::add_row(&mut self.spans, plan, Location { archetype, row }));
        }
        Span::normalize(&mut self.spans);
        self.rewinds = Some(storage.rewinds);
    }

    fn collect(&mut self, storage: &Storage) {
        let everything = self.rewinds.take() != Some(storage.rewinds);
        if everything {
            self.noted = NotedRows::default();
            storage
                .archetypes_having(self.component)
                .iter()
                .for_each(|&archetype| self.noted.add(archetype, &[], true));
        }
        self.entities.drain(|notes| {
            let rows = notes.listed.iter().filter_map(|&index| storage.entities.occupant(index));
            for (_, at) in
                rows.filter(|(_, at)| storage.place(self.component, at.archetype).is_some())
            {
                self.noted.add(at.archetype, &[at.row], false);
            }
        });
        if let Some(writes) = &self.writes {
            writes.drain(|notes| self.noted.add(notes.archetype, notes.listed, notes.tail == 0));
        }
        if let Some((shadow, losses)) = &mut self.shadow {
            losses.drain(|notes| notes.listed.iter().for_each(|&index| shadow.forget(index)));
            if everything {
                shadow.forget_all();
            }
        }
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
        let all = Spans::new(storage, &plan.whole);
        all.filter(|span| shape.admits(storage.archetype(span.archetype))).collect()
    }

    /// The rows that pass `shape`, or `None` if it has no change filter.
    fn passing(&self, shape: &Shape, storage: &Storage, plan: &Plan) -> Option<Vec<Span>> {
        match shape {
            Shape::With(_) | Shape::Without(_) => None,
            Shape::Noticed(_, number) => Some(self.notices[*number].spans.clone()),
            Shape::All(shapes) => {
                let each = shapes.iter().filter_map(|shape| self.passing(shape, storage, plan));
                let mut spans = each.reduce(|all, next| Span::intersect(&all, &next))?;
                let mut last = (ArchetypeIdx::NONE, false);
                spans.retain(|span| {
                    if last.0 != span.archetype {
                        last = (span.archetype, shape.admits(storage.archetype(span.archetype)));
                    }
                    last.1
                });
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
