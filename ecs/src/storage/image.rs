//! A copy of the ordinary entities, which shares with the last one every block that has not changed.

#![allow(unsafe_code, reason = "copies columns, and writes them back")]

use super::hierarchy::LinksCopy;
use super::patch::{Block, ColumnPatch, Piece, TablePatch};
use super::record::{ChangedArchetype, Changes};
use super::{HomeThread, PartialColumn, Record, RowBatch, Storage, WorldState};
use crate::component::{ComponentIdx, ComponentInfo, Descriptor};
use crate::entity::{ArchetypeIdx, Entity, SlotsCopy};
use crate::support::{Blocks, Panics, Values, block_shift};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

#[derive(Clone)]
pub(crate) struct Image {
    pub slots: SlotsCopy,
    links: LinksCopy,
    /// One for each archetype that has rows.
    tables: Blocks<Table>,
    /// The columns that are copied whole each time. No later image keeps these alive.
    volatile: BTreeMap<ArchetypeIdx, Vec<ColumnCopy>>,
    /// What each component number stands for, so that another world can restore it.
    pub types: Arc<foldhash::HashMap<ComponentIdx, ComponentInfo>>,
}

#[derive(Clone)]
struct Table {
    entities: Blocks<Vec<Entity>>,
    columns: Vec<ColumnCopy>,
}

type ColumnCopy = (ComponentIdx, Blocks<Block>);

/// The image that a world last gave or took. Its snapshots own it, so it goes with the last of them.
#[derive(Default)]
pub(crate) struct Baseline(Mutex<Option<Image>>);

/// How a world differs from its baseline.
pub(super) struct Drift {
    record: RefCell<Record>,
    baseline: RefCell<Weak<Baseline>>,
}

/// A restore for which all user code has run.
pub(crate) struct Restoring<'a> {
    pub(super) tables: Vec<TablePatch<'a>>,
    image: &'a Image,
    base: Image,
    changes: Changes,
    baseline: Arc<Baseline>,
}

/// Clones values of a component where that may be done.
pub(crate) type Cloner<'a> = &'a dyn Fn(ComponentIdx, &Values) -> Values;

impl Baseline {
    fn replace(&self, image: Option<Image>) -> Option<Image> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), image)
    }

    fn set(&self, image: &Image) {
        let Image { slots, links, tables, types, .. } = image;
        let (slots, links, tables) = (slots.clone(), links.clone(), tables.clone());
        let volatile = BTreeMap::new();
        self.replace(Some(Image { slots, links, tables, volatile, types: types.clone() }));
    }
}

impl Drift {
    pub fn new() -> Self {
        let record = Record::new(|descriptor| descriptor.clone.is_some()).into();
        Self { record, baseline: RefCell::default() }
    }

    /// Takes the baseline out, so that after a panic the next copy starts from nothing.
    #[allow(clippy::arc_with_non_send_sync, reason = "snapshots vouch for it")]
    fn look(&self, storage: &Storage) -> (Arc<Baseline>, Image, Changes) {
        let baseline = self.baseline.borrow().upgrade().unwrap_or_default();
        self.baseline.replace(Arc::downgrade(&baseline));
        let mut record = self.record.borrow_mut();
        let image = baseline.replace(None).unwrap_or_else(|| {
            record.stop(storage);
            let (slots, links, volatile, types) = Default::default();
            Image { slots, links, tables: Blocks::new(0), volatile, types }
        });
        (baseline, image, record.look(storage))
    }

    pub fn shrink_to_fit(&self, storage: &Storage) {
        if self.baseline.borrow().strong_count() == 0 {
            self.record.borrow_mut().stop(storage);
        }
    }
}

impl Image {
    fn columns(&self, at: ArchetypeIdx) -> impl Iterator<Item = &ColumnCopy> {
        let shared = self.tables.at(at.get()).into_iter().flat_map(|table| &table.columns);
        shared.chain(self.volatile.get(&at).into_iter().flatten())
    }

    fn column(&self, at: ArchetypeIdx, component: ComponentIdx) -> Option<&Blocks<Block>> {
        Some(&self.columns(at).find(|column| column.0 == component)?.1)
    }

