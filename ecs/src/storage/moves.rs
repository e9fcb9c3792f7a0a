//! Structural changes: rows arrive, move between archetypes, and go.
//!
//! Each change first does all that can panic (the route, the thread check, growth), then moves
//! memory, then notes what it did.

#![allow(unsafe_code, reason = "moves values between columns and bundles")]

use super::routes::{Direction, Route, Stop};
use super::{Archetype, Storage, Table};
use crate::component::{Bundle, ComponentIdx};
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location};
use crate::support::{Column, Panics, Values};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;

/// Calls `visit` for each of a bundle's values with its stop, its column, its address in the
/// bundle and its size.
///
/// # Safety
/// `stops` are those of a route of `B`, and `columns` those that they refer to.
#[inline(always)]
unsafe fn each_value<B: Bundle>(
    bundle: *mut B,
    stops: &[Stop],
    columns: &[Column],
    mut visit: impl FnMut(Stop, &Column, *mut u8, usize),
) {
    let mut position = 0;
    B::each(0, &mut |descriptor, offset| {
        // SAFETY: a route has a stop for each value, with a column that exists.
        let (stop, column) = unsafe {
            let stop = *stops.get_unchecked(position);
            (stop, columns.get_unchecked(stop.column as usize))
        };
        visit(stop, column, bundle.cast::<u8>().wrapping_add(offset), descriptor.item.size());
        position += 1;
    });
}

/// # Safety
/// `stops` are those of a route that adds `B` and ends in `target`, whose `row` is free.
#[inline(always)]
unsafe fn write_row<B: Bundle>(bundle: B, stops: &[Stop], target: &Archetype, row: usize) {
    let mut bundle = ManuallyDrop::new(bundle);
    // SAFETY: each value moves to a column of its type, and the bundle is not dropped.
    unsafe {
        each_value(&raw mut *bundle, stops, &target.columns, |_, column, value, size| {
            ptr::copy_nonoverlapping(value, column.start().add(row * size), size);
        });
    }
}

