//! A change filter across a snapshot, a restore or a load.

use super::{ChangeFilter, LastValues, Passing};
use crate::storage::{Marks, Storage, Turnover};

/// What a filter has seen, for a snapshot.
pub(crate) struct FilterMemory {
    has_looked: bool,
    marks: Marks,
    /// A `Changed` filter's, with the entities that have lost the component.
    last: Option<(Box<dyn LastValues>, Vec<u32>)>,
}

impl Clone for FilterMemory {
    fn clone(&self) -> Self {
        let last = self.last.as_ref().map(|(last, losses)| (last.share(), losses.clone()));
        Self { has_looked: self.has_looked, marks: self.marks.clone(), last }
    }
}

impl ChangeFilter {
    pub fn remember(&self) -> FilterMemory {
        let last = match (&self.passing, &self.watcher.losses) {
            (Passing::Changed(last), Some(losses)) => {
                Some((last.share(), losses.borrow().iter_from(0).collect()))
            }
            _ => None,
        };
        FilterMemory { has_looked: self.has_looked, marks: Marks::of(&self.watcher), last }
    }

    /// After the rows are back where they were. Without a memory, everything is new.
    pub fn recall(&mut self, memory: Option<FilterMemory>, storage: &Storage) {
        self.has_looked = memory.as_ref().is_some_and(|memory| memory.has_looked);
        let Some(FilterMemory { marks, last, .. }) = memory else { return };
        self.set_marks(marks.with_transient_of(&self.watcher, storage));
        if let Some(((last, saved), losses)) = last.zip(self.watcher.losses.as_ref()) {
            losses.borrow_mut().clear();
            saved.into_iter().for_each(|index| losses.borrow_mut().insert(index));
            // Transient entities were not rewound, so what it had seen of them counts no more.
            let mut having =
                storage.archetypes_having(self.component).iter().map(|&at| storage.archetype(at));
            if having.any(|archetype| archetype.is_transient) {
                storage
                    .entities
                    .transient_slots()
                    .for_each(|slot| losses.borrow_mut().insert(slot));
            }
            self.passing = Passing::Changed(last);
        }
    }

    /// Whether it takes every row as written by a rewind.
    fn is_overwritten(&self, storage: &Storage, turnover: &Turnover) -> bool {
        let is_told = match self.passing {
            Passing::Added => false,
            Passing::Touched => true,
            Passing::Changed(_) => turnover.is_whole(),
        };
        is_told && !turnover.is_transient(storage, self.component)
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
            marks = Marks::all(self.component, storage);
        } else {
            let survivors = self.carried.drain(..).filter(|&own| turnover.survives(own));
            let rows = survivors.filter_map(|entity| storage.entities.locate(entity).ok());
            let rows = rows.filter(|&at| storage.row_has(at, self.component));
            rows.chain(turnover.gained(self.component)).for_each(|at| marks.insert(at));
            if let Passing::Changed(_) = self.passing {
                turnover.written(storage, self.component).for_each(|at| marks.insert(at));
            }
        }
        self.set_marks(marks);
    }
}
