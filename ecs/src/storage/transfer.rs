//! Entities of any archetypes, as one list of values for each component: how scenes come and go.

#![allow(unsafe_code, reason = "moves values between columns and lists")]

use super::change::{Change, Preview};
use super::{ChunkId, Column, Storage};
use crate::component::{ComponentIdx, Parent};
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location};
use crate::support::{Panics, Slices, Values};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::ptr;

/// The positions, in a list of entities, of those that have a component. They ascend.
pub(crate) type Owners = Vec<u32>;

/// Where the values of some lists go in one world.
pub(crate) struct Placement {
    /// For each entity, its archetype and where its `cells` end.
    rows: Vec<(ArchetypeIdx, usize)>,
    /// Each entity's, by component. No two name one value.
    cells: Vec<Cell>,
    lengths: Vec<usize>,
    /// Which list has the parents, and each child with its row there, in the order of attaching.
    parents: Option<(usize, Vec<(u32, usize)>)>,
}

#[derive(Clone, Copy)]
struct Cell {
    component: ComponentIdx,
    list: u32,
    row: u32,
}

impl Storage {
    /// All that some live entities have.
    pub fn owners_among(&self, entities: &[Entity]) -> BTreeMap<ComponentIdx, Owners> {
        let mut owners = BTreeMap::<_, Owners>::new();
        for (position, entity) in (0..).zip(entities) {
            let at = self.linked(entity.index()).1;
            for column in self.archetype(at.archetype).all_columns().filter(|own| own.has(at.row)) {
                owners.entry(column.component).or_default().push(position);
            }
        }
        owners
    }

    fn column_of(&self, entity: Entity, component: ComponentIdx) -> (&Column, u32) {
        let at = self.linked(entity.index()).1;
        let column = self.archetype(at.archetype).column(component).filter(|own| own.has(at.row));
        (column.expect("the entity has the component"), at.row)
    }

    /// Lends the values of some entities.
    ///
    /// # Safety
    /// Nothing writes them during the call.
    pub unsafe fn lend_rows<R>(
        &self,
        component: ComponentIdx,
        entities: impl Iterator<Item = Entity>,
        read: impl FnOnce(&Slices<'_>) -> R,
    ) -> R {
        let values = entities.map(|entity| self.column_of(entity, component));
        let values = values.map(|(column, row)| (column.at(row), 1));
        // SAFETY: the values are live, and the caller's promise.
        read(&unsafe { Slices::new(self.components.info(component).descriptor.item, values) })
    }

    /// For `count` new entities, and a list of values for each of these components. Siblings are attached
    /// in the order of their `ranks`, and else as they are listed.
    pub fn plan_placement(
        &mut self,
        (count, is_transient): (usize, &dyn Fn(u32) -> bool),
        lists: &[(ComponentIdx, &Owners)],
        ranks: &[u32],
    ) -> Placement {
        let mut owned = Vec::new();
        for (list, &(component, owners)) in (0..).zip(lists) {
            owned.extend(
                (0..).zip(owners).map(|(row, &owner)| (owner, Cell { component, list, row })),
            );
        }
        owned.sort_unstable_by_key(|(owner, cell)| (*owner, cell.component));
        let (mut rows, mut end, mut components) = (Vec::new(), 0, Vec::new());
        for entity in 0..count as u32 {
            components.clear();
            components.extend(
                owned[end..].iter().take_while(|own| own.0 == entity).map(|own| own.1.component),
            );
            assert!(components.is_sorted_by(|one, next| one < next));
            end += components.len();
            components.retain(|own| !own.is_sparse());
            rows.push((self.archetype_for(&components, is_transient(entity)), end));
        }
        let parents = lists.iter().position(|list| list.0 == ComponentIdx::PARENT);
        let parents = parents.map(|list| {
            let mut children = Vec::from_iter(lists[list].1.iter().copied().zip(0..));
            children.sort_by_key(|&(child, _)| ranks.get(child as usize));
            (list, children)
        });
        Placement {
            rows,
            cells: owned.into_iter().map(|own| own.1).collect(),
            lengths: lists.iter().map(|list| list.1.len()).collect(),
            parents,
        }
    }

    /// The same for unloaded entities, which have their places in the hierarchy.
    pub fn plan_return(&mut self, count: usize, lists: &[(ComponentIdx, &Owners)]) -> Placement {
        Placement { parents: None, ..self.plan_placement((count, &|_| false), lists, &[]) }
    }

    /// Takes live entities into a chunk, and gives the values of [`Self::owners_among`]. The caller has
    /// checked the thread.
    pub fn unload(
        &mut self,
        entities: &[Entity],
        chunk: ChunkId,
        panics: &mut Panics,
    ) -> Vec<Values> {
        let lists = self.take_rows(entities, panics);
        entities.iter().for_each(|&entity| self.entities.unload(entity, chunk.number()));
        lists
    }

    /// Removes the rows of some live entities, the last first, and gives the values of
    /// [`Self::owners_among`]. Their slots are the caller's to update.
    fn take_rows(&mut self, entities: &[Entity], panics: &mut Panics) -> Vec<Values> {
        let mut copies = ManuallyDrop::new(Vec::new());
        for (component, owners) in self.owners_among(entities) {
            let item = self.components.info(component).descriptor.item;
            let mut list = ManuallyDrop::new(Values::empty(item));
            for owner in owners {
                let (column, row) = self.column_of(entities[owner as usize], component);
                // SAFETY: the value is live. The list is not dropped until the row has been forgotten.
                unsafe { list.append(column.at(row), 1) };
            }
            copies.push(ManuallyDrop::into_inner(list));
        }
        for &entity in entities.iter().rev() {
            let at = self.linked(entity.index()).1;
            for column in
                self.archetype(at.archetype).sparse.clone().iter().filter(|one| one.has(at.row))
            {
                self.lose_sparse(column, entity, at.row, column.size());
            }
            // SAFETY: the row's values have been taken.
            unsafe { self.remove_row(entity, at, panics) };
        }
        ManuallyDrop::into_inner(copies)
    }
}

/// The values for which `keep` gives `true`. It drops the others.
pub(crate) fn sift(
    values: Values,
    keep: &mut dyn Iterator<Item = bool>,
    panics: &mut Panics,
) -> Values {
    let (count, mut lists) = (values.len(), [values.item(); 2].map(Values::empty));
    let source = values.into_buffer();
    for (row, keep) in (0..count).zip(keep) {
        // SAFETY: each value is moved once, and `source` only frees its memory.
        unsafe { lists[usize::from(keep)].append(source.at(row), 1) };
    }
    let [mut dropped, kept] = lists;
    dropped.clear(panics);
    kept
}

/// Spawns entities with reserved ids, and empties the lists into them. Each parent in those is one of
/// the new entities or a live one, and they form no cycle. The caller has checked the home thread.
pub(crate) struct Place<'a> {
    pub placement: &'a Placement,
    pub entities: &'a [Entity],
    pub lists: &'a mut [Values],
}

