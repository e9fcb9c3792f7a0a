//! Change filters. Each has its own marks in the journal, so it misses nothing however rarely it
//! runs, and its cost follows what was handed out.

use super::last_values::LastValues;
use super::{Plan, Span};
use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::storage::{Dirty, DirtyArchetype, Interest, Marks, Storage, Turnover, Watcher};
use crate::support::BitSet;
use std::rc::Rc;

/// Which rows of a component pass a change filter.
pub(crate) enum Passing {
    Added,
    Touched,
    Changed(Box<dyn LastValues>),
}

/// One change filter of one system.
pub(crate) struct ChangeFilter {
    pub component: ComponentIdx,
    pub passing: Passing,
    pub watcher: Rc<Watcher>,
    /// Whether it has caught up. Until then, everything is new.
    has_looked: bool,
    /// The rows that passed then.
    pub spans: Vec<Span>,
    dirty: Dirty,
    rows: Vec<u32>,
    /// During a rewind that it outlasts: the entities that were marked.
    carried: Vec<Entity>,
}

/// What a filter has seen, for a snapshot.
pub(crate) struct FilterMemory {
    has_looked: bool,
    marks: Marks,
    /// A `Changed` filter's, with the entities that have lost the component.
    last: Option<(Box<dyn LastValues>, BitSet)>,
}

impl Clone for FilterMemory {
    fn clone(&self) -> Self {
        let last = self.last.as_ref().map(|(last, losses)| (last.share(), losses.clone()));
        Self { has_looked: self.has_looked, marks: self.marks.clone(), last }
    }
}

impl ChangeFilter {
    pub fn subscribe(component: ComponentIdx, passing: Passing, storage: &mut Storage) -> Self {
        let mut watcher = Watcher::new(match passing {
            Passing::Added => Interest::Gains(component),
            _ => Interest::Writes(component),
        });
        watcher.losses = matches!(passing, Passing::Changed(_)).then(Default::default);
        let watcher = storage.watch_changes(component, watcher);
        let (has_looked, spans, dirty, rows, carried) = Default::default();
        Self { component, passing, watcher, has_looked, spans, dirty, rows, carried }
    }

    /// Turns its marks into `spans`. If user code panics, everything is new the next time.
    pub fn catch_up(&mut self, storage: &mut Storage, plan: &Plan) {
        self.watcher.drain(&mut self.dirty);
        if !std::mem::take(&mut self.has_looked) {
            self.dirty.set_all(storage.archetypes_having(self.component).iter().copied());
            if let Passing::Changed(last) = &mut self.passing {
                last.forget_all();
            }
        }
        self.forget_losses();
        self.spans.clear();
        for DirtyArchetype { archetype, listed, tail, .. } in self.dirty.archetypes.iter().cloned()
        {
            let mut listed = &self.dirty.rows[listed];
            let mut tail = tail..storage.archetype(archetype).len() as u32;
            if let Passing::Changed(last) = &mut self.passing {
                self.rows.clear();
                self.rows.extend_from_slice(listed);
                self.rows.extend(std::mem::take(&mut tail));
                last.refresh(storage.read_column(archetype, self.component), &mut self.rows);
                listed = &self.rows;
            }
            if let Some(any) = plan.span(archetype, 0..1) {
                let runs = listed.chunk_by(|row, next| row + 1 == *next);
                self.spans.extend(runs.map(|run| any.rows(run[0]..run[0] + run.len() as u32)));
            }
            self.spans.extend(plan.span(archetype, tail));
        }
        Span::normalize(&mut self.spans, storage);
        self.has_looked = true;
    }

    fn forget_losses(&mut self) {
        if let (Passing::Changed(last), Some(losses)) = (&mut self.passing, &self.watcher.losses) {
            self.rows.clear();
            losses.borrow_mut().drain(|index| self.rows.push(index));
            last.forget(&self.rows);
        }
    }

    pub fn remember(&self) -> FilterMemory {
        let last = match (&self.passing, &self.watcher.losses) {
            (Passing::Changed(last), Some(losses)) => Some((last.share(), losses.borrow().clone())),
            _ => None,
        };
        FilterMemory { has_looked: self.has_looked, marks: Marks::of(&self.watcher), last }
    }

    /// After the rows are back where they were. Without a memory, everything is new.
    pub fn recall(&mut self, memory: Option<FilterMemory>) {
        self.has_looked = memory.as_ref().is_some_and(|memory| memory.has_looked);
        let Some(FilterMemory { marks, last, .. }) = memory else { return };
        marks.put_in(&self.watcher);
        if let Some(((last, saved), losses)) = last.zip(self.watcher.losses.as_ref()) {
            losses.replace(saved);
            self.passing = Passing::Changed(last);
        }
    }

    /// Whether a rewind writes all the values whose writes it follows.
    fn is_overwritten(&self, storage: &Storage, turnover: &Turnover) -> bool {
        !matches!(self.passing, Passing::Added) && !turnover.is_transient(storage, self.component)
    }

    /// This and [`Self::after_rewind`] make a rewind an ordinary change to it.
    pub fn before_rewind(&mut self, storage: &Storage, turnover: &Turnover) {
        self.carried = match self.is_overwritten(storage, turnover) {
            true => Vec::new(),
            false => Marks::of(&self.watcher).entities(storage),
        };
    }

    pub fn after_rewind(&mut self, storage: &Storage, turnover: &Turnover) {
        let mut marks = Marks::default();
        if self.is_overwritten(storage, turnover) {
            marks.insert_all(self.component, storage);
        } else {
            let survivors = self.carried.drain(..).filter(|&own| turnover.survives(own));
            let rows = survivors.filter_map(|entity| storage.entities.locate(entity).ok());
            let rows = rows.filter(|&at| storage.row_has(at, self.component));
            rows.chain(turnover.gained(self.component).iter().copied())
                .for_each(|at| marks.insert(at));
        }
        marks.put_in(&self.watcher);
    }

    /// With `drop_clones`, this thread may drop the component's values.
    pub fn shrink_to_fit(&mut self, drop_clones: bool) {
        if drop_clones {
            let has_looked = std::mem::take(&mut self.has_looked);
            self.forget_losses();
            self.has_looked = has_looked;
        }
        if let Passing::Changed(last) = &mut self.passing {
            last.shrink_to_fit();
        }
        (self.spans, self.dirty, self.rows, self.carried) = Default::default();
    }
}
