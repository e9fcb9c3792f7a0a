//! A load or a restore as an ordinary change: who stays in place, who moves, and who comes or goes.

use super::patch::TablePatch;
use super::{Replacement, Storage};
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{ArchetypeIdx, Entity, Location, Moment};
use crate::support::{Panics, sort_seldom};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Turnover {
    /// Which types the new state has. The others are transient.
    covers: fn(&Descriptor) -> bool,
    /// The last moment that both states share, and the new state's own.
    moments: Option<[Arc<Moment>; 2]>,
    /// The archetypes that change, unless every ordinary row is replaced.
    patched: Option<BTreeMap<ArchetypeIdx, Patched>>,
    /// For each component that is followed, those who may gain or lose it: first the ones that had it.
    had: BTreeMap<ComponentIdx, Vec<Entity>>,
    gained: foldhash::HashMap<ComponentIdx, Vec<Location>>,
    /// The transient entities that go, as their parent or their target does not survive.
    pub orphans: foldhash::HashSet<Entity>,
    /// The transient values that were given as requirements.
    supplied: Vec<(ComponentIdx, Location)>,
}

/// Its stretches ascend, and may reach past the last row.
struct Patched {
    /// The rows that will not hold the same entity.
    displaced: Vec<Range<usize>>,
    /// Those in which each column is written.
    written: Vec<(ComponentIdx, Vec<Range<usize>>)>,
}

impl Patched {
    /// An entity that has the same id in both states is the same if it passes `is_same`.
    fn new(
        patch: &TablePatch<'_>,
        old: &[Entity],
        is_same: Option<impl Fn(Entity) -> bool>,
    ) -> Self {
        let mut displaced = Vec::<Range<usize>>::new();
        for &(first, new) in &patch.entities {
            for ((&old, &new), row) in old.iter().skip(first).zip(new).zip(first..) {
                match displaced.last_mut() {
                    _ if old == new && is_same.as_ref().is_none_or(|is_same| is_same(old)) => {}
                    Some(last) if last.end == row => last.end += 1,
                    _ => displaced.push(row..row + 1),
                }
            }
        }
        displaced.push(old.len().min(patch.len)..usize::MAX);
        let written = patch.columns.iter().map(|column| {
            let pieces = column.pieces.iter().map(|piece| piece.rows.clone());
            (column.component, pieces.chain(Some(column.len..usize::MAX)).collect())
        });
        Self { displaced, written: written.collect() }
    }

    fn written(&self, component: ComponentIdx) -> &[Range<usize>] {
        self.written.iter().find(|column| column.0 == component).map_or(&[], |column| &column.1)
    }
}

