//! Sparse components. Their columns are no part of an archetype's identity: one is added when a row
//! first needs it, and has values for only some rows.

#![allow(unsafe_code, reason = "moves values between pages")]

use super::{Column, Storage};
use crate::component::{BundleInfo, ComponentIdx};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::Panics;
use std::rc::Rc;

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
        let is_tagged = self.archetype(at).has(ComponentIdx::TRANSIENT);
        let column = Rc::new(Column::new(
            (component, &info.descriptor),
            is_tagged,
            (version, self.archetype(at).in_use.clone()),
        ));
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
        column.note_use();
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
            storage.directory.log_losses(column.heard(), &[entity], storage.backlog);
        }
        // SAFETY: the storage is borrowed exclusively.
        unsafe { column.pages_mut() }.vacate(row, size);
        self.record_presence(column);
        if column.followed.get() {
            record(self, column, entity, row);
        }
    }

    /// The column and the row of an entity, if this lone sparse component was in its archetype lately.
    /// No route is needed then, which halves `AddRemove`.
    #[inline(always)]
    pub(super) fn lone_sparse<'a>(
        &self,
        bundle: &BundleInfo,
        entity: Entity,
    ) -> Option<(&'a Column, u32)> {
        let at = self.entities.locate_loosely(entity)?;
        // SAFETY: a storage keeps its columns.
        Some((unsafe { &*self.routes.lone_sparse.peek(bundle.item.id, at.archetype.0)? }, at.row))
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

    /// For a row that leaves.
    #[inline]
    fn count_in_use(&mut self, at: ArchetypeIdx) -> usize {
        let archetype = &mut self.archetypes[at.get()];
        archetype.departures = archetype.departures.wrapping_add(1);
        let mut in_use = archetype.in_use.borrow_mut();
        if archetype.departures == 0 {
            in_use.retain(|&component| {
                let column = archetype.column(component).expect("it is the archetype's");
                column.in_use.1.set(!column.is_empty());
                column.in_use.1.get()
            });
        }
        in_use.len()
    }

    #[inline]
    fn in_use(&self, at: ArchetypeIdx, position: usize) -> Rc<Column> {
        let archetype = self.archetype(at);
        archetype
            .column(archetype.in_use.borrow()[position])
            .expect("it is the archetype's")
            .clone()
    }

    /// Drops all the sparse values of a row that is despawned, and fills its gap.
    #[inline(never)]
    pub(super) fn despawn_sparse(&mut self, entity: Entity, at: Location, panics: &mut Panics) {
        for position in 0..self.count_in_use(at.archetype) {
            let column = self.in_use(at.archetype, position);
            self.drop_sparse(&column, entity, at.row, panics);
            self.fill_sparse_gap(&column, at);
        }
    }

    /// Takes a row's sparse values along to where it has moved, and fills its gap.
    #[inline(never)]
    pub(super) fn move_sparse(&mut self, from: Location, to: Location) {
        for position in 0..self.count_in_use(from.archetype) {
            let source = self.in_use(from.archetype, position);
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
                target.note_use();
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
