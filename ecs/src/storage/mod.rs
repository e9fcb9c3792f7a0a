//! Entities' rows, in archetypes of one column per component.
//!
//! Rows move only through `&mut Storage`. Values are reached through raw pointers, which the
//! ledger polices. No user code runs while a change is half done, except `Drop`, whose panic is
//! held back until the change is complete.

mod archetype;
mod archetype_map;
mod bulk;
pub(crate) mod change;
mod chunks;
mod column;
mod directory;
mod dirty;
mod event_log;
mod filter;
mod hierarchy;
mod home_thread;
#[cfg(feature = "rollback")]
mod image;
mod journal;
mod marks;
mod memory;
mod moves;
mod order;
#[cfg(feature = "rollback")]
mod patch;
mod reallocations;
#[cfg(feature = "rollback")]
mod record;
mod required;
mod resources;
#[cfg(feature = "rollback")]
mod rewind;
mod role;
mod route;
mod routing;
mod shared_events;
mod sparse;
mod states;
mod subscription;
#[cfg(feature = "scenes")]
pub(crate) mod transfer;
#[cfg(feature = "rollback")]
mod turnover;
mod typed;
mod visibility;
mod watcher;

pub(crate) use archetype::Archetype;
pub(crate) use archetype_map::{ArchetypeMap, ArchetypeMapRef};
pub(crate) use bulk::{ColumnReader, PartialColumn, RowBatch};
pub(crate) use chunks::{ChunkId, Chunks, Receipt, Tie};
pub(crate) use column::{Column, split};
pub(crate) use event_log::{AnyLog, EventLog};
pub(crate) use filter::RowFilter;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use home_thread::HomeThread;
#[cfg(feature = "rollback")]
pub(crate) use image::{Baseline, Image, Restoring};
pub(crate) use marks::Marks;
#[cfg(feature = "rollback")]
pub(crate) use record::Record;
#[cfg(feature = "rollback")]
pub(crate) use rewind::{Replacement, WorldState};
pub(crate) use route::Components;
pub(crate) use subscription::{Backlog, ReadPosition, Subscription, Waiting};
#[cfg(feature = "rollback")]
pub(crate) use turnover::Turnover;
pub(crate) use typed::{Room, erased, unerased};
pub(crate) use visibility::Visibility;
pub(crate) use watcher::{Dirty, DirtyArchetype, Interest, Watcher};

use crate::component::{ComponentIdx, Registry};
use crate::entity::{ArchetypeIdx, Entities, Entity, Location, Timeline};
use crate::support::{BitSet, Panics, Values, sort_seldom};
use directory::Directory;
use order::{Order, SortKey};
use reallocations::Reallocations;
use route::Routes;
use std::cell::RefCell;
use std::rc::Rc;

/// Usually one entity.
pub(crate) type EntityList = smallvec::SmallVec<[Entity; 4]>;

pub(crate) struct Storage {
    pub components: Registry,
    pub entities: Entities,
    pub hierarchy: Hierarchy,
    pub chunks: Chunks,
    pub home: HomeThread,
    pub backlog: Backlog,
    pub timeline: RefCell<Timeline>,
    #[cfg(feature = "rollback")]
    drift: image::Drift,
    pub reallocations: Reallocations,
    /// Rises with each of those and each entry of `layout`, and whenever a sparse value comes, goes
    /// or moves.
    pub version: u64,
    /// Each archetype when it was created, and again when it got a sparse column.
    layout: Vec<ArchetypeIdx>,
    /// Never removed, so a position stays valid.
    archetypes: Vec<Archetype>,
    /// Those of ordinary entities, and those of transient ones.
    by_components: [foldhash::HashMap<Box<[ComponentIdx]>, ArchetypeIdx>; 2],
    order: Order,
    /// The archetypes that have had a row under a `Global`.
    under_global: BitSet,
    budget: Budget,
    directory: Directory,
    routes: Routes,
    resources: Vec<(ComponentIdx, Values)>,
    /// How many of those are marked `replica`.
    replica_resources: usize,
    index_watchers: RefCell<Vec<Rc<Watcher>>>,
    /// The rows that each initializer is about.
    initializers: Vec<RowFilter>,
}

/// The archetypes' room for rows, in bytes.
#[derive(Default)]
struct Budget {
    /// About what is allocated.
    reserved: usize,
    /// The most that rows were found to take.
    peak: usize,
    /// Past this, room that is mostly empty is given back.
    limit: usize,
}

