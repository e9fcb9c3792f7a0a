//! Moving values: rows arrive, go from one archetype to another, and leave.
//!
//! Each call first does all that can panic (the route, the thread check, growth), then moves
//! memory, then tells the journal.

#![allow(unsafe_code, reason = "moves values between columns and bundles")]

use super::route::{Components, Direction, Route};
use super::{Archetype, Column, Room, Storage};
use crate::component::{BundleInfo, ComponentIdx};
use crate::entity::{ArchetypeIdx, Entities, Entity, EntityError, Location};
use crate::support::{Panics, Values};
use std::mem::MaybeUninit;
use std::ptr;
use std::rc::Rc;

impl Route {
    /// The column of each value of the bundle at this address, and the value's own address.
    #[inline]
    fn values(&self, bundle: *mut u8) -> impl Iterator<Item = (&Rc<Column>, *mut u8)> {
        self.bundle.iter().zip(self.offsets.iter().map(move |&offset| bundle.wrapping_add(offset)))
    }
}

impl Archetype {
    /// Gives the entity the next row, which was reserved.
    #[inline]
    fn push(&mut self, entity: Entity) -> u32 {
        let len = self.entities.len();
        self.entities.spare_capacity_mut()[0].write(entity);
        // SAFETY: the element was just written.
        unsafe { self.entities.set_len(len + 1) };
        len as u32
    }

    /// Moves the last entity into a gap, and gives the row that it had.
    #[inline]
    fn fill_gap(&mut self, gap: Location, entities: &mut Entities) -> usize {
        let last = self.len() - 1;
        entities.relocate(self.entities[last], gap);
        self.entities.swap_remove(gap.row as usize);
        last
    }
}

