//! What the storage knows of each component and resource.

use super::{ArchetypeMap, Backlog, Column, EventLog, Watcher};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Entry {
    pub columns: ArchetypeMap<Option<Rc<Column>>>,
    /// Those that have a column.
    pub archetypes: Vec<ArchetypeIdx>,
    pub readers: Option<Box<Readers>>,
    /// A resource's value, if the world has it.
    pub resource: Option<NonNull<u8>>,
    /// How often a resource was inserted or written.
    pub version: Cell<u64>,
    /// The version with which the world last gained the resource.
    pub arrival: u64,
}

/// The systems that follow one component's changes.
#[derive(Default)]
pub(super) struct Readers {
    pub filters: Vec<Rc<Watcher>>,
    pub removals: EventLog<Entity>,
}

#[derive(Default)]
pub(super) struct Directory(Vec<Entry>);

impl Directory {
    #[inline]
    pub fn get(&self, component: ComponentIdx) -> Option<&Entry> {
        self.0.get(component.get())
    }

    pub fn entry(&mut self, component: ComponentIdx) -> &mut Entry {
        if self.0.len() <= component.get() {
            self.0.resize_with(component.get() + 1, Entry::default);
        }
        &mut self.0[component.get()]
    }

    pub fn entries(&mut self) -> &mut [Entry] {
        &mut self.0
    }

    /// Tells a component's readers that these entities have lost it. Readers of removals hear of it only
    /// if it `is_heard`.
    #[inline]
    pub fn log_losses(
        &mut self,
        (component, is_heard): (ComponentIdx, bool),
        entities: &[Entity],
        backlog: Backlog,
    ) {
        let Some(readers) = &mut self.0[component.get()].readers else { return };
        for losses in readers.filters.iter().filter_map(|filter| filter.losses.as_ref()) {
            let mut losses = losses.borrow_mut();
            entities.iter().for_each(|entity| losses.insert(entity.packed_index()));
        }
        if is_heard {
            readers.removals.extend(entities.iter().copied(), backlog);
        }
    }
}
