//! A change filter's marks, outside the journal.

use super::dirty::NO_TAIL;
use super::{Storage, Watcher};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::BitSet;

#[derive(Clone, Default)]
pub(crate) struct Marks {
    /// The dirty rows, and the one from which all are.
    by_archetype: foldhash::HashMap<ArchetypeIdx, (BitSet, u32)>,
}

impl Marks {
    pub fn of(filter: &Watcher) -> Self {
        let mut marks = Self::default();
        filter.each_set(|at, set| {
            if set.may_have_rows() {
                marks.by_archetype.insert(at, (set.rows().clone(), set.tail()));
            }
        });
        marks
    }

    /// Makes them a filter's only marks.
    pub fn put_in(mut self, filter: &Watcher) {
        filter.each_set(|at, set| match self.by_archetype.remove(&at) {
            Some((rows, tail)) => set.replace(rows, tail),
            None => set.clear(),
        });
    }

    /// With the marks that a filter has now on transient entities, in place of any such.
    pub fn with_transient_of(mut self, filter: &Watcher, storage: &Storage) -> Self {
        filter.each_set(|at, set| {
            if storage.archetype(at).is_transient {
                self.by_archetype.insert(at, (set.rows().clone(), set.tail()));
            }
        });
        self
    }

    pub fn insert(&mut self, at: Location) {
        self.by_archetype
            .entry(at.archetype)
            .or_insert((BitSet::default(), NO_TAIL))
            .0
            .insert(at.row);
    }

    /// On every row that has a component.
    pub fn all(component: ComponentIdx, storage: &Storage) -> Self {
        let mut marks = Self::default();
        for &at in storage.archetypes_having(component) {
            let sparse = storage.column(component, at).filter(|_| component.is_sparse());
            let present = sparse.map(|column| (column.pages().present().clone(), NO_TAIL));
            marks.by_archetype.insert(at, present.unwrap_or_default());
        }
        marks
    }

    pub fn entities(&self, storage: &Storage) -> Vec<Entity> {
        let mut marked = Vec::new();
        for (&at, (rows, tail)) in &self.by_archetype {
            let entities = storage.archetype(at).entities();
            marked.extend(rows.stretches().flatten().filter_map(|row| entities.get(row as usize)));
            marked.extend(entities.iter().skip(*tail as usize));
        }
        marked
    }
}
