//! A change filter's marks, outside the journal.

use super::dirty::{DirtyRows, NO_TAIL};
use super::{Storage, Watcher};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use std::ops::Range;

#[derive(Clone, Default)]
pub(crate) struct Marks {
    /// Stretches of dirty rows, and the row from which all are.
    by_archetype: foldhash::HashMap<ArchetypeIdx, (Vec<Range<u32>>, u32)>,
}

impl Marks {
    pub fn of(filter: &Watcher) -> Self {
        let mut marks = Self::default();
        filter.each_set(|at, set| _ = set.may_have_rows().then(|| marks.copy(at, set)));
        marks
    }

    fn copy(&mut self, at: ArchetypeIdx, set: &DirtyRows) {
        self.by_archetype.insert(at, (set.rows().stretches().collect(), set.tail()));
    }

    /// With the marks that a filter has now on transient entities, in place of any such.
    pub fn with_transient_of(mut self, filter: &Watcher, storage: &Storage) -> Self {
        filter
            .each_set(|at, set| _ = storage.archetype(at).is_transient.then(|| self.copy(at, set)));
        self
    }

    /// Makes them a filter's only marks.
    pub fn put_in(mut self, filter: &Watcher) {
        filter.each_set(|at, set| {
            set.drain().0.clear();
            if let Some((rows, tail)) = self.by_archetype.remove(&at) {
                rows.into_iter().for_each(|rows| set.rows().insert_range(rows));
                set.mark_from(tail);
            }
        });
    }

    pub fn insert(&mut self, Location { archetype, row }: Location) {
        let (stretches, _) = self.by_archetype.entry(archetype).or_insert((Vec::new(), NO_TAIL));
        match stretches.last_mut() {
            Some(last) if last.end == row => last.end += 1,
            _ => stretches.push(row..row + 1),
        }
    }

    /// On every row that has a component.
    pub fn all(component: ComponentIdx, storage: &Storage) -> Self {
        let mut marks = Self::default();
        for &at in storage.archetypes_having(component) {
            let sparse = storage.column(component, at).filter(|_| component.is_sparse());
            let present =
                sparse.map(|column| (column.pages().present().stretches().collect(), NO_TAIL));
            marks.by_archetype.insert(at, present.unwrap_or_default());
        }
        marks
    }

    pub fn entities(&self, storage: &Storage) -> Vec<Entity> {
        let mut marked = Vec::new();
        for (&at, (rows, tail)) in &self.by_archetype {
            let entities = storage.archetype(at).entities();
            marked.extend(
                rows.iter().cloned().flatten().filter_map(|row| entities.get(row as usize)),
            );
            marked.extend(entities.iter().skip(*tail as usize));
        }
        marked
    }
}