impl Storage {
    pub fn new() -> Self {
        let mut resource_archetype = Archetype::new(&[], "resources".into(), false);
        resource_archetype.entities.push(Entity::RESOURCES);
        Self {
            components: Registry::new(),
            entities: Entities::new(),
            hierarchy: Hierarchy::default(),
            chunks: Chunks::default(),
            home: HomeThread::default(),
            backlog: Backlog::default(),
            timeline: RefCell::default(),
            #[cfg(feature = "rollback")]
            drift: image::Drift::new(),
            reallocations: Reallocations::default(),
            version: 1,
            layout: Vec::new(),
            archetypes: vec![resource_archetype],
            by_components: Default::default(),
            order: Order::default(),
            under_global: BitSet::default(),
            budget: Budget::default(),
            directory: Directory::default(),
            routes: Routes::new(),
            resources: Vec::new(),
            replica_resources: 0,
            index_watchers: RefCell::default(),
            initializers: Vec::new(),
        }
    }

    #[inline]
    pub fn archetype(&self, archetype: ArchetypeIdx) -> &Archetype {
        &self.archetypes[archetype.get()]
    }

    #[inline]
    pub fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    /// Those that have a column for it.
    #[inline]
    pub fn archetypes_having(&self, component: ComponentIdx) -> &[ArchetypeIdx] {
        self.directory.get(component).map_or(&[], |entry| &entry.archetypes)
    }

    /// Rises whenever an archetype is created or gets a sparse column.
    #[inline]
    pub fn layout_version(&self) -> usize {
        self.layout.len()
    }

    /// The archetypes that a filter admits, ascending. Those that have not changed since this
    /// [`layout_version`](Self::layout_version) may be left out.
    pub fn archetypes_passing(&self, filter: &RowFilter, since: usize) -> Vec<ArchetypeIdx> {
        let lists = filter.required().into_iter().map(|own| self.archetypes_having(own));
        let shortest = lists.chain([&self.layout[since..]]).min_by_key(|list| list.len());
        let mut passing = shortest.unwrap_or_default().to_vec();
        passing.retain(|&at| filter.admits(self.archetype(at)));
        sort_seldom(&mut passing, Ord::cmp);
        passing.dedup();
        passing
    }

    /// The archetypes that have transient entities without the tag.
    pub fn untagged_transient(&self) -> Vec<ArchetypeIdx> {
        let mut all = Vec::from_iter(self.by_components[1].values().copied());
        all.retain(|&at| {
            self.archetype(at).len() > 0 && !self.archetype(at).has(ComponentIdx::TRANSIENT)
        });
        sort_seldom(&mut all, Ord::cmp);
        all
    }

    /// The parent of an ordinary entity, if that is transient.
    pub fn transient_parent_of(&self, child: Entity) -> Option<Entity> {
        let parent = self.entities.id_at(self.hierarchy.parent(child.index())?);
        (parent.is_transient() && !child.is_transient()).then_some(parent)
    }

    /// The archetypes that have rows, in the order in which queries visit them.
    pub fn occupied(&self) -> Vec<ArchetypeIdx> {
        self.order.iter().filter(|&at| self.archetype(at).len() > 0).collect()
    }

    /// Those of them that hold ordinary entities.
    pub fn occupied_ordinary(&self) -> Vec<ArchetypeIdx> {
        let mut occupied = self.occupied();
        occupied.retain(|&at| !self.archetype(at).is_transient);
        occupied
    }

    #[inline]
    pub fn column(&self, component: ComponentIdx, at: ArchetypeIdx) -> Option<&Column> {
        self.directory.get(component)?.columns.get(at)?.as_deref()
    }

    /// The address of a value that the row has.
    #[inline]
    pub fn value_at(&self, component: ComponentIdx, at: Location) -> *mut u8 {
        let column = self.column(component, at.archetype).expect("the row has the component");
        column.at(at.row)
    }

    #[inline]
    pub fn row_has(&self, at: Location, component: ComponentIdx) -> bool {
        self.column(component, at.archetype).is_some_and(|column| column.has(at.row))
    }

    /// Rises whenever a value of this sparse component comes, goes or moves.
    pub fn presence_version(&self, component: ComponentIdx) -> u64 {
        let first = self.archetypes_having(component).first();
        first.and_then(|&at| self.column(component, at)).map_or(0, |column| column.version.get())
    }

