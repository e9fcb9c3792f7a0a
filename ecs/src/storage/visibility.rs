//! Scopes, in terms of the hierarchy.
//!
//! Each archetype marks its rows that are under a `Global`, so what every scope sees is found
//! without a walk, and only in the archetypes that are asked about.

use super::hierarchy::Indexes;
use super::{ArchetypeMap, Storage};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::BitSet;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Stretches of rows, none of them twice, in no useful order.
pub(crate) type Stretches = Vec<(ArchetypeIdx, Range<u32>)>;

impl Storage {
    pub(super) fn is_tagged_global(&self, at: ArchetypeIdx) -> bool {
        self.archetype(at).is_tagged_global
    }

    /// Whether every scope sees the row.
    fn is_global(&self, at: Location) -> bool {
        self.is_tagged_global(at.archetype)
            || self.archetype(at.archetype).under_global.contains(at.row)
    }

    pub(super) fn mark_under_global(&mut self, at: Location) {
        let archetype = &mut self.archetypes[at.archetype.get()];
        archetype.under_global.insert(at.row);
        archetype.followed.set(true);
        self.under_global.insert(at.archetype.0);
    }

    /// After an entity has changed its parent.
    #[inline]
    pub(super) fn inherit_global(&mut self, index: u32) {
        if !self.archetypes_having(ComponentIdx::GLOBAL).is_empty() {
            self.update_marks(Indexes::from_slice(&[index]));
        }
    }

    /// After an entity has come back to its place in the hierarchy.
    pub fn refresh_global(&mut self, index: u32) {
        if !self.archetypes_having(ComponentIdx::GLOBAL).is_empty() {
            self.update_marks(self.hierarchy.children(index).chain([index]).collect());
        }
    }

    /// After an entity has gained or lost `Global`.
    pub(super) fn pass_global_down(&mut self, index: u32) {
        self.update_marks(self.hierarchy.children(index).collect());
    }

    /// Marks these entities as their parents say, and goes on below each whose mark changes.
    pub(super) fn update_marks(&mut self, mut open: Indexes) {
        while let Some(index) = open.pop() {
            // No mark passes through an unloaded entity.
            let Some((_, at)) = self.entities.occupant(index) else { continue };
            let parent =
                self.hierarchy.parent(index).and_then(|parent| self.entities.occupant(parent));
            let under = parent.is_some_and(|parent| self.is_global(parent.1));
            let was_under = self.archetypes[at.archetype.get()].under_global.remove(at.row);
            if under {
                self.mark_under_global(at);
            }
            if under != was_under && !self.is_tagged_global(at.archetype) {
                open.extend(self.hierarchy.children(index));
            }
        }
    }

    /// After all rows and links were replaced.
    pub(super) fn mark_all_under_global(&mut self) {
        self.under_global.drain(|at| self.archetypes[at as usize].under_global.clear());
        let tagged = self.archetypes_having(ComponentIdx::GLOBAL).iter();
        let tagged = tagged.flat_map(|&at| self.archetype(at).entities());
        self.update_marks(tagged.flat_map(|own| self.hierarchy.children(own.index())).collect());
    }
}

/// What one scope sees: its root, the entities tagged `Global`, and the descendants of both.
pub(crate) struct Visibility {
    pub root: Entity,
    /// The steps that walks up the hierarchy have taken, roughly, if threads share it.
    walked: AtomicUsize,
    /// The rows of the root and its descendants, by archetype, once listing them is no dearer than those
    /// walks were.
    subtree: OnceLock<ArchetypeMap<BitSet>>,
}

impl Visibility {
    pub fn new(root: Entity) -> Self {
        Self { root, walked: AtomicUsize::new(0), subtree: OnceLock::new() }
    }

    fn live_root(&self, storage: &Storage) -> Option<u32> {
        storage.entities.locate_ordinary(self.root).ok().map(|_| self.root.index())
    }

    /// It takes time in proportion to the row's depth, and many calls no more than the scope's size.
    #[inline]
    pub fn sees(&self, storage: &Storage, row: Location) -> bool {
        let Some(subtree) = self.subtree.get() else { return self.walks_to_root(storage, row) };
        subtree.get(row.archetype).is_some_and(|rows| rows.contains(row.row))
            || storage.is_global(row)
    }

