//! The rows of all entities that have one set of components.

use super::dirty::Followers;
use crate::component::{ComponentIdx, ComponentInfo};
use crate::entity::{Entities, Entity};
use crate::support::{BitSet, Buffer, bytes_of, reserve_large};
use std::rc::Rc;
use std::sync::Arc;

/// One component's values in one archetype. Plans and routes share it, so they reach the values
/// wherever those have moved.
pub(crate) struct Column {
    pub values: Buffer,
    /// Indexes and change filters that are told of each row that is handed out mutably.
    pub writes: Followers,
    /// Change filters, whose marks go along with a row that moves. Each column of the component has
    /// the same ones in the same order.
    pub(super) filters: Followers,
    pub component: ComponentIdx,
}

pub(crate) struct Archetype {
    /// One for each row.
    pub(super) entities: Vec<Entity>,
    /// By component. Each has room for `capacity` rows, as `entities` has.
    pub(super) columns: Box<[Rc<Column>]>,
    pub(super) capacity: usize,
    /// Indexes, which are told of each row that comes, goes or takes another's place.
    pub(super) moves: Followers,
    /// The rows that have an ancestor tagged `Global`.
    pub(super) under_global: BitSet,
    /// Whether a row that comes or goes concerns anyone: an index, a change filter, a reader of
    /// removals, or the scopes.
    pub(super) followed: std::cell::Cell<bool>,
    /// Whether one of its components has a change filter, or a reader of removals.
    pub(super) has_readers: bool,
    pub(super) needs_drop: bool,
    /// One of its components that never leaves the home thread.
    pub(super) local: Option<Arc<str>>,
    /// Rises along the order in which queries visit archetypes.
    pub rank: u64,
    /// Its components' saved names, sorted and joined.
    pub names: Arc<str>,
}

impl Archetype {
    pub(super) fn new(components: &[(ComponentIdx, Rc<ComponentInfo>)], names: Arc<str>) -> Self {
        let infos = || components.iter().map(|component| &component.1);
        let column = |(component, info): &(ComponentIdx, Rc<ComponentInfo>)| {
            let (writes, filters) = Default::default();
            let values = Buffer::new(info.descriptor.item);
            Rc::new(Column { values, writes, filters, component: *component })
        };
        Self {
            entities: Vec::new(),
            columns: components.iter().map(column).collect(),
            capacity: 0,
            moves: Followers::default(),
            under_global: BitSet::default(),
            followed: components.iter().any(|own| own.0 == ComponentIdx::GLOBAL).into(),
            has_readers: false,
            needs_drop: infos().any(|info| info.descriptor.item.needs_drop()),
            local: infos().find(|info| info.is_local()).map(|info| info.name.clone()),
            rank: 0,
            names,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn components(&self) -> impl Iterator<Item = ComponentIdx> {
        self.columns.iter().map(|column| column.component)
    }

    pub fn has(&self, component: ComponentIdx) -> bool {
        self.column(component).is_some()
    }

    pub fn column(&self, component: ComponentIdx) -> Option<&Rc<Column>> {
        let at = self.columns.binary_search_by_key(&component, |column| column.component);
        Some(&self.columns[at.ok()?])
    }

    pub fn bytes(&self) -> usize {
        let columns: usize = self.columns.iter().map(|column| column.values.bytes()).sum();
        columns + bytes_of(&self.entities)
    }

    /// What one row takes.
    pub(super) fn row_bytes(&self) -> usize {
        let values: usize = self.columns.iter().map(|column| column.values.item.size()).sum();
        values + size_of::<Entity>()
    }

    #[inline]
    pub(super) fn spare(&self) -> usize {
        self.capacity - self.len()
    }

    pub(super) fn grow(&mut self, additional: usize) {
        Entities::check_count(self.len().saturating_add(additional));
        reserve_large(&mut self.entities, additional);
        let capacity = self.entities.capacity();
        self.columns.iter().for_each(|column| column.values.grow(self.len(), capacity));
        self.capacity = capacity;
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.capacity = self.len();
        self.entities.shrink_to_fit();
        self.columns.iter().for_each(|column| column.values.shrink(self.len()));
        self.under_global.shrink_to_fit();
    }
}