    #[inline]
    pub fn entity_at(&self, location: Location) -> Entity {
        self.archetype(location.archetype).entities[location.row as usize]
    }

    /// The entities from this row to the archetype's end.
    pub fn entities_from(&self, first: Location) -> &[Entity] {
        &self.archetype(first.archetype).entities[first.row as usize..]
    }

    /// The entity that the hierarchy knows by this index, and its row.
    #[inline]
    pub fn linked(&self, index: u32) -> (Entity, Location) {
        self.entities.occupant(index).expect("a linked entity is live")
    }

    /// The entity, alive or unloaded, that the hierarchy knows by this index. It panics if one of its
    /// values may not be touched on this thread.
    #[track_caller]
    pub fn check_linked_thread(&self, index: u32) -> Entity {
        if let Some((_, at)) = self.entities.occupant(index) {
            self.check_row_thread(at);
        }
        self.entities.id_at(index)
    }

    /// Panics if an archetype's columns, apart from the sparse ones, may not be changed on this thread.
    #[inline]
    #[track_caller]
    fn check_thread(&self, at: ArchetypeIdx) {
        self.check_local(at, &|column| !column.component.is_sparse());
    }

    /// Panics if one of a row's values may not be touched on this thread.
    #[inline]
    #[track_caller]
    pub fn check_row_thread(&self, at: Location) {
        if !self.archetype(at.archetype).local.is_empty() {
            self.check_local(at.archetype, &move |column| column.has(at.row));
        }
    }

    #[track_caller]
    fn check_all_threads(&self) {
        if self.home.is_here() {
            return;
        }
        for at in self.occupied() {
            self.check_local(at, &|column| !column.is_empty());
        }
    }

    #[cold]
    #[track_caller]
    fn check_local(&self, at: ArchetypeIdx, touched: &dyn Fn(&Column) -> bool) {
        for (column, name) in &self.archetype(at).local {
            if touched(column) {
                self.home.settle_here(name);
            }
        }
    }

    fn list_column(&mut self, at: ArchetypeIdx, column: &Rc<Column>) {
        let entry = self.directory.entry(column.component);
        *entry.columns.entry(at) = Some(column.clone());
        entry.archetypes.push(at);
    }

    fn log_layout(&mut self, at: ArchetypeIdx) {
        self.layout.push(at);
        self.version += 1;
        let archetype = &mut self.archetypes[at.get()];
        archetype.has_initializers = self.initializers.iter().any(|rows| rows.admits(archetype));
    }

    /// From now on, the archetypes that may have such rows have initializers.
    pub fn add_initializer(&mut self, rows: RowFilter) {
        for at in self.archetypes_passing(&rows, 0) {
            self.archetypes[at.get()].has_initializers = true;
        }
        self.initializers.push(rows);
    }

    /// `components` is sorted.
    fn archetype_with(&mut self, components: &[ComponentIdx]) -> ArchetypeIdx {
        self.archetype_for(components, false)
    }

    /// The same for ordinary entities, or for transient ones.
    fn archetype_for(&mut self, components: &[ComponentIdx], is_transient: bool) -> ArchetypeIdx {
        if let Some(&known) = self.by_components[usize::from(is_transient)].get(components) {
            return known;
        }
        let new = ArchetypeIdx(self.archetypes.len() as u32);
        let infos: Vec<_> =
            components.iter().map(|&own| (own, self.components.info(own))).collect();
        let key = SortKey::of(infos.iter().map(|own| &*own.1), is_transient);
        let archetype = Archetype::new(&infos, key.names.clone(), is_transient);
        archetype.columns.iter().for_each(|column| self.list_column(new, column));
        self.archetypes.push(archetype);
        self.log_layout(new);
        self.by_components[usize::from(is_transient)].insert(components.into(), new);
        self.order.insert(key, new, &mut self.archetypes);
        self.attach_watchers(new);
        new
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        let any_drops = self.archetypes.iter().any(|own| own.needs_drop || !own.sparse.is_empty());
        let tables = if any_drops { self.evacuate(self.occupied()) } else { Vec::new() };
        let columns = tables.into_iter().flat_map(RowBatch::into_values);
        for (component, values) in columns.chain(std::mem::take(&mut self.resources)) {
            self.home.dispose(&self.components.info(component), values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}
