//! Structural changes: rows arrive, move between archetypes, and go.
//!
//! Each change first does all that can panic (the route, the thread check, growth), then moves
//! memory, then notes what it did.

#![allow(unsafe_code, reason = "moves values between columns and bundles")]

use super::routes::{Direction, Route, Stop};
use super::writer::{RowWriter, each_value};
use super::{Archetype, Storage};
use crate::component::{Bundle, ComponentIdx};
use crate::entity::{ArchetypeIdx, Entities, Entity, EntityError, Location};
use crate::support::Panics;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;

impl Archetype {
    /// The row was reserved.
    #[inline(always)]
    fn push(&mut self, entity: Entity) {
        let len = self.entities.len();
        self.entities.spare_capacity_mut()[0].write(entity);
        // SAFETY: the element was just written.
        unsafe { self.entities.set_len(len + 1) };
    }

    /// Moves a row's values to where `onward` says for each column, and the last row into the gap.
    ///
    /// # Safety
    /// `onward` gives free room of the column's type, or else that value has been taken or dropped.
    #[inline(always)]
    unsafe fn vacate(
        &mut self,
        gap: Location,
        entities: &mut Entities,
        onward: impl Fn(usize) -> Option<*mut u8>,
    ) {
        let (row, last) = (gap.row as usize, self.len() - 1);
        let moved = self.entities[last];
        self.entities.swap_remove(row);
        for (number, column) in self.columns.iter().enumerate() {
            // SAFETY: the caller's promise. The last row is now past the end.
            unsafe { column.swap_remove(row, last, onward(number)) };
        }
        entities.relocate(moved, gap);
        self.note_removal(gap.row);
    }
}

