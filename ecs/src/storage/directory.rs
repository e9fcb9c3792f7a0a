//! For each component, where its column is in each archetype: one load from a location to a value.

use super::Storage;
use super::journal::Readers;
use super::tray::Trays;
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Location};
use std::cell::Cell;

/// One component in one archetype.
#[derive(Default)]
pub(crate) struct Place {
    /// The column's first row, or null if the archetype has no such column.
    pub data: *mut u8,
    /// Those who follow its writes.
    pub trays: Trays,
}

/// One component's places, from the first archetype that has it to the last.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub first: usize,
    pub all: &'a [Place],
}

impl<'a> Places<'a> {
    #[inline(always)]
    pub fn get(self, archetype: ArchetypeIdx) -> Option<&'a Place> {
        self.all.get(archetype.get().wrapping_sub(self.first)).filter(|place| !place.data.is_null())
    }
}

/// [`Places`] that stay usable when a column moves, which a reference would not.
#[derive(Clone, Copy)]
pub(crate) struct RawPlaces {
    /// Where the place of archetype 0 would be.
    pub origin: *const Place,
    pub first: usize,
    pub len: usize,
}

#[derive(Default)]
pub(super) struct Entry {
    first: usize,
    places: Vec<Place>,
    pub archetypes: Vec<ArchetypeIdx>,
    pub readers: Option<Box<Readers>>,
    /// For a resource: how often it was handed out mutably or inserted.
    pub version: Cell<u64>,
}

#[derive(Default)]
pub(super) struct Directory(Vec<Entry>);

impl Directory {
    #[inline(always)]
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

    pub fn publish(&mut self, component: ComponentIdx, archetype: ArchetypeIdx, data: *mut u8) {
        let entry = self.entry(component);
        if entry.places.is_empty() {
            entry.first = archetype.get();
        }
        let at = archetype.get() - entry.first;
        if entry.places.len() <= at {
            entry.places.resize_with(at + 1, Place::default);
            entry.archetypes.push(archetype);
        }
        entry.places[at].data = data;
    }
}

impl Storage {
    #[inline(always)]
    pub fn places(&self, component: ComponentIdx) -> Places<'_> {
        match self.directory.get(component) {
            Some(entry) => Places { first: entry.first, all: &entry.places },
            None => Places { first: 0, all: &[] },
        }
    }

    /// They stay where they are until an archetype is created.
    pub fn raw_places(&self, component: ComponentIdx) -> RawPlaces {
        let Places { first, all } = self.places(component);
        let start =
            self.directory.get(component).map_or(std::ptr::null(), |entry| entry.places.as_ptr());
        RawPlaces { origin: start.wrapping_sub(first), first, len: all.len() }
    }

    #[inline(always)]
    pub fn place(&self, component: ComponentIdx, archetype: ArchetypeIdx) -> Option<&Place> {
        self.places(component).get(archetype)
    }

    /// The address of a value that the row has.
    pub fn value_at(&self, component: ComponentIdx, at: Location) -> *mut u8 {
        let archetype = self.archetype(at.archetype);
        archetype.columns[archetype.column_of(component).expect("the row has the component")]
            .at(at.row as usize)
    }

    pub fn archetypes_having(&self, component: ComponentIdx) -> &[ArchetypeIdx] {
        self.directory.get(component).map_or(&[], |entry| &entry.archetypes)
    }

    pub(super) fn publish_columns(&mut self, at: ArchetypeIdx) {
        let archetype = &self.archetypes[at.get()];
        for (&component, column) in archetype.components.iter().zip(&archetype.columns) {
            self.directory.publish(component, at, column.start());
        }
    }
}
