//! Entities' rows, in archetypes of one column per component.
//!
//! Rows move only through `&mut Storage`. Values are reached through raw pointers, which the
//! ledger polices. No user code runs while a change is half done, except `Drop`, whose panic is
//! held back until the change is complete.

mod archetype;
mod bulk;
mod directory;
mod feed;

mod hierarchy;
mod home;
mod image;
mod journal;
mod moves;
mod resources;
mod routes;
mod shape;
mod tray;
mod visibility;
mod writer;

pub(crate) use archetype::Archetype;
pub(crate) use directory::{Place, RawPlaces};
pub(crate) use feed::{Feed, Position};
pub(crate) use hierarchy::Hierarchy;
pub(crate) use home::Home;
pub(crate) use image::{Image, Table};
pub(crate) use journal::Watcher;
pub(crate) use routes::Direction;
pub(crate) use shape::Shape;
pub(crate) use tray::{Notes, Tray};
pub(crate) use visibility::Visibility;

use crate::component::{ComponentIdx, Registry};
use crate::entity::{ArchetypeIdx, Entities, Entity, Location};
use crate::support::{Panics, Values};
use directory::Directory;
use routes::Routes;
use std::cell::RefCell;
use std::rc::Rc;

pub(crate) struct Storage {
    pub components: Registry,
    pub entities: Entities,
    pub hierarchy: Hierarchy,
    pub home: Home,
    /// How many notices are kept for a reader that falls behind.
    pub backlog: usize,
    /// How often a load or a restore has replaced everything.
    pub rewinds: u64,
    /// Never removed, so a position stays valid.
    archetypes: Vec<Archetype>,
    by_components: foldhash::HashMap<Box<[ComponentIdx]>, ArchetypeIdx>,
    directory: Directory,
    routes: Routes,
    resources: Vec<(ComponentIdx, Values)>,
    watchers: RefCell<Vec<Rc<Watcher>>>,
}

impl Storage {
    pub const DEFAULT_BACKLOG: usize = 1 << 22;

    pub fn new() -> Self {
        let components = Registry::new();
        let mut resource_archetype = Archetype::new(&components, Box::default());
        resource_archetype.entities.push(Entity::RESOURCES);
        Self {
            components,
            entities: Entities::new(),
            hierarchy: Hierarchy::default(),
            home: Home::default(),
            backlog: Self::DEFAULT_BACKLOG,
            rewinds: 0,
            archetypes: vec![resource_archetype],
            by_components: Default::default(),
            directory: Directory::default(),
            routes: Routes::new(),
            resources: Vec::new(),
            watchers: RefCell::default(),
        }
    }

    #[inline(always)]
    pub fn archetype(&self, archetype: ArchetypeIdx) -> &Archetype {
        &self.archetypes[archetype.get()]
    }

    #[inline(always)]
    pub fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    /// The archetypes from position `start` on, without the resource entity's.
    pub fn archetypes_from(
        &self,
        start: usize,
    ) -> impl Iterator<Item = (ArchetypeIdx, &Archetype)> {
        let numbered = self.archetypes.iter().enumerate().skip(start.max(1));
        numbered.map(|(at, archetype)| (ArchetypeIdx(at as u32), archetype))
    }

    /// Those that have rows, in the order in which queries visit them.
    pub fn occupied(&self) -> Vec<ArchetypeIdx> {
        let occupied = self.archetypes_from(0).filter(|(_, archetype)| archetype.len() > 0);
        let mut occupied: Vec<_> = occupied.map(|(at, _)| at).collect();
        occupied.sort_by_key(|&at| self.order_of(at));
        occupied
    }

    /// Archetypes go by their components' names: an order that no earlier state of the world
    /// affects, so that a rolled-back world iterates as one that never ran ahead.
    pub fn order_of(&self, archetype: ArchetypeIdx) -> &str {
        &self.archetype(archetype).names
    }

    #[inline]
    pub fn entity_at(&self, location: Location) -> Entity {
        self.archetype(location.archetype).entities[location.row as usize]
    }

    /// `components` is sorted.
    fn archetype_with(&mut self, components: &[ComponentIdx]) -> ArchetypeIdx {
        if let Some(&known) = self.by_components.get(components) {
            return known;
        }
        let created = ArchetypeIdx(self.archetypes.len() as u32);
        self.by_components.insert(components.into(), created);
        self.archetypes.push(Archetype::new(&self.components, components.into()));
        self.publish_columns(created);
        self.enrol(created);
        created
    }

    /// Makes room for more rows, and tells the directory if the columns moved.
    #[inline(always)]
    fn reserve(&mut self, archetype: ArchetypeIdx, additional: usize) {
        #[cold]
        fn grow(storage: &mut Storage, archetype: ArchetypeIdx, additional: usize) {
            storage.archetypes[archetype.get()].grow(additional);
            storage.publish_columns(archetype);
        }
        if self.archetype(archetype).spare() < additional {
            grow(self, archetype, additional);
        }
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
