//! All that is compiled for each bundle type: the common cases of a spawn, an insert and a removal, and
//! the way to hand any other to code that knows no types.

#![allow(unsafe_code, reason = "moves values between bundles and columns")]

use super::route::{Direction, Route};
use super::{Components, Storage};
use crate::component::{Bundle, BundleInfo};
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location};
use crate::support::{Panics, Values};
use std::mem::{ManuallyDrop, MaybeUninit};

/// Lends a bundle as a list of one value. It is dropped unless `take` empties that.
#[inline(always)]
pub(crate) fn erased<B: Bundle, R>(bundle: B, take: impl FnOnce(&mut Values) -> R) -> R {
    let mut bundle = ManuallyDrop::new(bundle);
    // SAFETY: the list owns the bundle, whose memory outlives it.
    take(&mut unsafe { Values::in_place((&raw mut bundle).cast(), 1, BundleInfo::of::<B>().item) })
}

/// An empty list, whose memory has room for one value.
pub(crate) struct Room<'a>(pub(super) &'a mut Values);

/// The bundle that `fill` puts in the room.
#[inline(always)]
pub(crate) fn unerased<B: Bundle>(
    fill: impl FnOnce(Room<'_>) -> Result<(), EntityError>,
) -> Result<B, EntityError> {
    let (mut room, item) = (MaybeUninit::<B>::uninit(), BundleInfo::of::<B>().item);
    // SAFETY: the memory outlives the list, and holds a `B` once that has one value.
    unsafe {
        let mut values = Values::in_place(room.as_mut_ptr().cast(), 0, item);
        match fill(Room(&mut values)) {
            Ok(()) => Ok(values.release_one().cast::<B>().read()),
            Err(error) => Err(error),
        }
    }
}

/// The addresses of the columns that a plain bundle's values go to or come from. A loop keeps them in
/// registers (`SpawnBatch`).
#[derive(Clone, Copy)]
struct Starts([*mut u8; BundleInfo::FLAT]);

impl Starts {
    /// # Safety
    /// The route has a column for each of the bundle's components.
    #[inline(always)]
    unsafe fn of(bundle: &BundleInfo, route: &Route) -> Self {
        let (mut starts, mut position) = ([std::ptr::null_mut(); BundleInfo::FLAT], 0);
        bundle.each(|_, _| {
            // SAFETY: the caller's promise.
            starts[position] = unsafe { route.bundle.get_unchecked(position) }.values.start();
            position += 1;
        });
        Self(starts)
    }

    /// # Safety
    /// As for `copy`.
    #[inline(always)]
    unsafe fn write<B: Bundle>(&self, bundle: B, row: usize) {
        let mut bundle = ManuallyDrop::new(bundle);
        // SAFETY: the caller's promise.
        unsafe { self.copy(BundleInfo::of::<B>(), (&raw mut bundle).cast(), Direction::Add, row) };
    }

    /// Moves a bundle's values to a row, or in the other direction, a row's to the bundle.
    ///
    /// # Safety
    /// It was made for that bundle, and the columns have not moved since. The row is within their
    /// capacity. The side that is read has live values, and forgets them, and the other has none.
    #[inline(always)]
    unsafe fn copy(&self, bundle: &BundleInfo, at: *mut u8, direction: Direction, row: usize) {
        let mut position = 0;
        bundle.each(|descriptor, offset| {
            let size = descriptor.item.size();
            // SAFETY: the caller's promise.
            unsafe {
                let (stored, loose) = (self.0[position].add(row * size), at.add(offset));
                match direction {
                    Direction::Add => stored.copy_from_nonoverlapping(loose, size),
                    Direction::Remove => stored.copy_to_nonoverlapping(loose, size),
                }
            }
            position += 1;
        });
    }
}

/// Rows that have values, and get their entities when it is dropped.
struct Written<'a> {
    storage: &'a mut Storage,
    archetype: ArchetypeIdx,
    count: usize,
}

impl Drop for Written<'_> {
    fn drop(&mut self) {
        self.storage.push_rows(self.archetype, self.count);
    }
}

