//! Entities' rows, in archetypes of one column per component.
//!
//! Rows move only through `&mut Storage`. Values are reached through raw pointers, which the
//! ledger polices. No user code runs while a change is half done, except `Drop`, whose panic is
//! held back until the change is complete.

mod archetype;
mod archetype_map;
mod bulk;
pub(crate) mod change;
mod directory;
mod dirty;
mod event_log;
mod filter;
mod hierarchy;
mod home_thread;
mod journal;
mod memory;
mod moves;
mod order;
mod resources;
mod route;
mod routing;
mod visibility;
mod watcher;
mod world_state;

pub(crate) use archetype::{Archetype, Column};
pub(crate) use archetype_map::{ArchetypeMap, ArchetypeMapRef};
pub(crate) use event_log::{Backlog, EventLog, ReadPosition, Subscription};
pub(crate) use filter::RowFilter;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use home_thread::HomeThread;
pub(crate) use route::Of;
pub(crate) use visibility::Visibility;
pub(crate) use watcher::{Dirty, DirtyArchetype, Interest, Watcher};
pub(crate) use world_state::{RowBatch, WorldState};

use crate::component::{ComponentIdx, Registry};
use crate::entity::{ArchetypeIdx, Entities, Entity, Location};
use crate::support::{BitSet, Panics, Values};
use directory::Directory;
use order::{Order, SortKey};
use route::Routes;
use std::cell::RefCell;
use std::rc::Rc;

/// Usually one entity.
pub(crate) type EntityList = smallvec::SmallVec<[Entity; 4]>;

pub(crate) struct Storage {
    pub components: Registry,
    pub entities: Entities,
    pub hierarchy: Hierarchy,
    pub home: HomeThread,
    pub backlog: Backlog,
    /// How often a load or a restore has replaced everything.
    pub rewinds: u64,
    /// Never removed, so a position stays valid.
    archetypes: Vec<Archetype>,
    by_components: foldhash::HashMap<Box<[ComponentIdx]>, ArchetypeIdx>,
    order: Order,
    /// The archetypes that have had a row under a `Global`.
    under_global: BitSet,
    budget: Budget,
    directory: Directory,
    routes: Routes,
    resources: Vec<(ComponentIdx, Values)>,
    index_watchers: RefCell<Vec<Rc<Watcher>>>,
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
        let mut resource_archetype = Archetype::new(&[], "resources".into());
        resource_archetype.entities.push(Entity::RESOURCES);
        Self {
            components: Registry::new(),
            entities: Entities::new(),
            hierarchy: Hierarchy::default(),
            home: HomeThread::default(),
            backlog: Backlog::default(),
            rewinds: 0,
            archetypes: vec![resource_archetype],
            by_components: Default::default(),
            order: Order::default(),
            under_global: BitSet::default(),
            budget: Budget::default(),
            directory: Directory::default(),
            routes: Routes::new(),
            resources: Vec::new(),
            index_watchers: RefCell::default(),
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

    /// Ascending.
    #[inline]
    pub fn archetypes_having(&self, component: ComponentIdx) -> &[ArchetypeIdx] {
        self.directory.get(component).map_or(&[], |entry| &entry.archetypes)
    }

    /// The archetypes from position `start` on that a filter admits, ascending. It looks only among
    /// those that have the filter's rarest component.
    pub fn archetypes_passing(&self, filter: &RowFilter, start: usize) -> Vec<ArchetypeIdx> {
        let admits = |at: &ArchetypeIdx| filter.admits(self.archetype(*at));
        let lists = filter.required().into_iter().map(|own| self.archetypes_having(own));
        match lists.min_by_key(|list| list.len()) {
            Some(list) => {
                let new = &list[list.partition_point(|at| at.get() < start)..];
                new.iter().copied().filter(admits).collect()
            }
            None => {
                let new = start.max(1) as u32..self.archetypes.len() as u32;
                new.map(ArchetypeIdx).filter(admits).collect()
            }
        }
    }

    /// The archetypes that have rows, in the order in which queries visit them.
    pub fn occupied(&self) -> Vec<ArchetypeIdx> {
        self.order.iter().filter(|&at| self.archetype(at).len() > 0).collect()
    }

    #[inline]
    pub fn column(&self, component: ComponentIdx, at: ArchetypeIdx) -> Option<&Column> {
        self.directory.get(component)?.columns.get(at)?.as_deref()
    }

    /// The address of a value that the row has.
    pub fn value_at(&self, component: ComponentIdx, at: Location) -> *mut u8 {
        let column = self.column(component, at.archetype).expect("the row has the component");
        column.values.at(at.row as usize)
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

    /// Panics if the archetype's rows may not be changed on this thread.
    #[inline]
    #[track_caller]
    fn check_thread(&self, at: ArchetypeIdx) {
        if let Some(name) = &self.archetype(at).local {
            self.home.settle_here(name);
        }
    }

    #[track_caller]
    fn check_all_threads(&self) {
        for at in self.occupied() {
            self.check_thread(at);
        }
    }

    /// `components` is sorted.
    fn archetype_with(&mut self, components: &[ComponentIdx]) -> ArchetypeIdx {
        if let Some(&known) = self.by_components.get(components) {
            return known;
        }
        let new = ArchetypeIdx(self.archetypes.len() as u32);
        let infos: Vec<_> =
            components.iter().map(|&own| (own, self.components.info(own))).collect();
        let key = SortKey::of(infos.iter().map(|own| &*own.1));
        let archetype = Archetype::new(&infos, key.names.clone());
        for column in &archetype.columns {
            let entry = self.directory.entry(column.component);
            *entry.columns.entry(new) = Some(column.clone());
            entry.archetypes.push(new);
        }
        self.archetypes.push(archetype);
        self.by_components.insert(components.into(), new);
        self.order.insert(key, new, &mut self.archetypes);
        self.attach_watchers(new);
        new
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        let any_drops = self.archetypes.iter().any(|archetype| archetype.needs_drop);
        let tables = if any_drops { self.evacuate() } else { Vec::new() };
        let columns = tables.into_iter().flat_map(|table| table.columns);
        for (component, values) in columns.chain(std::mem::take(&mut self.resources)) {
            self.home.dispose(&self.components.info(component), values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}
