//! The journal: which rows were handed out mutably or moved, for indexes and change filters.
//!
//! A row is marked when it is handed out, never in a `Drop`, so forgetting a holder loses nothing.
//! A column that nothing watches costs one test of a flag.
//!
//! A column's followers are touched only under a claim on it, and an archetype's only through
//! `&mut` or under its index's claims. That leaves the flags as all that two threads can share.

use super::directory::{Directory, Readers};
use super::route::Route;
use super::watcher::Interest;
use super::{Archetype, Backlog, Column, EventLog, Storage, Watcher};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::Panics;
use std::rc::Rc;

impl Storage {
    /// Starts an index's watcher. It takes `&self`, as the first lookup builds the index.
    pub fn watch_keys(&self, watcher: Watcher) -> Rc<Watcher> {
        let watcher = self.attach_everywhere(watcher);
        self.index_watchers.borrow_mut().push(watcher.clone());
        watcher
    }

    /// Starts the watcher of a change filter on this component.
    pub fn watch_changes(&mut self, component: ComponentIdx, watcher: Watcher) -> Rc<Watcher> {
        let watcher = self.attach_everywhere(watcher);
        self.readers(component).filters.push(watcher.clone());
        watcher
    }

    fn attach_everywhere(&self, watcher: Watcher) -> Rc<Watcher> {
        for at in self.archetypes_passing(&watcher.interest.filter(), 0) {
            watcher.attach(at, self.archetype(at));
        }
        Rc::new(watcher)
    }

    pub fn unwatch(&mut self, watcher: &Rc<Watcher>) {
        watcher.detach(&self.archetypes);
        let watchers = match watcher.interest {
            Interest::Keys { .. } => self.index_watchers.get_mut(),
            Interest::Gains(own) | Interest::Writes(own) => &mut self.readers(own).filters,
        };
        watchers.retain(|own| !Rc::ptr_eq(own, watcher));
    }

    pub fn removals(&self, component: ComponentIdx) -> Option<&EventLog<Entity>> {
        Some(&self.directory.get(component)?.readers.as_ref()?.removals)
    }

    pub fn removals_mut(&mut self, component: ComponentIdx) -> &mut EventLog<Entity> {
        &mut self.readers(component).removals
    }

    fn readers(&mut self, component: ComponentIdx) -> &mut Readers {
        let entry = self.directory.entry(component);
        entry.readers.get_or_insert_with(|| {
            for (at, column) in entry.columns.iter() {
                match column {
                    Some(column) if component.is_sparse() => column.followed.set(true),
                    _ => self.archetypes[at.get()].add_readers(),
                }
            }
            Box::default()
        })
    }

    /// Tells a new archetype who follows it.
    pub(super) fn attach_watchers(&mut self, at: ArchetypeIdx) {
        let archetype = &mut self.archetypes[at.get()];
        let entries = archetype.components().filter_map(|own| self.directory.get(own));
        for readers in entries.filter_map(|entry| entry.readers.as_ref()).collect::<Vec<_>>() {
            archetype.add_readers();
            readers.filters.iter().for_each(|watcher| watcher.attach(at, archetype));
        }
        for watcher in self.index_watchers.borrow().iter() {
            if matches!(&watcher.interest, Interest::Keys { members, .. } if members.admits(archetype))
            {
                watcher.attach(at, archetype);
            }
        }
    }

    /// Tells a new sparse column who follows it.
    pub(super) fn attach_watchers_to_sparse(&self, at: ArchetypeIdx, column: &Column) {
        let archetype = self.archetype(at);
        let readers = self.directory.get(column.component).and_then(|entry| entry.readers.as_ref());
        column.followed.set(readers.is_some());
        readers
            .iter()
            .flat_map(|own| &own.filters)
            .for_each(|watcher| watcher.attach(at, archetype));
        for watcher in self.index_watchers.borrow().iter() {
            let Interest::Keys { members, .. } = &watcher.interest else { continue };
            if members.sparse().contains(&column.component) && members.admits(archetype) {
                watcher.attach_or_add(at, archetype, column);
            }
        }
    }

