//! The rows of all entities that have one set of components.

use super::column::{Column, InUse};
use super::dirty::Followers;
use crate::component::{ComponentIdx, ComponentInfo};
use crate::entity::{Entities, Entity};
use crate::support::{BitSet, bytes_of, reserve_large};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) struct Archetype {
    /// One for each row.
    pub(super) entities: Vec<Entity>,
    /// By component. Each has room for `capacity` rows, as `entities` has.
    pub(super) columns: Box<[Rc<Column>]>,
    pub(super) capacity: usize,
    /// By component, those of the sparse components that its rows have had.
    pub(super) sparse: Vec<Rc<Column>>,
    pub(super) in_use: Rc<InUse>,
    /// Counts the rows that have left, so that `in_use` is weeded now and then.
    pub(super) departures: u8,
    /// Indexes, which are told of each row that comes, goes or takes another's place.
    pub(super) moves: Followers,
    /// Whether its entities are. They share no archetype with ordinary ones, whose order they would affect.
    pub is_transient: bool,
    /// It is neither that, nor has a column in `local`.
    pub(super) is_usual: bool,
    pub(super) is_tagged_global: bool,
    /// The rows that have an ancestor tagged `Global`.
    pub(super) under_global: BitSet,
    /// Whether a row that comes or goes concerns anyone: an index, a change filter, a reader of
    /// removals, the scopes, or a sparse column.
    pub(super) followed: std::cell::Cell<bool>,
    /// Whether one of its components has a change filter, or a reader of removals.
    pub(super) has_readers: bool,
    /// Whether a new row may match one. Any other spawn costs what it does in a world without hooks.
    pub has_initializers: bool,
    pub(super) needs_drop: bool,
    /// Its columns whose values never leave the home thread, with their names.
    pub(super) local: Vec<(Rc<Column>, Arc<str>)>,
    /// Rises along the order in which queries visit archetypes.
    pub rank: u64,
    /// Its components' saved names, sorted and joined.
    pub names: Arc<str>,
}

impl Archetype {
    pub(super) fn new(
        components: &[(ComponentIdx, Rc<ComponentInfo>)],
        names: Arc<str>,
        is_transient: bool,
    ) -> Self {
        let (version, in_use) = (Rc::default(), Rc::default());
        let is_tagged_global = components.iter().any(|own| own.0 == ComponentIdx::GLOBAL);
        let is_tagged_transient = components.iter().any(|part| part.0 == ComponentIdx::TRANSIENT);
        let infos = || components.iter().map(|component| &component.1);
        let column = |(own, info): &(_, Rc<ComponentInfo>)| {
            Rc::new(Column::new(
                (*own, &info.descriptor),
                is_tagged_transient,
                (Rc::clone(&version), Rc::clone(&in_use)),
            ))
        };
        let columns: Box<[_]> = components.iter().map(column).collect();
        let local = columns.iter().zip(infos()).filter(|(_, info)| info.is_local());
        Self {
            local: local.map(|(column, info)| (column.clone(), info.name.clone())).collect(),
            entities: Vec::new(),
            columns,
            sparse: Vec::new(),
            in_use,
            departures: 0,
            capacity: 0,
            moves: Followers::default(),
            under_global: BitSet::default(),
            is_transient,
            is_usual: !is_transient && !infos().any(|info| info.is_local()),
            is_tagged_global,
            followed: is_tagged_global.into(),
            has_readers: false,
            has_initializers: false,
            needs_drop: infos().any(|info| info.descriptor.item.needs_drop()),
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

    /// Where the list of its entities starts. It stays valid as rows come and go, until the next
    /// [reallocation](super::Storage::reallocations).
    pub fn entities_start(&self) -> *const Entity {
        self.entities.as_ptr()
    }

    /// The components that every row has.
    pub fn components(&self) -> impl Iterator<Item = ComponentIdx> {
        self.columns.iter().map(|column| column.component)
    }

    /// The sparse ones too.
    pub fn all_columns(&self) -> impl Iterator<Item = &Rc<Column>> {
        self.columns.iter().chain(&self.sparse)
    }

    /// Whether it has a column for the component.
    pub fn has(&self, component: ComponentIdx) -> bool {
        self.column(component).is_some()
    }

    #[inline]
    pub fn column(&self, component: ComponentIdx) -> Option<&Rc<Column>> {
        let columns = if component.is_sparse() { &self.sparse[..] } else { &self.columns };
        Some(&columns[columns.binary_search_by_key(&component, |column| column.component).ok()?])
    }

    pub(super) fn add_sparse(&mut self, column: Rc<Column>, info: &ComponentInfo) {
        self.is_usual &= !info.is_local();
        self.local.extend(info.is_local().then(|| (column.clone(), info.name.clone())));
        self.sparse
            .insert(self.sparse.partition_point(|own| own.component < column.component), column);
        self.followed.set(true);
    }

    /// No row from 64 times this on has a sparse value.
    pub fn sparse_words(&self) -> usize {
        self.sparse.iter().map(|column| column.pages().present().word_bound()).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        let columns = self.all_columns().map(|own| own.values.bytes() + own.pages().bytes());
        columns.sum::<usize>() + bytes_of(&self.entities)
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