    /// Leaks the values that may not be dropped on this thread.
    pub fn leak_unless_at(&mut self, home: &HomeThread) {
        let local = |column: &mut ColumnCopy| self.types[&column.0].is_local() && !home.is_here();
        for columns in self.volatile.values_mut() {
            columns.extract_if(.., local).for_each(std::mem::forget);
        }
    }

    /// All of it, for another world, in which `number` finds each component.
    pub fn to_state<E>(
        &self,
        number: impl Fn(&ComponentInfo) -> Result<ComponentIdx, E>,
        clone: Cloner<'_>,
    ) -> Result<WorldState, E> {
        let mut tables = Vec::new();
        for (at, table) in self.tables.iter() {
            let entities = Vec::from_iter(table.entities.iter().flat_map(|block| block.1).copied());
            let (mut columns, mut partial) = (Vec::new(), Vec::new());
            for (old, blocks) in self.columns(ArchetypeIdx(at.start as u32)) {
                let (component, mut owners) = (number(&self.types[old])?, Vec::new());
                let mut values = Values::empty(self.types[old].descriptor.item);
                for (rows, block) in blocks.iter() {
                    values.extend(clone(*old, &block.values));
                    let rows = block.occupied(rows).filter(|_| old.is_sparse()).flatten();
                    owners.extend(rows.map(|row| entities[row as usize]));
                }
                match old.is_sparse() {
                    true => partial.push(PartialColumn { component, owners, values }),
                    false => columns.push((component, values)),
                }
            }
            tables.push(RowBatch { origin: None, entities, columns, partial });
        }
        let (entities, hierarchy) = (self.slots.to_table(), self.links.to_hierarchy());
        Ok(WorldState { entities, hierarchy, tables, resources: Vec::new(), chunks: None })
    }
}

impl Storage {
    /// Copies the components that are marked `clone`.
    ///
    /// # Safety
    /// `reading` calls its closure on a thread that may clone the component, while nothing writes that.
    #[track_caller]
    pub unsafe fn image(
        &self,
        reading: &dyn Fn(ComponentIdx, &mut dyn FnMut()),
    ) -> (Image, Arc<Baseline>) {
        let (baseline, mut image, changes) = self.drift.look(self);
        image.slots.follow(&self.entities, &changes.slots);
        image.links.follow(&self.hierarchy, &changes.links);
        let Image { tables, volatile, types, .. } = &mut image;
        let changed = changes.archetypes.iter().map(|one| one.at.get()..one.at.get() + 1);
        tables.update(self.archetypes.len(), changed, |at, old| {
            let at = ArchetypeIdx(at.start as u32);
            let (archetype, Some(changed)) = (self.archetype(at), changes.of(at)) else {
                return old.cloned();
            };
            archetype.entities.first()?;
            let empty = || Table { entities: Blocks::of_values(), columns: Vec::new() };
            let mut table = old.cloned().unwrap_or_else(empty);
            table.entities.follow(&archetype.entities, changed.moved.iter().cloned());
            for (component, rows) in changed.columns.iter().filter(|column| !column.1.is_empty()) {
                let (column, info) =
                    (self.column(*component, at)?, self.components.info(*component));
                let columns = match info.descriptor.is_volatile() {
                    true => volatile.entry(at).or_default(),
                    false => &mut table.columns,
                };
                let known = columns.iter().position(|copy| copy.0 == *component);
                let new = || (*component, Blocks::new(block_shift(column.size())));
                let (_, mut blocks) = known.map_or_else(new, |known| columns.swap_remove(known));
                if column.is_empty() {
                    continue;
                }
                if !types.contains_key(component) {
                    Arc::make_mut(types).insert(*component, (*info).clone());
                }
                // SAFETY: the rows are live, and the caller's promise.
                let copy =
                    |rows, _: Option<&_>| unsafe { Block::copy(column, rows, &info.descriptor) };
                reading(*component, &mut || {
                    blocks.update(archetype.len(), rows.iter().cloned(), copy)
                });
                columns.push((*component, blocks));
            }
            Some(table)
        });
        baseline.set(&image);
        (image, baseline)
    }

    /// Whether images with this baseline are of this storage.
    pub fn has_baseline(&self, baseline: &Arc<Baseline>) -> bool {
        self.drift.baseline.borrow().as_ptr() == Arc::as_ptr(baseline)
    }

