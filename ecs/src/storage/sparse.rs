//! Sparse components. Their columns are no part of an archetype's identity: one is added when a row
//! first needs it, and has values for only some rows.

#![allow(unsafe_code, reason = "moves values between pages")]

use super::route::Route;
use super::{Column, Storage};
use crate::component::{Bundle, ComponentIdx};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::Panics;
use std::any::TypeId;
use std::rc::Rc;

/// The type of a bundle's one component, if that fills it, is sparse, and has no option that calls
/// for more. It compiles to a constant.
#[inline]
fn lone_sparse_part<B: Bundle>() -> Option<TypeId> {
    let (mut parts, mut plain) = (0, None);
    B::each(0, &mut |own, _| {
        let is_plain = !own.is_dynamic() && own.requires.is_none() && own.label.thread.is_none();
        plain = (own.is_sparse() && is_plain && own.item.size() == size_of::<B>())
            .then_some(own.item.id);
        parts += 1;
    });
    plain.filter(|_| parts == 1)
}

impl Storage {
    pub(super) fn sparse_column(
        &mut self,
        at: ArchetypeIdx,
        component: ComponentIdx,
    ) -> Rc<Column> {
        if let Some(known) = self.archetype(at).column(component) {
            return known.clone();
        }
        let info = self.components.info(component);
        let other =
            self.archetypes_having(component).first().and_then(|&at| self.column(component, at));
        let version = other.map_or_else(Rc::default, |other| other.version.clone());
        let column = Rc::new(Column::new(component, info.descriptor.item, version));
        self.archetypes[at.get()].add_sparse(column.clone(), &info);
        self.list_column(at, &column);
        self.log_layout(at);
        self.attach_watchers_to_sparse(at, &column);
        column
    }

    /// After rows have gained or lost a sparse component, or have moved with it.
    #[inline]
    pub(super) fn record_presence(&mut self, column: &Column) {
        self.version += 1;
        column.version.update(|version| version + 1);
    }

    /// Gives room for a sparse value of this size to a row that has none. The caller fills it at once.
    #[inline(always)]
    pub(super) fn gain_sparse(&mut self, column: &Column, row: u32, size: usize) -> *mut u8 {
        #[inline(never)]
        fn record(column: &Column, row: u32) {
            column.filters.mark(row);
            column.presence.mark(row);
        }
        // SAFETY: the storage is borrowed exclusively.
        let room = unsafe { column.pages_mut() }.occupy(row, size);
        self.record_presence(column);
        if column.followed.get() {
            record(column, row);
        }
        room
    }

    /// After a row's sparse value, of this size, has been moved out or dropped.
    #[inline(always)]
    pub(super) fn lose_sparse(&mut self, column: &Column, entity: Entity, row: u32, size: usize) {
        #[inline(never)]
        fn record(storage: &mut Storage, column: &Column, entity: Entity, row: u32) {
            column.filters.unmark(row);
            column.presence.mark(row);
            storage.directory.log_losses(column.component, &[entity], storage.backlog);
        }
        // SAFETY: the storage is borrowed exclusively.
        unsafe { column.pages_mut() }.vacate(row, size);
        self.record_presence(column);
        if column.followed.get() {
            record(self, column, entity, row);
        }
    }

    /// The column and the row of an entity, if `B` is one sparse component that needs no more care
    /// and was here lately. No route is needed then, which halves `AddRemove`.
    #[inline]
    fn lone_sparse<'a, B: Bundle>(&self, entity: Entity) -> Option<(&'a Column, u32)> {
        let id = lone_sparse_part::<B>()?;
        let at = self.entities.locate_loosely(entity)?;
        // SAFETY: a storage keeps its columns.
        Some((unsafe { &*self.routes.lone_sparse.peek(id, at.archetype.0)? }, at.row))
    }

    /// Lets the next such change in this archetype go without a route.
    #[inline]
    pub(super) fn remember_lone_sparse<B: Bundle>(&self, at: ArchetypeIdx, route: &Route) {
        if let Some(id) = lone_sparse_part::<B>() {
            self.routes.lone_sparse.remember(id, at.0, Rc::as_ptr(&route.sparse[0]));
        }
    }

    /// Gives the bundle back, unless it is a lone sparse component that the entity lacks.
    #[inline(always)]
    pub(super) fn try_insert_sparse<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), B> {
        match self.lone_sparse::<B>(entity) {
            Some((column, row)) if !column.pages().present().contains(row) => {
                // SAFETY: the bundle is nothing but a value of the column's type.
                unsafe {
                    self.gain_sparse(column, row, size_of::<B>())
                        .cast::<B>()
                        .write_unaligned(bundle)
                };
                Ok(())
            }
            _ => Err(bundle),
        }
    }

    /// `None` unless the bundle is a lone sparse component that the entity has.
    #[inline(always)]
    pub(super) fn try_take_sparse<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let (column, row) = self.lone_sparse::<B>(entity)?;
        if !column.pages().present().contains(row) {
            return None;
        }
        // SAFETY: the value is all of a `B`, and is forgotten next.
        let bundle = unsafe { column.pages().at(row, size_of::<B>()).cast::<B>().read_unaligned() };
        self.lose_sparse(column, entity, row, size_of::<B>());
        Some(bundle)
    }

    /// Drops a row's sparse value, if it has one.
    #[inline]
    pub(super) fn drop_sparse(
        &mut self,
        column: &Column,
        entity: Entity,
        row: u32,
        panics: &mut Panics,
    ) {
        if column.has(row) {
            // SAFETY: the value is live, and is forgotten next.
            unsafe { column.values.drop_value(column.at(row), panics) };
            self.lose_sparse(column, entity, row, column.size());
        }
    }

    /// Drops all the sparse values of a row that is despawned, and fills its gap.
    pub(super) fn despawn_sparse(&mut self, entity: Entity, at: Location, panics: &mut Panics) {
        for position in 0..self.archetype(at.archetype).sparse.len() {
            let column = self.archetype(at.archetype).sparse[position].clone();
            self.drop_sparse(&column, entity, at.row, panics);
            self.fill_sparse_gap(&column, at);
        }
    }

    /// Takes a row's sparse values along to where it has moved, and fills its gap.
    pub(super) fn move_sparse(&mut self, from: Location, to: Location) {
        for position in 0..self.archetype(from.archetype).sparse.len() {
            let source = self.archetype(from.archetype).sparse[position].clone();
            if source.has(from.row) {
                let target = self.sparse_column(to.archetype, source.component);
                // SAFETY: the columns differ and are of one type, and the row is new in the target.
                unsafe {
                    source.pages_mut().relocate(
                        from.row,
                        Some(target.pages_mut()),
                        to.row,
                        source.size(),
                    )
                };
                source.filters.carry_value(from.row, &target.filters, to.row);
                self.record_presence(&source);
            }
            self.fill_sparse_gap(&source, from);
        }
    }

    pub(super) fn shrink_sparse(&mut self) {
        for column in self.archetypes.iter().flat_map(|archetype| &archetype.sparse) {
            // SAFETY: the storage is borrowed exclusively.
            unsafe { column.pages_mut() }.shrink_to_fit();
        }
    }

    /// The gap has no value, and the archetype's last row has taken its place.
    fn fill_sparse_gap(&mut self, column: &Column, gap: Location) {
        let last = self.archetype(gap.archetype).len() as u32;
        if column.has(last) {
            // SAFETY: the storage is borrowed exclusively.
            unsafe { column.pages_mut().relocate(last, None, gap.row, column.size()) };
            column.filters.carry_value(last, &column.filters, gap.row);
            self.record_presence(column);
        }
    }
}
