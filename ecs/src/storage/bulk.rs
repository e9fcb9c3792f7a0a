//! Whole columns at a time: lending them out, taking them out, and putting them in.

#![allow(unsafe_code, reason = "moves whole columns")]

use super::route::{Components, Direction};
use super::{Column, Hierarchy, Storage};
use crate::component::{ComponentIdx, Stored};
use crate::entity::{ArchetypeIdx, Entity, Location, Role};
use crate::support::{Buffer, Pages, Panics, Slices, Values};
use std::any::TypeId;
use std::ptr;
use std::rc::Rc;

/// An archetype's rows, outside any world.
pub(crate) struct RowBatch {
    /// The archetype in which the entity table puts these rows, from row 0 on.
    pub origin: Option<ArchetypeIdx>,
    pub entities: Vec<Entity>,
    /// Each has a value for every row.
    pub columns: Vec<(ComponentIdx, Values)>,
    /// Other components, which only some rows have. Either list may hold sparse components and others.
    pub partial: Vec<PartialColumn>,
}

pub(crate) struct PartialColumn {
    pub component: ComponentIdx,
    /// The entity of each value.
    pub owners: Vec<Entity>,
    pub values: Values,
}

impl RowBatch {
    pub fn into_values(self) -> impl Iterator<Item = (ComponentIdx, Values)> {
        self.columns
            .into_iter()
            .chain(self.partial.into_iter().map(|own| (own.component, own.values)))
    }
}

/// A column that nothing writes.
pub(crate) struct ColumnReader<'a> {
    column: &'a Column,
    pub entities: &'a [Entity],
}

impl<'a> ColumnReader<'a> {
    /// A function from a row to its value, if it has one.
    ///
    /// # Panics
    /// If the values are not `T`s.
    #[inline]
    pub fn values<T: Stored>(&self) -> impl Fn(u32) -> Option<&'a T> {
        let Self { column, entities } = *self;
        assert_eq!(column.values.item.id, TypeId::of::<T>());
        move |row| {
            let has = (row as usize) < entities.len() && column.has_typed::<T>(row);
            // SAFETY: the row is live and has a value, which nothing writes.
            has.then(|| unsafe { &*column.origin_typed::<T>(row).wrapping_add(row as usize) })
        }
    }
}

