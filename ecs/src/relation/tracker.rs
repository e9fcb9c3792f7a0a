//! One relation of a world: who holds a target, and who may hold a dead one.

#![allow(unsafe_code, reason = "reads columns under `&mut World`")]

use super::declare::{Calls, OnDespawn};
use crate::component::{ComponentIdx, ComponentInfo, WORLD_THREAD};
use crate::entity::{Entity, Location};
use crate::param::Shared;
use crate::storage::{Column, Dirty, Interest, Marks, Storage, Watcher};
use crate::support::BitSet;
use std::rc::Rc;

pub(super) struct Tracker {
    pub component: ComponentIdx,
    pub info: Rc<ComponentInfo>,
    pub calls: &'static Calls,
    /// Its index's position.
    index: usize,
    writes: Rc<Watcher>,
    written: Dirty,
    /// Whether any row may have been written, whatever `writes` says.
    pub all_written: bool,
    /// Whether a value was given a target since the index was last made to catch up. Until one is,
    /// the entities that the index last saw include all sources, wherever their rows have moved. So
    /// a run of despawns costs it no upkeep.
    has_new_targets: bool,
    /// The slots of those that were seen to hold a dead target. It may yet be spawned by a command.
    pub suspects: BitSet,
    /// The indexes of the ordinary entities that were seen to hold a transient target.
    to_transient: BitSet,
}

impl Tracker {
    pub fn new(component: ComponentIdx, world: &mut Shared) -> Self {
        let storage = &mut world.data.storage;
        let info = storage.components.info(component);
        let calls = Calls::from(&info.descriptor);
        let index = world.indexes.of(calls.index, &storage.components);
        assert_eq!(index.spec.columns(), [component], "a relation's index reads only the relation");
        Self {
            index: index.position,
            writes: storage.watch_changes(component, Watcher::new(Interest::Writes(component))),
            written: Dirty::default(),
            all_written: true,
            has_new_targets: true,
            suspects: BitSet::default(),
            to_transient: BitSet::default(),
            component,
            info,
            calls,
        }
    }