    #[inline(never)]
    fn walks_to_root(&self, storage: &Storage, row: Location) -> bool {
        const FEW_STEPS: usize = 256;
        let Some(root) = self.live_root(storage).filter(|_| !storage.is_global(row)) else {
            return storage.is_global(row);
        };
        let before = self.walked.load(Relaxed);
        let (mut lineage, mut walked) =
            (storage.hierarchy.lineage(storage.entity_at(row).index()), before);
        let seen = lineage.any(|ancestor| {
            walked += 1;
            ancestor == root
        });
        self.walked.store(walked, Relaxed);
        if walked >= FEW_STEPS && before.leading_zeros() > walked.leading_zeros() {
            self.list_subtree(storage, walked);
        }
        seen
    }

    /// Unless that takes over `most` steps.
    #[cold]
    fn list_subtree(&self, storage: &Storage, most: usize) {
        /// Clearing the bits of so many rows costs about a step.
        const ROWS_PER_STEP: usize = 512;
        let Some((stretches, _)) = self.descend(storage, |_| true, most) else { return };
        let last_row = stretches.iter().map(|stretch| stretch.1.end as usize).max();
        if last_row.is_none_or(|row| row / ROWS_PER_STEP > most) {
            return;
        }
        let mut subtree = ArchetypeMap::<BitSet>::default();
        stretches.into_iter().for_each(|(at, rows)| subtree.entry(at).insert_range(rows));
        _ = self.subtree.set(subtree);
    }

    /// The rows of the `wanted` archetypes at or below the root that are not global, and how many of `most`
    /// steps are left.
    fn descend(
        &self,
        storage: &Storage,
        wanted: impl Fn(ArchetypeIdx) -> bool,
        mut most: usize,
    ) -> Option<(Stretches, usize)> {
        /// So many children with consecutive ids take about one step.
        const RUN: usize = 8;
        let mut rows = Stretches::new();
        let root =
            self.live_root(storage).filter(|&root| !storage.is_global(storage.linked(root).1));
        let mut open = Indexes::from_iter(root);
        rows.extend(root.map(|root| storage.linked(root).1.as_rows()).filter(|own| wanted(own.0)));
        // No ancestor of these is tagged, so only a tag of its own makes one global.
        while let Some(parent) = open.pop() {
            for (children, any_has_children) in
                storage.hierarchy.child_runs(parent, most.saturating_mul(RUN).saturating_add(1))
            {
                most = most.checked_sub(children.len().div_ceil(RUN))?;
                let stretches = storage.entities.stretches(children.clone());
                rows.extend(
                    stretches.filter(|own| wanted(own.0) && !storage.is_tagged_global(own.0)),
                );
                if any_has_children {
                    let parents = children.filter(|&child| storage.hierarchy.has_children(child));
                    open.extend(parents.filter(|&own| {
                        let row = storage.entities.occupant(own);
                        row.is_none_or(|row| !storage.is_tagged_global(row.1.archetype))
                    }));
                }
            }
        }
        Some((rows, most))
    }

    /// The visible rows of the `wanted` archetypes, found by going down from the root. `None` if
    /// that takes over `most` steps.
    pub fn list(
        &self,
        storage: &Storage,
        wanted: impl Fn(ArchetypeIdx) -> bool,
        most: usize,
    ) -> Option<Stretches> {
        let (mut rows, mut most) = self.descend(storage, &wanted, most)?;
        let tagged = storage.archetypes_having(ComponentIdx::GLOBAL).iter().copied();
        rows.extend(
            tagged.filter(|&at| wanted(at)).map(|at| (at, 0..storage.archetype(at).len() as u32)),
        );
        let marked = storage.under_global.stretches().flatten().map(ArchetypeIdx);
        for at in marked.filter(|&at| wanted(at) && !storage.is_tagged_global(at)) {
            for stretch in storage.archetype(at).under_global.stretches() {
                most = most.checked_sub(1)?;
                rows.push((at, stretch));
            }
        }
        Some(rows)
    }

    /// The visible ones of some rows.
    pub fn select(&self, storage: &Storage, rows: impl Iterator<Item = Location>) -> Stretches {
        let visible = rows.filter(|&at| self.sees(storage, at));
        visible.map(Location::as_rows).collect()
    }
}