impl Storage {
    /// A column's values by row. `&mut self` shows that nothing writes them.
    pub fn read_column(&mut self, at: ArchetypeIdx, component: ComponentIdx) -> ColumnReader<'_> {
        let archetype = self.archetype(at);
        let column = archetype.column(component).expect("the archetype has the component");
        ColumnReader { column, entities: &archetype.entities }
    }

    /// Lends a column or a resource to `read`, with the entities whose values they are. A sparse column
    /// comes in any number of slices, and any other in one.
    ///
    /// # Safety
    /// Nothing writes the column during the call.
    pub unsafe fn lend(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        mut read: impl FnMut(&Values, &[Entity]),
    ) {
        let archetype = self.archetype(at);
        if at == ArchetypeIdx::RESOURCES {
            let resource = self.resources().find(|resource| resource.0 == component);
            return read(&resource.expect("the world has the resource").1, &archetype.entities);
        }
        let column = archetype.column(component).expect("the archetype has the component");
        for rows in column.slices(archetype.len()) {
            let entities = &archetype.entities[rows.start as usize..rows.end as usize];
            // SAFETY: the values are live, and nothing writes them.
            unsafe {
                Values::lend((column.at(rows.start), rows.len()), column.values.item, |values| {
                    read(values, entities)
                })
            }
        }
    }

    /// [`Self::lend`], with all the slices at once.
    ///
    /// # Safety
    /// Nothing writes the column during the call.
    pub unsafe fn lend_whole<R>(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce(&Slices<'_>) -> R,
    ) -> R {
        let (item, mut slices) = (self.components.info(component).descriptor.item, Vec::new());
        // SAFETY: the caller's promise. What `lend` lends stays in its place while `self` is borrowed.
        unsafe {
            self.lend(at, component, |values, _| slices.push((values.start(), values.len())));
            read(&Slices::new(item, slices.into_iter()))
        }
    }

    /// The entities of an archetype that have a component, in the order of their rows.
    pub fn owners(&self, at: ArchetypeIdx, component: ComponentIdx) -> Vec<Entity> {
        let archetype = self.archetype(at);
        let slices =
            archetype.column(component).into_iter().flat_map(|own| own.slices(archetype.len()));
        slices.flatten().map(|row| archetype.entities[row as usize]).collect()
    }

    /// Takes every row out of these archetypes. The entity table is the caller's to update.
    pub(super) fn evacuate(&mut self, archetypes: Vec<ArchetypeIdx>) -> Vec<RowBatch> {
        let mut tables = Vec::new();
        for at in archetypes {
            let archetype = &mut self.archetypes[at.get()];
            let entities = std::mem::take(&mut archetype.entities);
            let take = |column: &Rc<Column>| {
                let buffer = column.values.replace(Buffer::new(column.values.item));
                // SAFETY: the archetype has no rows any more.
                (column.component, unsafe { Values::from_buffer(buffer, entities.len()) })
            };
            let columns = archetype.columns.iter().map(take).collect();
            let mut partial = Vec::new();
            for column in &archetype.sparse {
                let (mut owners, mut values) = (Vec::new(), Values::empty(column.values.item));
                // SAFETY: the values are moved out, and the pages then forget them.
                unsafe {
                    for rows in column.slices(entities.len()) {
                        owners.extend_from_slice(&entities[rows.start as usize..rows.end as usize]);
                        values.append(column.at(rows.start), rows.len());
                    }
                    *column.pages_mut() = Pages::new(column.values.item);
                }
                column.version.update(|version| version + 1);
                partial.extend((!owners.is_empty()).then_some(PartialColumn {
                    component: column.component,
                    owners,
                    values,
                }));
            }
            archetype.capacity = 0;
            archetype.record_emptied();
            self.version += 1;
            tables.push(RowBatch { origin: Some(at), entities, columns, partial });
        }
        tables
    }

    /// Despawns every entity.
    #[track_caller]
    pub(super) fn clear(&mut self, panics: &mut Panics) {
        self.check_all_threads();
        self.hierarchy = Hierarchy::default();
        if !self.chunks.is_empty() {
            let unloaded = Vec::from_iter(self.entities.unloaded());
            unloaded.into_iter().rev().for_each(|(entity, _)| self.entities.abandon(entity));
        }
        // Last first, so that the next spawns get ascending ids.
        for table in self.evacuate(self.occupied()).into_iter().rev() {
            table.entities.iter().rev().for_each(|&entity| self.entities.free(entity));
            let origin = &self.archetypes[table.origin.expect("it is this storage's").get()];
            let column = |component| &**origin.column(component).expect("it held the values");
            for (component, mut values) in table.columns {
                self.directory.log_losses(column(component).heard(), &table.entities, self.backlog);
                values.clear(panics);
            }
            for PartialColumn { component, owners, mut values } in table.partial {
                self.directory.log_losses(column(component).heard(), &owners, self.backlog);
                values.clear(panics);
            }
        }
        if self.entities.is_replica() {
            self.forget_ordinary(Role::Joining);
        }
    }

    /// Moves some rows' sparse values out, and tells no one that they were lost.
    pub(super) fn take_sparse(
        &mut self,
        component: ComponentIdx,
        rows: &[Location],
    ) -> PartialColumn {
        let mut values = Values::empty(self.components.info(component).descriptor.item);
        for at in rows {
            let column = self.sparse_column(at.archetype, component);
            assert!(column.has(at.row));
            // SAFETY: the value is live, and is forgotten next. The storage is borrowed exclusively.
            unsafe {
                values.append(column.at(at.row), 1);
                column.pages_mut().vacate(at.row, column.size());
            }
            self.record_presence(&column);
        }
        PartialColumn {
            component,
            owners: rows.iter().map(|&at| self.entity_at(at)).collect(),
            values,
        }
    }

    /// Appends rows whose entities are live, but are in no archetype. It gives the columns that are
    /// left for [`Self::give`].
    #[must_use]
    pub(super) fn settle(&mut self, mut table: RowBatch) -> Vec<PartialColumn> {
        for (component, values) in table.columns.extract_if(.., |column| column.0.is_sparse()) {
            table.partial.push(PartialColumn { component, owners: table.entities.clone(), values });
        }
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
        } else {
            self.log_reallocation(at);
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
        table.partial
    }

    /// Gives each value to its entity if that is live and lacks the component, or else drops it.
    pub(super) fn give(&mut self, column: PartialColumn, panics: &mut Panics) {
        let PartialColumn { component, owners, values } = column;
        assert!(
            values.len() == owners.len()
                && values.item().id == self.components.info(component).descriptor.item.id
        );
        let source = values.into_buffer();
        for (row, &owner) in owners.iter().enumerate() {
            let from = self.entities.locate_ordinary(owner).ok();
            let Some(from) = from.filter(|&from| !self.row_has(from, component)) else {
                // SAFETY: the value is live, and `source` only frees its memory.
                unsafe { source.drop_value(source.at(row), panics) };
                continue;
            };
            let route = self.route(Components::one(component), Direction::Add, from.archetype);
            self.reserve(route.target, usize::from(route.target != from.archetype));
            // SAFETY: the value fills the one column that is gained.
            unsafe {
                let to = self.move_row(owner, from, route);
                self.fill(&route.bundle[0], to, source.at(row));
            }
        }
    }
}