impl Storage {
    /// `reserved` is an id that a command gave out. Without one, the entity gets the next.
    #[inline(always)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, reserved: Option<Entity>, bundle: B) -> (Entity, Location) {
        let info = BundleInfo::of::<B>();
        if const { BundleInfo::of::<B>().is_plain() } {
            let route = self.route(Components::Bundle(info), Direction::Add, Route::NOWHERE);
            let (entity, at) = self.push_row(reserved, route.target);
            // SAFETY: the route is the bundle's, and the row is new. No user code has run since.
            unsafe { Starts::of(info, route).write(bundle, at.row as usize) };
            (entity, at)
        } else {
            let at = erased(bundle, |values| self.spawn_erased(reserved, info, values));
            (self.entity_at(at), at)
        }
    }

    /// Appends the bundles to their archetype, and gives the first one's place. If the iterator
    /// panics, those that it gave are spawned.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        panics: &mut Panics,
    ) -> Location {
        let info = BundleInfo::of::<B>();
        if const { BundleInfo::of::<B>().is_plain() } {
            let route = self.route(Components::Bundle(info), Direction::Add, Route::NOWHERE);
            let archetype = route.target;
            let first = Location { archetype, row: self.archetype(archetype).len() as u32 };
            panics.catch(move || {
                while let Some(head) = bundles.next() {
                    self.reserve(archetype, bundles.size_hint().0.saturating_add(1));
                    let target = self.archetype(archetype);
                    let (start, spare) = (target.len(), target.spare());
                    // SAFETY: the route is the bundle's.
                    let starts = unsafe { Starts::of(info, route) };
                    let mut written = Written { storage: self, archetype, count: 1 };
                    // SAFETY: the rows up to `spare` were reserved, and `written` adopts them.
                    unsafe {
                        starts.write(head, start);
                        // One test of the room serves four rows (`SpawnBatch`).
                        while written.count + 4 <= spare {
                            for _ in 0..4 {
                                let Some(bundle) = bundles.next() else { return };
                                starts.write(bundle, start + written.count);
                                written.count += 1;
                            }
                        }
                        while written.count < spare {
                            let Some(bundle) = bundles.next() else { return };
                            starts.write(bundle, start + written.count);
                            written.count += 1;
                        }
                    }
                }
            });
            first
        } else {
            // A bundle that is refused is refused before the iterator runs.
            self.spawn_erased(None, info, &mut Values::empty(info.item));
            let mut all = Vec::new();
            panics.catch(|| {
                crate::entity::Entities::check_count(bundles.size_hint().0);
                bundles.for_each(|bundle| all.push(bundle));
            });
            self.spawn_erased(None, info, &mut Values::from_vec(all))
        }
    }

    /// Gives the bundle back, unless the entity lacks it, and the same insert was made lately.
    #[inline(always)]
    pub fn try_insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Option<B> {
        let info = BundleInfo::of::<B>();
        if const { BundleInfo::of::<B>().is_lone_sparse() } {
            if let Some((column, row)) = self.lone_sparse(info, entity)
                && !column.pages().present().contains(row)
            {
                let room = self.gain_sparse(column, row, size_of::<B>());
                // SAFETY: the bundle is nothing but a value of the column's type.
                unsafe { room.cast::<B>().write_unaligned(bundle) };
                return None;
            }
        } else if const { BundleInfo::of::<B>().is_plain() }
            && let Some((from, route)) = self.ready_route(entity, info, Direction::Add)
        {
            let bundle = ManuallyDrop::new(bundle);
            // SAFETY: the route is ready, and the bundle fills the columns that the row gains.
            unsafe {
                let row = self.move_row(entity, from, route) as usize;
                Starts::of(info, route).write(ManuallyDrop::into_inner(bundle), row);
            }
            return None;
        }
        Some(bundle)
    }

    /// `None`, and no change, unless the entity has the bundle, and the same removal was made lately.
    #[inline(always)]
    pub fn try_take<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let info = BundleInfo::of::<B>();
        if const { BundleInfo::of::<B>().is_lone_sparse() } {
            if let Some((column, row)) = self.lone_sparse(info, entity)
                && column.pages().present().contains(row)
            {
                let value = column.pages().at(row, size_of::<B>());
                // SAFETY: the value is all of a `B`, and is forgotten next.
                let bundle = unsafe { value.cast::<B>().read_unaligned() };
                self.lose_sparse(column, entity, row, size_of::<B>());
                return Some(bundle);
            }
        } else if const { BundleInfo::of::<B>().is_plain() }
            && let Some((from, route)) = self.ready_route(entity, info, Direction::Remove)
        {
            let (mut bundle, row) = (MaybeUninit::<B>::uninit(), from.row as usize);
            // SAFETY: the route is ready, so the row's values fill the bundle. The move forgets them.
            unsafe {
                Starts::of(info, route).copy(
                    info,
                    bundle.as_mut_ptr().cast(),
                    Direction::Remove,
                    row,
                );
                self.move_row(entity, from, route);
                return Some(bundle.assume_init());
            }
        }
        None
    }
}