    /// Finds the blocks that differ from an image of this storage, and clones those that need it.
    pub fn plan_restore<'a>(&self, image: &'a Image, clone: Cloner<'_>) -> Restoring<'a> {
        let (baseline, base, changes) = self.drift.look(self);
        let others = image.tables.differences(&base.tables).into_iter();
        let mut all = Vec::from_iter(others.map(|at| ArchetypeIdx(at.start as u32)));
        all.extend(
            changes.archetypes.iter().map(|one| one.at).chain(image.volatile.keys().copied()),
        );
        all.sort_unstable();
        all.dedup();
        let plan = |at| self.plan_patch(at, (image, &base), changes.of(at), clone);
        let tables = all.into_iter().map(plan).collect();
        Restoring { tables, image, base, changes, baseline }
    }

    fn plan_patch<'a>(
        &self,
        at: ArchetypeIdx,
        images: (&'a Image, &Image),
        changed: Option<&ChangedArchetype>,
        clone: Cloner<'_>,
    ) -> TablePatch<'a> {
        let ((image, base), archetype) = (images, self.archetype(at));
        let (table, before) = (image.tables.at(at.get()), archetype.len());
        let moved = changed.into_iter().flat_map(|changed| changed.moved.iter().cloned());
        let old = base.tables.at(at.get()).map(|table| &table.entities);
        let lists = table.map(|table| table.entities.lacking_in(before, old, moved));
        let lists = lists.into_iter().flatten().map(|(rows, list)| (rows.start, list));
        let entities =
            lists.map(|(first, list)| (first, &list.expect("no row lacks an entity")[..]));

        let copied = image.columns(at).map(|&(component, ref blocks)| {
            let written = changed.iter().flat_map(|changed| &changed.columns);
            let written =
                written.filter(|column| column.0 == component).flat_map(|column| &column.1);
            let Descriptor { is_copy, label, .. } = image.types[&component].descriptor;
            let is_copy = is_copy() && label.thread.is_none();
            let lacking = blocks.lacking_in(before, base.column(at, component), written.cloned());
            let pieces = lacking.map(|(rows, block)| {
                let clones =
                    block.filter(|_| !is_copy).map(|block| clone(component, &block.values));
                Piece { rows, block, clones }
            });
            ColumnPatch { component, len: blocks.len(), pieces: pieces.collect() }
        });
        let held = archetype.all_columns().filter(|column| !column.is_empty());
        let emptied = held.map(|column| column.component).filter(|&component| {
            image.column(at, component).is_none()
                && self.components.info(component).descriptor.clone.is_some()
        });
        let emptied =
            emptied.map(|component| ColumnPatch { component, len: 0, pieces: Vec::new() });
        let len = table.map_or(0, |table| table.entities.len());
        TablePatch {
            at,
            len,
            entities: entities.collect(),
            columns: copied.chain(emptied).collect(),
        }
    }

    /// No row was written since the plan, and none that is displaced has a transient value. The thread
    /// may touch the values.
    pub(super) fn restore(&mut self, restoring: Restoring<'_>, panics: &mut Panics) {
        let Restoring { tables, image, base, changes, baseline } = restoring;
        // Finalizers write no component, but may have reserved ids meanwhile.
        let late = self.drift.record.borrow_mut().look(self);
        let transient_children = self.hierarchy.transient_children();
        self.entities.restore(&image.slots, &base.slots, [changes.slots, late.slots].concat());
        let has_globals = !self.archetypes_having(ComponentIdx::GLOBAL).is_empty();
        let marks = has_globals.then(|| self.lift_marks(&tables));
        self.hierarchy.restore(&image.links, &base.links, [changes.links, late.links].concat());
        for table in tables {
            // SAFETY: the image is of this storage, and the plan has each block that differs from it.
            unsafe { self.patch(table, panics) };
        }
        let written = self.drift.record.borrow_mut().look(self);
        baseline.set(image);
        panics.catch(|| drop(base));
        self.hierarchy.relink_transient(transient_children);
        if let Some(marks) = marks {
            self.put_marks_back(marks, written, image.slots.extent());
        }
    }
}