impl Storage {
    /// `entity` is a reserved id; without one, the entity gets the next.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, entity: Option<Entity>, bundle: B) -> Entity {
        let route = self.route::<B>(Direction::Add, ArchetypeIdx::RESOURCES, None);
        let archetype = self.routes.all[route].target;
        self.before_change(archetype);
        self.reserve(archetype, 1);
        let entity = entity.unwrap_or_else(|| self.entities.reserve());
        let target = &mut self.archetypes[archetype.get()];
        let row = target.len();
        // SAFETY: the route ends here, and the row was reserved.
        unsafe { write_row(bundle, &self.routes.all[route].stops, target, row) };
        target.entities.push(entity);
        self.entities.place(entity, Location { archetype, row: row as u32 });
        self.note_spawns(archetype, row);
        entity
    }

    /// If the iterator panics, the bundles that it gave are spawned.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, mut bundles: impl Iterator<Item = B>) -> &[Entity] {
        /// Rows that have values and get their entities when it is dropped.
        struct Batch<'a> {
            storage: &'a mut Storage,
            archetype: ArchetypeIdx,
            written: usize,
        }
        impl Drop for Batch<'_> {
            fn drop(&mut self) {
                let rows = &mut self.storage.archetypes[self.archetype.get()].entities;
                let first = rows.len();
                self.storage.entities.place_many(self.archetype, rows, self.written);
                self.storage.note_spawns(self.archetype, first);
            }
        }

        let route = self.route::<B>(Direction::Add, ArchetypeIdx::RESOURCES, None);
        let archetype = self.routes.all[route].target;
        self.before_change(archetype);
        let first = self.archetype(archetype).len();
        let mut ended = false;
        while !ended && let Some(head) = bundles.next() {
            self.reserve(archetype, bundles.size_hint().0.saturating_add(1));
            let mut batch = Batch { storage: self, archetype, written: 0 };
            let (target, stops) =
                (batch.storage.archetype(archetype), &*batch.storage.routes.all[route].stops);
            let (start, spare) = (target.len(), target.spare());
            // SAFETY: the route ends here, and the row was reserved.
            unsafe { write_row(head, stops, target, start) };
            batch.written = 1;
            while batch.written < spare {
                let Some(bundle) = bundles.next() else {
                    ended = true;
                    break;
                };
                // SAFETY: as above.
                unsafe { write_row(bundle, stops, target, start + batch.written) };
                batch.written += 1;
            }
        }
        &self.archetype(archetype).entities[first..]
    }

    /// See [`Self::destination`] for `stand_in`.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
        stand_in: Option<ComponentIdx>,
    ) -> Result<(), EntityError> {
        let from = self.entities.locate_ordinary(entity)?;
        let route = self.route::<B>(Direction::Add, from.archetype, stand_in);
        self.before_move(from.archetype, route);
        // SAFETY: the columns that are new are filled below, before any user code runs.
        let to = unsafe { self.move_row(entity, from, route) };
        let (Route { stops, changed, .. }, target) =
            (&self.routes.all[route], self.archetype(to.archetype));
        if changed.len() == stops.len() {
            // SAFETY: the route ends here, and none of the bundle's columns has this row yet.
            unsafe { write_row(bundle, stops, target, to.row as usize) };
        } else {
            // SAFETY: as above, but for the stops that are present.
            unsafe { self.overwrite(bundle, stops, to) };
        }
        Ok(())
    }

    /// # Safety
    /// `stops` are those of a route that adds `B` and ends at `at`. The row is live in the columns
    /// of the stops that are present, and free in the others.
    unsafe fn overwrite<B: Bundle>(&self, bundle: B, stops: &[Stop], at: Location) {
        let (mut bundle, mut panics) = (ManuallyDrop::new(bundle), Panics::default());
        let target = self.archetype(at.archetype);
        // SAFETY: the old values trade places with the new ones, and only they are dropped.
        unsafe {
            each_value(&raw mut *bundle, stops, &target.columns, |stop, column, value, size| {
                ptr::swap_nonoverlapping(
                    value.cast::<MaybeUninit<u8>>(),
                    column.at(at.row as usize).cast(),
                    size,
                );
                if stop.present {
                    self.note_write(target.components[stop.column as usize], at);
                    column.drop_value(value, &mut panics);
                }
            });
        }
        panics.resume();
    }

    /// Removes the whole bundle or nothing.
    #[inline]
    pub fn take<B: Bundle>(
        &mut self,
        entity: Entity,
        stand_in: Option<ComponentIdx>,
    ) -> Result<B, EntityError> {
        let from = self.entities.locate_ordinary(entity)?;
        let route = self.route::<B>(Direction::Remove, from.archetype, stand_in);
        if let Some(component) = self.routes.all[route].lacking {
            return Err(EntityError::Missing { entity, component });
        }
        self.before_move(from.archetype, route);
        let (stops, source) = (&self.routes.all[route].stops, self.archetype(from.archetype));
        let mut bundle = MaybeUninit::<B>::uninit();
        // SAFETY: the source has every value, so they fill the bundle, and the move forgets them.
        unsafe {
            each_value(bundle.as_mut_ptr(), stops, &source.columns, |_, column, value, size| {
                ptr::copy_nonoverlapping(column.start().add(from.row as usize * size), value, size);
            });
            self.move_row(entity, from, route);
            Ok(bundle.assume_init())
        }
    }

    /// Drops whichever of the bundle's components the entity has.
    pub fn discard<B: Bundle>(&mut self, entity: Entity) -> Result<(), EntityError> {
        let from = self.entities.locate_ordinary(entity)?;
        let route = self.route::<B>(Direction::Remove, from.archetype, None);
        self.before_move(from.archetype, route);
        let (source, mut panics) = (self.archetype(from.archetype), Panics::default());
        for stop in self.routes.all[route].stops.iter().filter(|stop| stop.present) {
            let column = &source.columns[stop.column as usize];
            // SAFETY: the value is live, and the move forgets it.
            unsafe { column.drop_value(column.at(from.row as usize), &mut panics) };
        }
        // SAFETY: the values that the target lacks are dropped.
        unsafe { self.move_row(entity, from, route) };
        panics.resume();
        Ok(())
    }

    /// Removes one entity, whose links in the hierarchy are cut already.
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity, panics: &mut Panics) -> Result<(), EntityError> {
        let at = self.entities.locate_ordinary(entity)?;
        self.before_change(at.archetype);
        let archetype = &self.archetypes[at.archetype.get()];
        if archetype.followed {
            self.directory.note_losses(&archetype.components, &[entity], self.backlog);
        }
        // SAFETY: the row is live, and is closed once its values are dropped.
        unsafe {
            for column in &archetype.columns {
                column.drop_value(column.at(at.row as usize), panics);
            }
            self.close_row(at);
        }
        self.entities.free(entity);
        Ok(())
    }

    /// Panics if the archetype's rows may not be touched on this thread.
    #[inline(always)]
    #[track_caller]
    pub fn before_change(&self, at: ArchetypeIdx) {
        let archetype = self.archetype(at);
        if archetype.attended.get() {
            if let Some(name) = &archetype.local {
                self.home.settle_here(name);
            }
            if archetype.followed {
                self.pin_down_notes(at);
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    fn before_move(&mut self, source: ArchetypeIdx, route: usize) {
        let target = self.routes.all[route].target;
        self.before_change(source);
        if target != source {
            self.before_change(target);
            self.reserve(target, 1);
        }
    }

    /// # Safety
    /// The route starts at `from`, where `entity` is, and `before_move` has run. The caller has
    /// taken the values that the target lacks, or will write those that the source lacks.
    #[inline(always)]
    unsafe fn move_row(&mut self, entity: Entity, from: Location, route: usize) -> Location {
        let route = &self.routes.all[route];
        let Ok([source, target]) =
            self.archetypes.get_disjoint_mut([from.archetype.get(), route.target.get()])
        else {
            return from;
        };
        let to = Location { archetype: route.target, row: target.len() as u32 };
        for &(old, new) in &route.kept {
            // SAFETY: the route pairs columns of one type, and the new row was reserved.
            unsafe {
                let value = source.columns.get_unchecked(old as usize).at(from.row as usize);
                target.columns.get_unchecked(new as usize).fill(to.row as usize, value);
            }
        }
        target.entities.push(entity);
        if source.attended.get() | target.attended.get() {
            target.note_end(to.row as usize);
            if target.columns.len() > source.columns.len() {
                self.directory.note_gains(&route.changed, &[entity]);
            } else {
                self.directory.note_losses(&route.changed, &[entity], self.backlog);
            }
        }
        // SAFETY: every value of the old row has been moved.
        unsafe { self.close_row(from) };
        self.entities.relocate(entity, to);
        to
    }

    /// Fills a gap with the archetype's last row.
    ///
    /// # Safety
    /// The row's values have been moved or dropped.
    #[inline(always)]
    unsafe fn close_row(&mut self, gap: Location) {
        let archetype = &mut self.archetypes[gap.archetype.get()];
        archetype.entities.swap_remove(gap.row as usize);
        if let Some(&moved) = archetype.entities.get(gap.row as usize) {
            for column in &archetype.columns {
                // SAFETY: the last row is another one, and is now past the end.
                unsafe { column.fill(gap.row as usize, column.at(archetype.len())) };
            }
            self.entities.relocate(moved, gap);
        }
        if archetype.attended.get() {
            archetype.note_removal(gap.row);
        }
    }

    #[inline(always)]
    fn note_spawns(&self, at: ArchetypeIdx, first: usize) {
        let archetype = self.archetype(at);
        if archetype.attended.get() {
            archetype.note_end(first);
            if archetype.followed {
                self.directory.note_gains(&archetype.components, &archetype.entities[first..]);
            }
        }
    }

    pub fn note_write(&self, component: ComponentIdx, at: Location) {
        if let Some(place) = self.place(component, at.archetype) {
            place.trays.note(self.archetype(at.archetype), at.row..at.row + 1);
        }
    }

    /// Lends a column to `read`. `&mut self` shows that nothing writes it.
    pub fn with_values<R>(
        &mut self,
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
        // SAFETY: the rows are live, and the storage is borrowed exclusively.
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
        let (first, count) = (self.archetype(at).len(), table.entities.len());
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
            let route = self.route_of_one(component, from.archetype);
            self.before_move(from.archetype, route);
            // SAFETY: the value fills the one column that is new.
            unsafe {
                let to = self.move_row(owner, from, route);
                let column = self.routes.all[route].stops[0].column as usize;
                self.archetype(to.archetype).columns[column].fill(to.row as usize, source.at(row));
            }
        }
    }
}
