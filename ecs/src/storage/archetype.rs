//! One table of rows.

use super::tray::Trays;
use crate::component::{ComponentIdx, Registry};
use crate::entity::{Entities, Entity};
use crate::support::{Column, reserve_large};
use std::sync::Arc;

/// The rows of all entities that have exactly one set of components.
pub(crate) struct Archetype {
    /// One for each row.
    pub(super) entities: Vec<Entity>,
    /// In the order of `components`. Each has room for `capacity` rows, as `entities` has.
    pub(super) columns: Box<[Column]>,
    pub(super) capacity: usize,
    /// Those who follow its rows' moves.
    pub(super) trays: Trays,
    /// Whether one of its components has a reader of changes.
    pub(super) followed: bool,
    /// Whether something must be done before its rows change: it is followed, or has a `local`.
    pub(super) guarded: bool,
    pub(super) needs_drop: bool,
    /// One of its components that never leaves the home thread.
    pub(super) local: Option<Arc<str>>,
    /// Sorted.
    pub components: Box<[ComponentIdx]>,
    /// Its components' saved names, sorted and joined.
    pub names: String,
}

impl Archetype {
    pub(super) fn new(registry: &Registry, components: Box<[ComponentIdx]>) -> Self {
        let infos: Vec<_> = components.iter().map(|&component| registry.info(component)).collect();
        let local = infos.iter().find(|info| info.is_local()).map(|info| info.name.clone());
        let mut names: Vec<_> = infos.iter().map(|info| info.saved_name()).collect();
        names.sort_unstable();
        Self {
            entities: Vec::new(),
            columns: infos.iter().map(|info| Column::new(info.descriptor.item)).collect(),
            capacity: 0,
            trays: Trays::default(),
            followed: false,
            guarded: local.is_some(),
            needs_drop: infos.iter().any(|info| info.descriptor.item.needs_drop()),
            local,
            components,
            names: names.join(", "),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline(always)]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn has(&self, component: ComponentIdx) -> bool {
        self.column_of(component).is_some()
    }

    pub(super) fn column_of(&self, component: ComponentIdx) -> Option<usize> {
        self.components.binary_search(&component).ok()
    }

    pub fn bytes(&self) -> usize {
        let columns: usize = self.columns.iter().map(Column::bytes).sum();
        columns + self.entities.capacity() * size_of::<Entity>()
    }

    pub(super) fn follow(&mut self) {
        (self.followed, self.guarded) = (true, true);
    }

    /// Whether a row can be added without more ado.
    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        !self.guarded && self.spare() != 0
    }

    #[inline(always)]
    pub(super) fn spare(&self) -> usize {
        self.capacity - self.len()
    }

    pub(super) fn grow(&mut self, additional: usize) {
        Entities::check_count(self.len().saturating_add(additional));
        reserve_large(&mut self.entities, additional);
        let capacity = self.entities.capacity();
        // A column that has moved must be published, so none may panic once one has.
        self.columns.iter().for_each(|column| _ = column.layout_for(capacity));
        self.columns.iter_mut().for_each(|column| column.grow(self.entities.len(), capacity));
        self.capacity = capacity;
    }
}
