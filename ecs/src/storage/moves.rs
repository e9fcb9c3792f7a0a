//! Moving values: rows arrive, go from one archetype to another, and leave.
//!
//! Each call first does all that can panic (the route, the thread check, growth), then moves
//! memory, then tells the journal.

#![allow(unsafe_code, reason = "moves values between columns and bundles")]

use super::route::{Components, Direction, Route, any_of};
use super::{Archetype, Column, Storage};
use crate::component::{Bundle, Descriptor};
use crate::entity::{ArchetypeIdx, Entities, Entity, EntityError, Location};
use crate::support::Panics;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::rc::Rc;

/// One of a bundle's values.
struct Value<'a> {
    column: &'a Rc<Column>,
    address: *mut u8,
    size: usize,
    /// For a Rust type it is a constant.
    is_sparse: bool,
}

/// Calls `visit` for each of a bundle's values.
///
/// # Safety
/// The route is for `B`, and nothing is lacking.
#[inline]
unsafe fn each_value<B: Bundle>(bundle: *mut B, route: &Route, mut visit: impl FnMut(Value<'_>)) {
    let mut position = 0;
    B::each(0, &mut |descriptor, offset| {
        // SAFETY: the route has a column for each value.
        let column = unsafe { route.bundle.get_unchecked(position) };
        let is_sparse = column.is_sparse_as(descriptor);
        let address = bundle.cast::<u8>().wrapping_add(offset);
        visit(Value { column, address, size: descriptor.item.size(), is_sparse });
        position += 1;
    });
}

/// Writes bundles into the columns that a route ends in. It keeps the first columns' addresses, so
/// that a loop has them in registers (`SpawnBatch`).
struct RowWriter<'a> {
    route: &'a Route,
    starts: [*mut u8; 8],
}

impl<'a> RowWriter<'a> {
    /// # Safety
    /// The route adds `B`.
    #[inline]
    unsafe fn new<B: Bundle>(route: &'a Route) -> Self {
        let mut starts = [ptr::null_mut(); 8];
        let mut rest = starts.iter_mut();
        // SAFETY: the caller's promise. No value is reached.
        unsafe {
            each_value(ptr::null_mut::<B>(), route, |Value { column, .. }| {
                if let Some(start) = rest.next() {
                    *start = column.values.start();
                }
            });
        }
        Self { route, starts }
    }

    /// # Safety
    /// It was made for `B`, and the columns have not moved since. The row is reserved and free, and
    /// the caller has the storage exclusively.
    #[inline]
    unsafe fn write<B: Bundle>(&self, bundle: B, row: usize) {
        let mut bundle = ManuallyDrop::new(bundle);
        let mut starts = self.starts.iter();
        // SAFETY: each value moves to a column of its type, and the bundle is not dropped.
        unsafe {
            each_value(
                &raw mut *bundle,
                self.route,
                |Value { column, address, size, is_sparse }| {
                    let start = starts.next().map_or_else(|| column.values.start(), |&start| start);
                    let room = if is_sparse {
                        column.pages_mut().occupy(row as u32, size)
                    } else {
                        start.add(row * size)
                    };
                    ptr::copy_nonoverlapping(address, room, size);
                },
            );
        }
    }
}