impl Change for Place<'_> {
    type Output = ();

    fn preview(&self, _: &mut Storage) -> Result<Preview, EntityError> {
        Ok(Preview::Place(self.entities.into()))
    }

    fn apply(self, storage: &mut Storage, _: &mut Panics) -> Result<(), EntityError> {
        let Self { placement, entities, lists } = self;
        assert!(lists.iter().map(Values::len).eq(placement.lengths.iter().copied()));
        if let Some((list, children)) = &placement.parents {
            let parents = lists[*list].as_slice::<Parent>();
            for &(child, row) in children {
                storage.hierarchy.link(entities[child as usize].index(), parents[row].index());
            }
        }
        lists.iter_mut().for_each(Values::forget_all);
        let source = |cell: &Cell, column: &Column| {
            let list = &lists[cell.list as usize];
            assert_eq!(list.item().id, column.values.item.id);
            list.start().wrapping_add(cell.row as usize * list.item().size())
        };
        let mut start = 0;
        for (&entity, &(archetype, end)) in entities.iter().zip(&placement.rows) {
            storage.reserve(archetype, 1);
            let target = &mut storage.archetypes[archetype.get()];
            let (dense, sparse) = placement.cells[start..end].split_at(target.columns.len());
            let row = target.len() as u32;
            for (cell, column) in dense.iter().zip(&target.columns) {
                // SAFETY: the row was reserved. The value is of its type, and its list has let it go.
                unsafe {
                    ptr::copy_nonoverlapping(
                        source(cell, column),
                        column.at(row),
                        column.values.item.size(),
                    )
                };
            }
            target.entities.push(entity);
            target.record_spawns(row as usize);
            storage.entities.place(entity, Location { archetype, row });
            for cell in sparse {
                let column = storage.sparse_column(archetype, cell.component);
                let value = source(cell, &column);
                // SAFETY: as above, into the room that the row gains.
                unsafe {
                    ptr::copy_nonoverlapping(
                        value,
                        storage.gain_sparse(&column, row, column.values.item.size()),
                        column.values.item.size(),
                    )
                };
            }
            start = end;
        }
        for &(child, _) in placement.parents.iter().flat_map(|parents| &parents.1) {
            storage.inherit_global(entities[child as usize].index());
        }
        Ok(())
    }
}

/// A despawn that keeps the values.
pub(crate) struct Extract<'a> {
    /// Whole subtrees, in the order in which finalizers meet them.
    pub going: &'a [Entity],
    /// Those among them whose values are kept, in the order of the lists.
    pub listed: &'a [Entity],
    /// It gets the values of [`Storage::owners_among`]. It is no output, which a hook's panic would drop.
    pub lists: &'a mut Option<Vec<Values>>,
}

impl Change for Extract<'_> {
    type Output = ();
    const DESPAWNS: bool = true;

    fn preview(&self, storage: &mut Storage) -> Result<Preview, EntityError> {
        self.going.iter().for_each(|gone| storage.check_row_thread(storage.linked(gone.index()).1));
        Ok(Preview::Despawn(self.going.into()))
    }

    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Result<(), EntityError> {
        self.preview(storage)?;
        let Self { going, listed, lists } = self;
        going.iter().rev().for_each(|gone| storage.hierarchy.cut(gone.index()));
        *lists = Some(storage.take_rows(listed, panics));
        listed.iter().rev().for_each(|&gone| storage.entities.free(gone));
        going.iter().rev().for_each(|&left| _ = storage.despawn(left, panics));
        Ok(())
    }
}
