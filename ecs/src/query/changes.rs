//! Change filters. Each reader has its own trays in the journal, so it misses nothing however
//! rarely it runs, and its cost follows what was handed out.

use super::shadow::{Clones, Shadow};
use super::{Plan, PlanBuilder, Span};
use crate::component::{AnyComponent, ComponentIdx};
use crate::entity::{ArchetypeIdx, Location};
use crate::storage::{Shape, Storage, Tray, Watcher};
use fixedbitset::FixedBitSet;
use std::rc::Rc;

/// What one change filter asks of the journal.
pub(crate) struct NoticeSpec {
    component: ComponentIdx,
    writes: bool,
    shadow: Option<Box<dyn Shadow>>,
}

impl NoticeSpec {
    pub fn added<T: AnyComponent>(builder: &mut PlanBuilder<'_>) -> Shape {
        Self { component: builder.component::<T>(), writes: false, shadow: None }.file(builder)
    }

    pub fn touched<T: AnyComponent>(builder: &mut PlanBuilder<'_>) -> Shape {
        Self { component: builder.component::<T>(), writes: true, shadow: None }.file(builder)
    }

    pub fn changed<T: AnyComponent + Clone + PartialEq>(builder: &mut PlanBuilder<'_>) -> Shape {
        let component = builder.component::<T>();
        builder.request.compared.push(component);
        let shadow = Box::<Clones<T>>::default();
        Self { component, writes: true, shadow: Some(shadow) }.file(builder)
    }

    fn file(self, builder: &mut PlanBuilder<'_>) -> Shape {
        let shape = Shape::Noticed(self.component, builder.notices.len());
        builder.notices.push(self);
        shape
    }
}

/// One change filter of one system.
pub(super) struct Notice {
    pub component: ComponentIdx,
    /// The entities that gained the component, and those that were written and have moved since.
    entities: Rc<Tray>,
    pub writes: Option<Rc<Watcher>>,
    /// With the tray of the entities that lost the component.
    shadow: Option<(Box<dyn Shadow>, Rc<Tray>)>,
    /// The storage's count of rewinds when it last caught up. `None` makes everything new.
    rewinds: Option<u64>,
    noted: NotedRows,
    pub spans: Vec<Span>,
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
    pub fn new(spec: NoticeSpec, storage: &mut Storage) -> Self {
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
    pub fn catch_up(&mut self, storage: &mut Storage, plan: &Plan) {
        self.collect(storage);
        self.spans.clear();
        let NotedRows { by_archetype, active, marks } = &mut self.noted;
        for archetype in active.drain(..) {
            let (rows, all) = by_archetype.entry(archetype).or_default();
            let len = storage.archetype(archetype).len();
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