impl Turnover {
    /// Before the change. Whatever outlasts it follows the components `followed`.
    pub fn new(
        storage: &Storage,
        state: &Replacement<'_>,
        covers: fn(&Descriptor) -> bool,
        moments: Option<[Arc<Moment>; 2]>,
        followed: &dyn Fn(&Self) -> Vec<ComponentIdx>,
    ) -> Self {
        let has_forked = moments.as_ref().is_none_or(|[shared, last]| !Arc::ptr_eq(shared, last));
        let is_same =
            |entity| moments.as_ref().is_some_and(|[shared, _]| shared.vouches_for(entity));
        let compare = |patch: &TablePatch<'_>| {
            let old = storage.archetype(patch.at).entities();
            (patch.at, Patched::new(patch, old, has_forked.then_some(is_same)))
        };
        let patched = match state {
            Replacement::Blocks(restoring, _) => {
                Some(restoring.tables.iter().map(compare).collect())
            }
            Replacement::Whole(_) => None,
        };
        let (had, gained, orphans, supplied) = Default::default();
        let mut turnover = Self { covers, moments, patched, had, gained, orphans, supplied };
        let requirers = storage.components.iter().filter(|(_, info)| !info.requires.is_empty());
        let requirers = requirers.map(|(component, _)| component).filter(|&component| {
            !turnover.is_transient(storage, component)
                && !storage.requirements_among(component, &|required| !covers(required)).is_empty()
        });
        for component in requirers.chain(followed(&turnover)).collect::<Vec<_>>() {
            let owners =
                turnover.owners(storage, component).map(|at| storage.entity_at(at)).collect();
            turnover.had.insert(component, owners);
        }
        turnover
    }

    pub fn is_transient(&self, storage: &Storage, component: ComponentIdx) -> bool {
        !(self.covers)(&storage.components.info(component).descriptor)
    }

    /// Whether an entity of the old state is the very one that has its id in the new.
    pub fn survives(&self, entity: Entity) -> bool {
        let has = |moment: &Arc<Moment>| moment.vouches_for(entity);
        match entity.is_transient() {
            true => !self.orphans.contains(&entity),
            false => self.moments.as_ref().is_some_and(|moments| moments.iter().all(has)),
        }
    }

    /// The rows that have a component, without those that are sure to have it in both states. It
    /// answers for whichever state the storage is in.
    pub fn owners(
        &self,
        storage: &Storage,
        component: ComponentIdx,
    ) -> impl Iterator<Item = Location> {
        let comes_and_goes = component.is_sparse() && !self.is_transient(storage, component);
        self.rows(storage, component, comes_and_goes)
    }

    /// After the change: the rows that have a component whose value may be another now.
    pub fn written(
        &self,
        storage: &Storage,
        component: ComponentIdx,
    ) -> impl Iterator<Item = Location> {
        self.rows(storage, component, true)
    }

    /// Whether every ordinary row is replaced.
    pub fn is_whole(&self) -> bool {
        self.patched.is_none()
    }

    /// Those that have a component, among the rows that are `written` or else those that are displaced.
    fn rows(
        &self,
        storage: &Storage,
        component: ComponentIdx,
        written: bool,
    ) -> impl Iterator<Item = Location> {
        const ALL: &[Range<usize>] = std::slice::from_ref(&(0..usize::MAX));
        let all = if self.is_whole() { storage.archetypes_having(component) } else { &[] };
        let all =
            all.iter().filter(|&&at| !storage.archetype(at).is_transient).map(|&at| (at, ALL));
        let patched = self.patched.iter().flatten().map(move |(&at, patched)| {
            (at, if written { patched.written(component) } else { &patched.displaced })
        });
        let columns = all
            .chain(patched)
            .filter_map(move |(at, rows)| Some((at, rows, storage.column(component, at)?)));
        columns.flat_map(|(archetype, rows, column)| {
            let len = storage.archetype(archetype).len();
            let rows = rows
                .iter()
                .flat_map(move |rows| rows.start..rows.end.min(len))
                .map(|row| row as u32);
            rows.filter(|&row| column.has(row)).map(move |row| Location { archetype, row })
        })
    }

    /// After the change: tells the readers of the followed components who has lost one, and gives those
    /// who have gained one the transient components that it requires.
    pub(super) fn finish(&mut self, storage: &mut Storage, panics: &mut Panics) {
        let mut all = Vec::from_iter(std::mem::take(&mut self.had));
        let is_transient = |component| self.is_transient(storage, component);
        sort_seldom(&mut all, |one, other| is_transient(one.0).cmp(&is_transient(other.0)));
        for (component, mut had) in all {
            let mut kept = foldhash::HashSet::default();
            had.retain(|&entity| {
                let at = storage.entities.locate(entity).ok().filter(|_| self.survives(entity));
                at.filter(|&at| storage.row_has(at, component)).map(|at| kept.insert(at)).is_none()
            });
            storage.directory.log_losses((component, true), &had, storage.backlog);
            let gained =
                Vec::from_iter(self.owners(storage, component).filter(|at| !kept.contains(at)));
            if !self.is_transient(storage, component) {
                let is_left_out = |required: &Descriptor| !(self.covers)(required);
                self.supplied.extend(storage.supply_requirements(
                    component,
                    &gained,
                    &is_left_out,
                    panics,
                ));
            }
            self.gained.insert(component, gained);
        }
    }

    /// After the change: the rows that have gained a followed component.
    pub fn gained(&self, component: ComponentIdx) -> impl Iterator<Item = Location> {
        let supplied = self.supplied.iter().filter(move |one| one.0 == component).map(|one| one.1);
        self.gained[&component].iter().copied().chain(supplied)
    }
}