    pub fn mark_written(&self, component: ComponentIdx, at: Location) {
        self.column(component, at.archetype).iter().for_each(|column| column.writes.mark(at.row));
    }

    /// After a row has gone from `from` to the end of the route's target.
    #[inline(never)]
    pub(super) fn record_move(&mut self, entity: Entity, from: Location, route: &Route) {
        let (source, target) = (self.archetype(from.archetype), self.archetype(route.target));
        let (last, to) = (
            source.len() as u32,
            Location { archetype: route.target, row: target.len() as u32 - 1 },
        );
        let (has_readers, has_sparse) =
            (source.has_readers | target.has_readers, !source.sparse.is_empty());
        if has_readers {
            self.carry_marks(entity, (from.row, last), to.row, route);
        }
        if has_sparse {
            self.move_sparse(from, to);
        }
        // Only now, as a new sparse column can make an index follow the target.
        self.archetype(to.archetype).moves.mark_from(to.row as usize);
        if self.record_gap(from) {
            self.mark_under_global(to);
        }
        if route.changes_global {
            self.pass_global_down(entity.index());
        }
    }

    /// Change filters' marks go with the row, and readers hear of what it has gained and lost.
    #[inline(never)]
    fn carry_marks(&mut self, entity: Entity, (from, last): (u32, u32), to: u32, route: &Route) {
        for [source, target] in &route.kept {
            if source.filters.may_have_rows() || target.filters.may_have_rows() {
                source.filters.carry_row((from, last), &target.filters, to);
            }
        }
        route.gained.iter().for_each(|column| column.filters.mark(to));
        self.directory.record_losses(&route.lost, entity, (from, last), self.backlog);
    }

    /// After the row of a despawned entity has gone.
    #[inline(never)]
    pub(super) fn record_despawn(&mut self, entity: Entity, at: Location, panics: &mut Panics) {
        if !self.archetype(at.archetype).sparse.is_empty() {
            self.despawn_sparse(entity, at, panics);
        }
        let archetype = &self.archetypes[at.archetype.get()];
        if archetype.has_readers {
            let rows = (at.row, archetype.len() as u32);
            self.directory.record_losses(&archetype.columns, entity, rows, self.backlog);
        }
        self.record_gap(at);
    }

    /// The last row has filled a gap. It gives whether the row that left was under a `Global`.
    #[inline(always)]
    fn record_gap(&mut self, gap: Location) -> bool {
        let archetype = &mut self.archetypes[gap.archetype.get()];
        let last = archetype.len() as u32;
        if !archetype.moves.is_empty() {
            for rows in archetype.moves.all().iter() {
                rows.mark_gap(gap.row, last);
            }
        }
        archetype.under_global.may_have_members()
            && archetype.under_global.swap_remove(gap.row, last)
    }
}

impl Directory {
    /// An entity has left these columns, in which the last row has taken its place.
    #[inline(never)]
    fn record_losses(
        &mut self,
        columns: &[Rc<Column>],
        entity: Entity,
        (row, last): (u32, u32),
        backlog: Backlog,
    ) {
        for column in columns {
            if column.filters.may_have_rows() {
                column.filters.all().iter().for_each(|rows| _ = rows.swap_remove(row, last));
            }
            self.log_losses(column.heard(), &[entity], backlog);
        }
    }
}

impl Archetype {
    fn add_readers(&mut self) {
        (self.has_readers, self.followed) = (true, true.into());
    }

    /// The rows from `first` on, at least one, are new entities.
    #[inline]
    pub(super) fn record_spawns(&self, first: usize) {
        #[inline(never)]
        fn record(archetype: &Archetype, first: usize) {
            archetype.moves.mark_from(first);
            if archetype.has_readers {
                archetype.columns.iter().for_each(|column| column.filters.mark_from(first));
            }
        }
        if self.followed.get() {
            record(self, first);
        }
    }

    /// All rows have gone.
    pub(super) fn record_emptied(&mut self) {
        self.moves.mark_from(0);
        self.under_global = Default::default();
        self.all_columns()
            .for_each(|column| column.filters.all().iter().for_each(|rows| rows.clear()));
    }
}