impl Storage {
    /// With `stand_in`, the bundle's one value is of that component. The result is not used after
    /// the call on `self` that asked for it.
    #[inline(always)]
    #[track_caller]
    fn route<'a, B: Bundle>(
        &mut self,
        direction: Direction,
        source: ArchetypeIdx,
        stand_in: Option<ComponentIdx>,
    ) -> &'a Route {
        // SAFETY: a storage keeps its routes, unchanged.
        unsafe { &*self.route_ref::<B>(direction, source, stand_in) }
    }

    /// The archetype that a row of `source` would end in, and whether it has the whole bundle.
    #[track_caller]
    pub fn destination<B: Bundle>(
        &mut self,
        direction: Direction,
        source: ArchetypeIdx,
        stand_in: Option<ComponentIdx>,
    ) -> (ArchetypeIdx, bool) {
        let route = self.route::<B>(direction, source, stand_in);
        (route.target, route.lacking.is_none())
    }

    /// `entity` is a reserved id; without one, the entity gets the next.
    #[inline(always)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, entity: Option<Entity>, bundle: B) -> Entity {
        let route = self.route::<B>(Direction::Add, ArchetypeIdx::RESOURCES, None);
        let archetype = route.target;
        if !self.archetype(archetype).is_open() {
            self.before_arrival(archetype);
        }
        let entity = entity.unwrap_or_else(|| self.entities.reserve());
        let target = &mut self.archetypes[archetype.get()];
        let row = target.len();
        // SAFETY: the route ends here, and the row was reserved.
        unsafe { RowWriter::new(&route.stops, target).write(bundle, row) };
        target.push(entity);
        self.entities.place(entity, Location { archetype, row: row as u32 });
        self.directory.note_spawns(target, row);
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
                self.storage.directory.note_spawns(self.storage.archetype(self.archetype), first);
            }
        }

        let route = self.route::<B>(Direction::Add, ArchetypeIdx::RESOURCES, None);
        let archetype = route.target;
        self.before_change(archetype);
        let first = self.archetype(archetype).len();
        let mut ended = false;
        while !ended && let Some(head) = bundles.next() {
            self.reserve(archetype, bundles.size_hint().0.saturating_add(1));
            let mut batch = Batch { storage: self, archetype, written: 0 };
            let target = batch.storage.archetype(archetype);
            let (start, spare) = (target.len(), target.spare());
            // SAFETY: the route ends here, and the rows up to `spare` were reserved.
            unsafe {
                let writer = RowWriter::new(&route.stops, target);
                writer.write(head, start);
                batch.written = 1;
                while batch.written < spare {
                    let Some(bundle) = bundles.next() else {
                        ended = true;
                        break;
                    };
                    writer.write(bundle, start + batch.written);
                    batch.written += 1;
                }
            }
        }
        &self.archetype(archetype).entities[first..]
    }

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
        let Route { stops, changed, .. } = route;
        let target = self.archetype(to.archetype);
        if changed.len() == stops.len() {
            // SAFETY: the route ends here, and none of the bundle's columns has this row yet.
            unsafe { RowWriter::new(stops, target).write(bundle, to.row as usize) };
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
        let mut bundle = ManuallyDrop::new(bundle);
        let mut panics = Panics::default();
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
        if let Some(component) = route.lacking {
            return Err(EntityError::Missing { entity, component });
        }
        self.before_move(from.archetype, route);
        let stops = &route.stops;
        let source = self.archetype(from.archetype);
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
        let source = self.archetype(from.archetype);
        let mut panics = Panics::default();
        for stop in route.stops.iter().filter(|stop| stop.present) {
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
        let archetype = &mut self.archetypes[at.archetype.get()];
        if archetype.followed {
            self.directory.note_losses(&archetype.components, &[entity], self.backlog);
        }
        // SAFETY: the row is live, and is closed once its values are dropped.
        unsafe {
            if archetype.needs_drop {
                for column in &archetype.columns {
                    column.drop_value(column.at(at.row as usize), panics);
                }
            }
            archetype.vacate(at, &mut self.entities, |_| None);
        }
        self.entities.free(entity);
        Ok(())
    }

    /// Panics if the archetype's rows may not be touched on this thread.
    #[inline(always)]
    #[track_caller]
    pub fn before_change(&self, at: ArchetypeIdx) {
        if self.archetype(at).guarded {
            self.guard(at);
        }
    }

    #[inline(never)]
    #[track_caller]
    fn guard(&self, at: ArchetypeIdx) {
        if let Some(name) = &self.archetype(at).local {
            self.home.settle_here(name);
        }
        self.pin_down_notes(at);
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn before_move(&mut self, source: ArchetypeIdx, route: &Route) {
        self.before_change(source);
        if !self.archetype(route.target).is_open() && route.target != source {
            self.before_arrival(route.target);
        }
    }

    #[inline(never)]
    #[track_caller]
    fn before_arrival(&mut self, at: ArchetypeIdx) {
        self.before_change(at);
        self.reserve(at, 1);
    }

    /// # Safety
    /// The route starts at `from`, where `entity` is, and `before_move` has run. The caller has
    /// taken the values that the target lacks, or will write those that the source lacks.
    #[inline(always)]
    pub(super) unsafe fn move_row(
        &mut self,
        entity: Entity,
        from: Location,
        route: &Route,
    ) -> Location {
        let Ok([source, target]) =
            self.archetypes.get_disjoint_mut([from.archetype.get(), route.target.get()])
        else {
            return from;
        };
        let to = Location { archetype: route.target, row: target.len() as u32 };
        // SAFETY: the route has an entry for each column, and pairs columns of one type. The new
        // row was reserved.
        unsafe {
            source.vacate(from, &mut self.entities, |column| {
                Some(
                    target
                        .columns
                        .get_unchecked((*route.onward.get_unchecked(column))? as usize)
                        .at(to.row as usize),
                )
            });
        }
        target.push(entity);
        target.note_end(to.row as usize);
        self.entities.relocate(entity, to);
        if source.followed | target.followed {
            if target.columns.len() > source.columns.len() {
                self.directory.note_gains(&route.changed, &[entity]);
            } else {
                self.directory.note_losses(&route.changed, &[entity], self.backlog);
            }
        }
        to
    }

    pub fn note_write(&self, component: ComponentIdx, at: Location) {
        if let Some(place) = self.place(component, at.archetype) {
            place.trays.note_row(at.row);
        }
    }
}
