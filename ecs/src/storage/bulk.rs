//! Whole columns at a time: lending them out, taking them out, and putting them in.

#![allow(unsafe_code, reason = "moves whole columns")]

use super::route::Direction;
use super::{Column, RowBatch, Storage};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::{Buffer, Panics, Values};
use std::ptr;
use std::rc::Rc;

impl Storage {
    /// Lends a column to `read`. `&mut self` shows that nothing writes it.
    pub fn with_values<R>(
        &mut self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce(&Values, &[Entity]) -> R,
    ) -> R {
        // SAFETY: the storage is borrowed exclusively.
        unsafe { self.lend(at, component, read) }
    }

    /// # Safety
    /// Nothing writes the column during the call.
    pub unsafe fn lend<R>(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce(&Values, &[Entity]) -> R,
    ) -> R {
        let archetype = self.archetype(at);
        if at == ArchetypeIdx::RESOURCES {
            let resource = self.resources().find(|resource| resource.0 == component);
            return read(&resource.expect("the world has the resource").1, &archetype.entities);
        }
        let column = archetype.column(component).expect("the archetype has the component");
        // SAFETY: the rows are live, and nothing writes them.
        unsafe {
            Values::lend(&column.values, archetype.len(), |values| {
                read(values, &archetype.entities)
            })
        }
    }

    /// Takes every row out of its archetype. The entity table is the caller's to update.
    pub(super) fn evacuate(&mut self) -> Vec<RowBatch> {
        let mut tables = Vec::new();
        for at in self.occupied() {
            let archetype = &mut self.archetypes[at.get()];
            let entities = std::mem::take(&mut archetype.entities);
            let take = |column: &Rc<Column>| {
                let buffer = column.values.replace(Buffer::new(column.values.item));
                // SAFETY: the archetype has no rows any more.
                (column.component, unsafe { Values::from_buffer(buffer, entities.len()) })
            };
            let columns = archetype.columns.iter().map(take).collect();
            archetype.capacity = 0;
            archetype.record_emptied();
            tables.push(RowBatch { origin: Some(at), entities, columns });
        }
        tables
    }

    /// Appends rows whose entities are live, but are in no archetype.
    pub(super) fn settle(&mut self, mut table: RowBatch) {
        table.columns.sort_unstable_by_key(|column| column.0);
        let components: Vec<_> = table.columns.iter().map(|column| column.0).collect();
        assert!(components.is_sorted_by(|a, b| a < b));
        let at = self.archetype_with(&components);
        self.check_thread(at);
        let first = self.archetype(at).len();
        let count = table.entities.len();
        if first > 0 || table.origin != Some(at) {
            for (row, &entity) in (first as u32..).zip(&table.entities) {
                self.entities.relocate(entity, Location { archetype: at, row });
            }
        }
        if first > 0 {
            self.reserve(at, count);
        }
        let archetype = &mut self.archetypes[at.get()];
        for (column, (_, values)) in archetype.columns.iter().zip(table.columns) {
            let column = &column.values;
            assert!(values.len() == count && values.item().id == column.item.id);
            let source = values.into_buffer();
            if first == 0 {
                column.replace(source);
            } else {
                // SAFETY: the rows were reserved, and `source` only frees its memory.
                unsafe {
                    ptr::copy_nonoverlapping(
                        source.start(),
                        column.at(first),
                        count * column.item.size(),
                    )
                };
            }
        }
        if first == 0 {
            (archetype.entities, archetype.capacity) = (table.entities, count);
        } else {
            archetype.entities.extend(table.entities);
        }
        if count > 0 {
            archetype.record_spawns(first);
        }
    }

    /// Gives each value to its entity if that is live and lacks the component, or else drops it.
    pub(super) fn give_back(
        &mut self,
        component: ComponentIdx,
        values: Values,
        owners: &[Entity],
        panics: &mut Panics,
    ) {
        assert!(
            values.len() == owners.len()
                && values.item().id == self.components.info(component).descriptor.item.id
        );
        let source = values.into_buffer();
        let mut routes = foldhash::HashMap::default();
        for (row, &owner) in owners.iter().enumerate() {
            let from = self.entities.locate_ordinary(owner).ok();
            let Some(from) = from.filter(|from| !self.archetype(from.archetype).has(component))
            else {
                // SAFETY: the value is live, and `source` only frees its memory.
                unsafe { source.drop_value(source.at(row), panics) };
                continue;
            };
            let route = &*routes
                .entry(from.archetype)
                .or_insert_with(|| self.plot(&[component], Direction::Add, from.archetype));
            self.reserve(route.target, 1);
            // SAFETY: the value fills the one column that is gained.
            unsafe {
                let room = route.gained[0].values.at(self.move_row(owner, from, route) as usize);
                ptr::copy_nonoverlapping(source.at(row), room, source.item.size());
            }
        }
    }
}