impl Storage {
    /// Where an entity is, and the route that it would take. The target has room for it, and both
    /// archetypes may be changed on this thread.
    #[inline]
    #[track_caller]
    pub(super) fn prepare<'a>(
        &mut self,
        entity: Entity,
        components: Components,
        direction: Direction,
    ) -> Result<(Location, &'a Route), EntityError> {
        let from = self.entities.locate_ordinary(entity)?;
        let route = match direction {
            Direction::Add => self.adding_route(components, Some(from)),
            Direction::Remove => self.route(components, direction, from.archetype),
        };
        if route.changes_transient {
            return Err(EntityError::TransientForLife(entity));
        }
        if let Components::Bundle(bundle) = components
            && bundle.is_lone_sparse()
        {
            let column = Rc::as_ptr(&route.sparse[0]);
            self.routes.lone_sparse.remember(bundle.item.id, from.archetype.0, column);
        }
        self.check_row_thread(from);
        self.check_sparse_thread(route);
        if route.target != from.archetype {
            self.prepare_arrival(route.target);
        }
        Ok((from, route))
    }

    /// Refuses a removal of all or nothing.
    pub(super) fn check_has_all(
        &self,
        entity: Entity,
        from: Location,
        route: &Route,
    ) -> Result<(), EntityError> {
        let absent = || route.sparse.iter().find(|column| !column.has(from.row));
        let name =
            |column: &Rc<Column>| self.components.info(column.component).descriptor.label.name;
        let lacking = route.lacking.or_else(|| absent().map(name));
        lacking.map_or(Ok(()), |component| Err(EntityError::Missing { entity, component }))
    }

    #[inline]
    #[track_caller]
    fn check_sparse_thread(&self, route: &Route) {
        if let Some(name) = &route.local {
            self.home.settle_here(name);
        }
    }

    /// Makes room for a row in an archetype, and checks that it may be changed on this thread.
    #[inline]
    #[track_caller]
    fn prepare_arrival(&mut self, at: ArchetypeIdx) {
        #[cold]
        #[track_caller]
        fn prepare(storage: &mut Storage, at: ArchetypeIdx) {
            storage.check_thread(at);
            storage.reserve(at, 1);
        }
        let archetype = self.archetype(at);
        if archetype.spare() == 0 || !archetype.local.is_empty() {
            prepare(self, at);
        }
    }

    /// Adds a row to an archetype. The caller gives it values, before any user code runs.
    #[inline(always)]
    #[track_caller]
    pub(super) fn push_row(
        &mut self,
        reserved: Option<Entity>,
        archetype: ArchetypeIdx,
    ) -> (Entity, Location) {
        let (bits, row) = self.push_usual_row(reserved, archetype);
        (Entity::from_bits(bits).expect("they are an entity's"), Location { archetype, row })
    }

    /// The usual spawn, which has so little to do that it saves few registers (`SpawnEach`, `Respawn`). As
    /// bits, the entity fits the two that return a result.
    #[inline(never)]
    #[track_caller]
    fn push_usual_row(&mut self, reserved: Option<Entity>, archetype: ArchetypeIdx) -> (u64, u32) {
        let target = &mut self.archetypes[archetype.get()];
        let at = Location { archetype, row: target.len() as u32 };
        let placed = match reserved {
            _ if target.spare() == 0 || !target.is_usual => None,
            None => self.entities.try_spawn(at),
            Some(entity) => self.entities.try_place(entity, at).then_some(entity),
        };
        let Some(entity) = placed else { return self.push_any_row(reserved, archetype) };
        target.push(entity);
        target.record_spawns(at.row as usize);
        (entity.to_bits(), at.row)
    }

    #[inline(never)]
    #[track_caller]
    fn push_any_row(&mut self, reserved: Option<Entity>, archetype: ArchetypeIdx) -> (u64, u32) {
        self.prepare_arrival(archetype);
        let target = &mut self.archetypes[archetype.get()];
        let at = Location { archetype, row: target.len() as u32 };
        let entity = match reserved {
            Some(entity) => {
                self.entities.place(entity, at);
                entity
            }
            None => self.entities.spawn(target.is_transient, at),
        };
        debug_assert_eq!(entity.is_transient(), target.is_transient);
        target.push(entity);
        target.record_spawns(at.row as usize);
        (entity.to_bits(), at.row)
    }

    /// Gives new entities to the next rows of an archetype, which have values.
    pub(super) fn push_rows(&mut self, at: ArchetypeIdx, count: usize) {
        let archetype = &mut self.archetypes[at.get()];
        let first = archetype.len();
        self.entities.place_many((at, archetype.is_transient), &mut archetype.entities, count);
        if count > 0 {
            archetype.record_spawns(first);
        }
    }

    /// Spawns an entity for each of the values, which are such bundles, and gives the first one's place.
    /// With an id that is `reserved`, there is one.
    #[track_caller]
    pub(super) fn spawn_erased(
        &mut self,
        reserved: Option<Entity>,
        bundle: &'static BundleInfo,
        values: &mut Values,
    ) -> Location {
        let (route, count) = (self.adding_route(Components::Bundle(bundle), None), values.len());
        let defaults = route.make_defaults(count);
        assert!(values.item().id == route.values && (reserved.is_none() || count == 1));
        let archetype = route.target;
        self.check_sparse_thread(route);
        self.check_thread(archetype);
        self.reserve(archetype, count);
        let first = Location { archetype, row: self.archetype(archetype).len() as u32 };
        match count {
            1 => _ = self.push_row(reserved, archetype),
            _ => self.push_rows(archetype, count),
        }
        values.forget_all();
        // SAFETY: the rows are new, and the values and the defaults fill all their columns.
        unsafe {
            for nth in 0..count {
                for (column, value) in route.values(values.start().add(nth * bundle.item.size())) {
                    self.fill(column, first.row + nth as u32, value);
                }
            }
            if let Some(defaults) = defaults {
                self.put_defaults(route, defaults, first.row);
            }
        }
        first
    }

    /// Moves a value into a row that has none in this column.
    ///
    /// # Safety
    /// The row is within the column's capacity. The value is live and of its type, and is forgotten.
    #[inline]
    pub(super) unsafe fn fill(&mut self, column: &Column, row: u32, value: *const u8) {
        let room = match column.component.is_sparse() {
            true => self.gain_sparse(column, row, column.size()),
            false => column.at(row),
        };
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(value, room, column.size()) };
    }

    /// Takes the only one of the values, adds its components, and overwrites those that the entity has.
    #[track_caller]
    pub(super) fn insert(
        &mut self,
        entity: Entity,
        components: Components,
        values: &mut Values,
        panics: &mut Panics,
    ) -> Result<(), EntityError> {
        let (from, route) = self.prepare(entity, components, Direction::Add)?;
        let defaults = route.make_defaults(1);
        assert_eq!(values.item().id, route.values);
        let (bundle, mut overwritten) = (values.release_one(), route.overwritten.iter().peekable());
        // SAFETY: the defaults and the bundle fill every column that is gained. Old values trade
        // places with new ones, and only they are dropped.
        unsafe {
            let row = self.move_row(entity, from, route);
            if let Some(defaults) = defaults {
                self.put_defaults(route, defaults, row);
            }
            for (column, value) in route.values(bundle) {
                let has = match column.component.is_sparse() {
                    true => column.has(row),
                    false => overwritten.next_if(|next| Rc::ptr_eq(next, column)).is_some(),
                };
                if has {
                    exchange(column, row, value, panics);
                } else {
                    self.fill(column, row, value);
                }
            }
        }
        Ok(())
    }

    /// Takes the only one of the values in place of a row's, unless the row has none. The caller has
    /// checked the thread.
    #[inline(always)]
    pub fn overwrite(
        &mut self,
        at: Location,
        component: ComponentIdx,
        values: &mut Values,
        panics: &mut Panics,
    ) -> bool {
        let has_row = (at.row as usize) < self.archetype(at.archetype).len();
        let Some(column) =
            self.column(component, at.archetype).filter(|column| has_row && column.has(at.row))
        else {
            return false;
        };
        assert!(column.values.item.id == values.item().id);
        // SAFETY: the row has a value, and the list has let go of one of that type.
        unsafe { exchange(column, at.row, values.release_one(), panics) };
        true
    }

    /// Removes all the components or none, and moves their values out.
    #[track_caller]
    pub(super) fn take(
        &mut self,
        entity: Entity,
        components: Components,
        Room(values): Room<'_>,
    ) -> Result<(), EntityError> {
        let (from, route) = self.prepare(entity, components, Direction::Remove)?;
        self.check_has_all(entity, from, route)?;
        assert_eq!(values.item().id, route.values);
        // SAFETY: the source has every value, so they fill the bundle, and the move forgets them.
        unsafe {
            for (column, value) in route.values(values.start()) {
                ptr::copy_nonoverlapping(column.at(from.row), value, column.size());
                if column.component.is_sparse() {
                    self.lose_sparse(column, entity, from.row, column.size());
                }
            }
            self.move_row(entity, from, route);
            values.adopt_one();
        }
        Ok(())
    }

    /// Drops whichever of the components the entity has.
    #[track_caller]
    pub(super) fn discard(
        &mut self,
        entity: Entity,
        components: Components,
        panics: &mut Panics,
    ) -> Result<(), EntityError> {
        let (from, route) = self.prepare(entity, components, Direction::Remove)?;
        route.sparse.iter().for_each(|column| self.drop_sparse(column, entity, from.row, panics));
        // SAFETY: the values are live, and the move forgets them.
        unsafe {
            drop_row(&route.lost, from.row, panics);
            self.move_row(entity, from, route);
        }
        Ok(())
    }

    /// Removes one entity, which has no links in the hierarchy.
    #[inline(always)]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity, panics: &mut Panics) -> Result<(), EntityError> {
        let at = match self.entities.locate_ordinary(entity) {
            Ok(at) => at,
            Err(error) => return self.despawn_absent(error),
        };
        let archetype = self.archetype(at.archetype);
        // SAFETY: the row is live, and is removed once its values are dropped.
        unsafe {
            if archetype.needs_drop || !archetype.is_usual {
                self.check_row_thread(at);
                drop_row(&archetype.columns, at.row, panics);
            }
            self.remove_row(entity, at, panics);
        }
        self.entities.free(entity);
        Ok(())
    }

    #[cold]
    fn despawn_absent(&mut self, error: EntityError) -> Result<(), EntityError> {
        let EntityError::Unloaded(entity) = error else { return Err(error) };
        self.entities.abandon(entity);
        Ok(())
    }

    /// Takes a row away, and drops any sparse values. The entity's slot is the caller's to update.
    ///
    /// # Safety
    /// The entity is at `at`, and its other values have been dropped or taken.
    #[inline(always)]
    pub(super) unsafe fn remove_row(&mut self, entity: Entity, at: Location, panics: &mut Panics) {
        let archetype = &mut self.archetypes[at.archetype.get()];
        let last = archetype.fill_gap(at, &mut self.entities);
        for column in &archetype.columns {
            // SAFETY: the last row replaces one that has no values.
            unsafe { column.values.swap_remove(at.row as usize, last, None) };
        }
        if archetype.followed.get() {
            self.record_despawn(entity, at, panics);
        }
    }

    /// Gives the entity's new row.
    ///
    /// # Safety
    /// The route starts at `from`, where `entity` is, and its target has room. The caller has taken
    /// the values that are lost, and will write those that are gained.
    pub(super) unsafe fn move_row(&mut self, entity: Entity, from: Location, route: &Route) -> u32 {
        let Ok([source, target]) =
            self.archetypes.get_disjoint_mut([from.archetype.get(), route.target.get()])
        else {
            return from.row;
        };
        let (gap, last) = (from.row as usize, source.fill_gap(from, &mut self.entities));
        let row = target.push(entity);
        self.entities.relocate(entity, Location { archetype: route.target, row });
        let followed = source.followed.get() | target.followed.get();
        // SAFETY: each pair of columns is of one type, and the new row was reserved.
        unsafe {
            for [source, target] in &route.kept {
                let onward = target.values.start().add(row as usize * source.values.item.size());
                source.values.swap_remove(gap, last, Some(onward));
            }
            route.lost.iter().for_each(|column| column.values.swap_remove(gap, last, None));
        }
        if followed {
            self.record_move(entity, from, route);
        }
        row
    }
}

/// # Safety
/// The row is live in these columns, and its values are not used again.
unsafe fn drop_row(columns: &[Rc<Column>], row: u32, panics: &mut Panics) {
    for Column { values, .. } in columns.iter().map(Rc::as_ref) {
        // SAFETY: the caller's promise.
        unsafe { values.drop_value(values.at(row as usize), panics) };
    }
}

/// Moves a value in place of a row's, and drops that one.
///
/// # Safety
/// Both are live and of the column's type, nothing else uses them, and `value` is forgotten.
#[inline]
unsafe fn exchange(column: &Column, row: u32, value: *mut u8, panics: &mut Panics) {
    let stored = column.at(row).cast::<MaybeUninit<u8>>();
    // SAFETY: the caller's promise. The old value is dropped where the new one was.
    unsafe {
        if column.values.item.needs_drop() {
            ptr::swap_nonoverlapping(value.cast(), stored, column.size());
            column.values.drop_value(value, panics);
        } else {
            stored.copy_from_nonoverlapping(value.cast(), column.size());
        }
    }
    column.writes.mark(row);
}