#[inline]
fn may_be_sparse<B: Bundle>() -> bool {
    any_of::<B>(Descriptor::is_sparse)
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
    /// archetypes may be changed on this thread. The route is used only while the storage lives.
    #[inline(always)]
    #[track_caller]
    fn prepare<'a, C: Components>(
        &mut self,
        entity: Entity,
        components: C,
        direction: Direction,
    ) -> Result<(Location, &'a Route), EntityError> {
        let from = self.entities.locate_ordinary(entity)?;
        // SAFETY: a storage keeps its routes, unchanged.
        let route = unsafe { &*self.route_ptr(components, direction, from.archetype) };
        self.remember_lone_sparse::<C::Values>(from.archetype, route);
        self.check_row_thread(from);
        self.check_sparse_thread::<C::Values>(route);
        if route.target != from.archetype {
            self.prepare_arrival(route.target);
        }
        Ok((from, route))
    }

    /// [`Self::prepare`], for a look at a move before it is made. It gives the columns of the bundle.
    #[track_caller]
    pub(super) fn preview<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
        direction: Direction,
    ) -> Result<(Location, &[Rc<Column>]), EntityError> {
        let (from, route) = self.prepare(entity, components, direction)?;
        Ok((from, &route.bundle))
    }

    /// Refuses a removal of all or nothing.
    #[inline]
    #[track_caller]
    pub(super) fn check_complete<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
    ) -> Result<(), EntityError> {
        let (from, route) = self.prepare(entity, components, Direction::Remove)?;
        self.check_has_all::<C::Values>(entity, from, route)
    }

    #[inline]
    fn check_has_all<B: Bundle>(
        &self,
        entity: Entity,
        from: Location,
        route: &Route,
    ) -> Result<(), EntityError> {
        let absent =
            || route.sparse.iter().find(|column| !column.pages().present().contains(from.row));
        let name =
            |column: &Rc<Column>| self.components.info(column.component).descriptor.label.name;
        let lacking = route.lacking.or_else(|| may_be_sparse::<B>().then(absent)?.map(name));
        lacking.map_or(Ok(()), |component| Err(EntityError::Missing { entity, component }))
    }

    #[inline]
    #[track_caller]
    fn check_sparse_thread<B: Bundle>(&self, route: &Route) {
        if any_of::<B>(|own| own.is_sparse() || own.requires.is_some())
            && let Some(name) = &route.local
        {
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

    /// The route of a spawn. See [`Self::prepare`].
    #[inline]
    #[track_caller]
    fn spawn_route<'a, C: Components>(&mut self, components: C) -> &'a Route {
        // SAFETY: a storage keeps its routes, unchanged.
        let route =
            unsafe { &*self.route_ptr(components, Direction::Add, ArchetypeIdx::RESOURCES) };
        self.check_sparse_thread::<C::Values>(route);
        route
    }

    /// After the rows from `first` on were spawned.
    #[inline]
    fn record_sparse_spawns<B: Bundle>(&mut self, route: &Route, first: usize) {
        if may_be_sparse::<B>() {
            let rows = first as u32..self.archetype(route.target).len() as u32;
            for column in &route.sparse {
                column.filters.mark_range(rows.clone(), false);
                self.record_presence(column);
            }
        }
    }

    /// `reserved` is an id that a command gave out. Without one, the entity gets the next.
    ///
    /// # Safety
    /// If `components` has more than the bundle has values, the caller fills those columns at once.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn spawn<C: Components>(
        &mut self,
        reserved: Option<Entity>,
        components: C,
        bundle: C::Values,
    ) -> Entity {
        let route = self.spawn_route(components);
        let archetype = route.target;
        self.prepare_arrival(archetype);
        let entity = reserved.unwrap_or_else(|| self.entities.reserve());
        let target = &mut self.archetypes[archetype.get()];
        let row = target.push(entity);
        // SAFETY: the row was reserved.
        unsafe { RowWriter::new::<C::Values>(route).write(bundle, row as usize) };
        self.entities.place(entity, Location { archetype, row });
        target.record_spawns(row as usize);
        self.record_sparse_spawns::<C::Values>(route, row as usize);
        entity
    }

    /// Appends the bundles to their archetype, and gives the first one's place. If the iterator
    /// panics, those that it gave are spawned.
    ///
    /// # Safety
    /// As for `spawn`.
    #[track_caller]
    pub(super) unsafe fn spawn_batch<C: Components>(
        &mut self,
        components: C,
        bundles: impl Iterator<Item = C::Values>,
        panics: &mut Panics,
    ) -> Location {
        /// Rows that have values, and get their entities when it is dropped.
        struct Written<'a> {
            storage: &'a mut Storage,
            archetype: ArchetypeIdx,
            count: usize,
        }
        impl Drop for Written<'_> {
            fn drop(&mut self) {
                let rows = &mut self.storage.archetypes[self.archetype.get()].entities;
                self.storage.entities.place_many(self.archetype, rows, self.count);
            }
        }

        let route = self.spawn_route(components);
        let archetype = route.target;
        self.check_thread(archetype);
        let first = Location { archetype, row: self.archetype(archetype).len() as u32 };
        panics.catch(|| {
            let mut bundles = bundles;
            while let Some(head) = bundles.next() {
                self.reserve(archetype, bundles.size_hint().0.saturating_add(1));
                let (start, spare) =
                    (self.archetype(archetype).len(), self.archetype(archetype).spare());
                let mut written = Written { storage: self, archetype, count: 1 };
                // SAFETY: the rows up to `spare` were reserved.
                unsafe {
                    let writer = RowWriter::new::<C::Values>(route);
                    writer.write(head, start);
                    while written.count < spare {
                        let Some(bundle) = bundles.next() else { return };
                        writer.write(bundle, start + written.count);
                        written.count += 1;
                    }
                }
            }
        });
        if !self.entities_from(first).is_empty() {
            self.archetype(archetype).record_spawns(first.row as usize);
            self.record_sparse_spawns::<C::Values>(route, first.row as usize);
        }
        first
    }

    /// # Safety
    /// As for `spawn`.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn insert<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
        values: C::Values,
        panics: &mut Panics,
    ) -> Result<(), EntityError> {
        let (from, route) = self.prepare(entity, components, Direction::Add)?;
        // SAFETY: the bundle fills every column that is gained, before any user code runs.
        unsafe {
            let row = self.move_row(entity, from, route);
            if route.overwritten.is_empty() && !may_be_sparse::<C::Values>() {
                RowWriter::new::<C::Values>(route).write(values, row as usize);
            } else {
                self.overwrite(values, route, row, panics);
            }
        }
        Ok(())
    }

    /// # Safety
    /// The route adds `B`. The row is live in the columns that it overwrites, and free in those gained.
    #[inline]
    unsafe fn overwrite<B: Bundle>(
        &mut self,
        bundle: B,
        route: &Route,
        row: u32,
        panics: &mut Panics,
    ) {
        let mut bundle = ManuallyDrop::new(bundle);
        let mut overwritten = route.overwritten.iter().peekable();
        // SAFETY: the old values trade places with the new ones, and only they are dropped.
        unsafe {
            each_value(&raw mut *bundle, route, |Value { column, address, size, is_sparse }| {
                if is_sparse && !column.pages().present().contains(row) {
                    return ptr::copy_nonoverlapping(
                        address,
                        self.gain_sparse(column, row, size),
                        size,
                    );
                }
                ptr::swap_nonoverlapping(
                    address.cast::<MaybeUninit<u8>>(),
                    column.at(row).cast(),
                    size,
                );
                if is_sparse || overwritten.next_if(|next| Rc::ptr_eq(next, column)).is_some() {
                    column.writes.mark(row);
                    column.values.drop_value(address, panics);
                }
            });
        }
    }

    /// Removes all the components or none.
    #[inline(always)]
    #[track_caller]
    pub(super) fn take<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
    ) -> Result<C::Values, EntityError> {
        let (from, route) = self.prepare(entity, components, Direction::Remove)?;
        self.check_has_all::<C::Values>(entity, from, route)?;
        let mut bundle = MaybeUninit::<C::Values>::uninit();
        // SAFETY: the source has every value, so they fill the bundle, and the move forgets them.
        unsafe {
            each_value(bundle.as_mut_ptr(), route, |Value { column, address, size, is_sparse }| {
                let stored = match is_sparse {
                    true => column.pages().at(from.row, size),
                    false => column.values.start().add(from.row as usize * size),
                };
                ptr::copy_nonoverlapping(stored, address, size);
                if is_sparse {
                    self.lose_sparse(column, entity, from.row, size);
                }
            });
            self.move_row(entity, from, route);
            Ok(bundle.assume_init())
        }
    }

    /// Drops whichever of the components the entity has.
    #[track_caller]
    pub(super) fn discard<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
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
        let at = self.entities.locate_ordinary(entity)?;
        self.check_row_thread(at);
        let archetype = self.archetype(at.archetype);
        // SAFETY: the row is live, and is removed once its values are dropped.
        unsafe {
            if archetype.needs_drop {
                drop_row(&archetype.columns, at.row, panics);
            }
            self.remove_row(entity, at, panics);
        }
        Ok(())
    }

    /// The rest of a despawn. It drops any sparse values.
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
        self.entities.free(entity);
        if archetype.followed.get() {
            self.record_despawn(entity, at, panics);
        }
    }

    /// Gives the entity's new row.
    ///
    /// # Safety
    /// The route starts at `from`, where `entity` is, and its target has room. The caller has taken
    /// the values that are lost, and will write those that are gained.
    #[inline(always)]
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