    /// A row's targets: none if it lacks the relation.
    #[inline]
    pub fn targets_at<'a>(
        &self,
        storage: &'a mut Storage,
        at: Location,
    ) -> (&'a [Entity], &'a Storage) {
        let column = storage.column(self.component, at.archetype);
        (column.and_then(|column| self.targets(storage, column, at.row)).unwrap_or(&[]), storage)
    }

    /// The row of an entity, if it is alive and has such a target.
    #[inline]
    pub fn holding(
        &self,
        storage: &mut Storage,
        source: Entity,
        such: impl Fn(Entity, &Storage) -> bool,
    ) -> Option<Location> {
        let at = storage.entities.locate(source).ok()?;
        let (targets, storage) = self.targets_at(storage, at);
        targets.iter().any(|&target| such(target, storage)).then_some(at)
    }

    /// `None` if the row lacks the relation, whose column this is. The caller holds the storage
    /// exclusively.
    #[inline]
    fn targets<'a>(
        &self,
        storage: &'a Storage,
        column: &'a Column,
        row: u32,
    ) -> Option<&'a [Entity]> {
        column.has(row).then(|| {
            self.check_thread(storage);
            // SAFETY: the row has a value, which nothing else can reach.
            unsafe { &*(self.calls.targets)(column.at(row)) }
        })
    }

    /// A value on a named thread is `Send`, and the world is held exclusively, so only the home
    /// thread matters.
    #[inline]
    fn check_thread(&self, storage: &Storage) {
        if self.info.is_local() {
            storage.home.check_borrow(&self.info.name, WORLD_THREAD);
        }
    }

    /// Entities among which are all the ordinary ones that hold a transient target. `None` if any may.
    pub fn may_point_at_transient(&self, storage: &Storage) -> Option<Vec<Entity>> {
        let seen = self.to_transient.stretches().flatten();
        let seen = seen.filter_map(|index| Some(storage.entities.occupant(index)?.0));
        (!self.all_written).then(|| seen.chain(Marks::of(&self.writes).entities(storage)).collect())
    }

    /// What becomes of an entity whose target is dead. A replica goes, or loses a relation that its original
    /// has, only on that one's word.
    #[inline]
    pub fn policy(&self, source: Entity, storage: &Storage) -> Option<OnDespawn> {
        match storage.entities.is_replicated(source) {
            true => (!storage.is_replicated(self.component)).then_some(OnDespawn::Remove),
            false => Some(self.calls.on_despawn),
        }
    }

    pub fn is_settled(&self) -> bool {
        !self.all_written
            && !self.writes.is_dirty()
            && self.suspects.occupied_words().next().is_none()
    }

    /// Looks at the values that were written since the last call.
    #[inline]
    pub fn examine_writes(&mut self, storage: &mut Storage) {
        if self.all_written || self.writes.is_dirty() {
            self.examine(storage);
        }
    }

    #[inline(never)]
    fn examine(&mut self, storage: &mut Storage) {
        self.check_thread(storage);
        self.writes.drain(&mut self.written);
        // After a panic, all are examined again.
        if std::mem::replace(&mut self.all_written, true) {
            self.written.set_all(storage.archetypes_having(self.component).iter().copied());
        }
        for dirty in &self.written.archetypes {
            let archetype = storage.archetype(dirty.archetype);
            let Some(column) = archetype.column(self.component) else { continue };
            let listed = self.written.rows[dirty.listed.clone()].iter().copied();
            let len = archetype.len() as u32;
            for row in listed.chain(dirty.tail..len).filter(|&row| row < len) {
                let Some(targets) = self.targets(storage, column, row) else { continue };
                let source = archetype.entities()[row as usize];
                if !targets.iter().all(|&target| storage.entities.exists(target)) {
                    self.suspects.insert(source.packed_index());
                }
                if !source.is_transient() && targets.iter().any(|target| target.is_transient()) {
                    self.to_transient.insert(source.index());
                } else {
                    self.to_transient.remove(source.index());
                }
                self.has_new_targets = true;
            }
        }
        self.all_written = false;
    }

    /// Makes `sources_of` right, until a value is written.
    ///
    /// To `Lookup::changed` this always counts as a use of the index, or a replay could tell whether
    /// it was one. So the index also catches up until that has a change to report.
    #[inline]
    pub fn prepare(&mut self, world: &mut Shared) {
        self.examine_writes(&mut world.data.storage);
        let index = world.indexes.at(self.index);
        if self.has_new_targets || !index.is_trusted() || index.is_awaited.get() {
            self.check_thread(&world.data.storage);
            let before = index.version();
            // SAFETY: the world is held exclusively. See `check_thread`.
            unsafe { index.refresh(&world.data) };
            self.has_new_targets = false;
            index.is_awaited.update(|is_awaited| is_awaited && index.version() == before);
        }
    }

    /// Calls `each` for those that hold a living target, in entity order.
    #[inline]
    pub fn sources_of(
        &self,
        target: Entity,
        world: &Shared,
        mut each: impl FnMut(Entity, Location),
    ) {
        let storage = &world.data.storage;
        world.indexes.at(self.index).last_seen_with(target, &storage.entities, |source| {
            if let Ok(at) = storage.entities.locate(source)
                && storage.row_has(at, self.component)
            {
                each(source, at);
            }
        });
    }

    /// Takes targets out of an entity's `Option` or list, if it has any that is gone.
    pub fn remove_entries(
        &mut self,
        storage: &mut Storage,
        source: Entity,
        is_gone: impl Fn(Entity, &Storage) -> bool + Copy,
    ) {
        let forget = self.calls.forget.expect("the relation can be empty");
        let Some(at) = self.holding(storage, source, is_gone) else { return };
        self.examine_writes(storage);
        storage.mark_written(self.component, at);
        // SAFETY: the row has a value, and the storage is held exclusively.
        unsafe { forget(storage.value_at(self.component, at), &|target| is_gone(target, storage)) };
        // This write gave no new target.
        self.writes.drain(&mut self.written);
    }

    pub fn shrink_to_fit(&mut self) {
        self.written = Dirty::default();
        self.suspects.shrink_to_fit();
        self.to_transient.shrink_to_fit();
    }
}
