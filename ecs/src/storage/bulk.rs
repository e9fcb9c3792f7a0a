//! Whole columns at a time: lending them out, taking them out, and putting them in.

#![allow(unsafe_code, reason = "moves whole columns")]

use super::{Storage, Table};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::{Column, Panics, Values};
use std::ptr;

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
        let column = archetype.column_of(component).expect("the archetype has the component");
        // SAFETY: the rows are live, and nothing writes them.
        unsafe {
            Values::lend(&archetype.columns[column], archetype.len(), |values| {
                read(values, &archetype.entities)
            })
        }
    }

    /// Takes every row out of its archetype. The entity table is the caller's to update.
    pub(super) fn evacuate(&mut self) -> Vec<Table> {
        let mut tables = Vec::new();
        for at in self.occupied() {
            let archetype = &mut self.archetypes[at.get()];
            let entities = std::mem::take(&mut archetype.entities);
            let columns = archetype.components.iter().zip(&mut archetype.columns).map(
                |(&component, column)| {
                    let empty = Column::new(column.item);
                    // SAFETY: the archetype has no rows any more.
                    (component, unsafe {
                        Values::from_column(std::mem::replace(column, empty), entities.len())
                    })
                },
            );
            let columns = columns.collect();
            archetype.capacity = 0;
            archetype.note_end(0);
            self.publish_columns(at);
            tables.push(Table { origin: Some(at), entities, columns });
        }
        tables
    }

    /// Appends rows whose entities are live, but are in no archetype.
    pub(super) fn settle(&mut self, mut table: Table) {
        table.columns.sort_unstable_by_key(|column| column.0);
        let components: Vec<_> = table.columns.iter().map(|column| column.0).collect();
        assert!(components.is_sorted_by(|a, b| a < b));
        let at = self.archetype_with(&components);
        self.before_change(at);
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
        for (column, (_, values)) in archetype.columns.iter_mut().zip(table.columns) {
            assert!(values.len() == count && values.item().id == column.item.id);
            let source = values.into_column();
            if first == 0 {
                *column = source;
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
        archetype.note_end(first);
        self.publish_columns(at);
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
        let source = values.into_column();
        for (row, &owner) in owners.iter().enumerate() {
            let from = self.entities.locate_ordinary(owner).ok();
            let Some(from) = from.filter(|from| !self.archetype(from.archetype).has(component))
            else {
                // SAFETY: the value is live, and `source` only frees its memory.
                unsafe { source.drop_value(source.at(row), panics) };
                continue;
            };
            // SAFETY: the route is this storage's, which keeps it.
            let route = unsafe { &*self.route_of_one(component, from.archetype) };
            self.before_move(from.archetype, route);
            // SAFETY: the value fills the one column that is new.
            unsafe {
                let to = self.move_row(owner, from, route);
                let column = route.stops[0].column as usize;
                let room = self.archetype(to.archetype).columns[column].at(to.row as usize);
                ptr::copy_nonoverlapping(source.at(row), room, source.item.size());
            }
        }
    }
}
