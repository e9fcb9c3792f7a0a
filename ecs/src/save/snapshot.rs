#![allow(unsafe_code, reason = "columns cross threads")]

use super::{Coverage, SaveError};
use crate::component::{ComponentIdx, ComponentInfo, Descriptor, WORLD_THREAD};
use crate::entity::{ArchetypeIdx, Entities};
use crate::key::Schema;
use crate::storage::{Home, Image, Table};
use crate::support::{AssertShared, Panics, Values, copied};
use crate::world::{Shared, World};
use std::sync::{Arc, Mutex, PoisonError};

/// A copy of a world's entities, and of its components and resources that are marked `clone`.
/// Cloning it is cheap, and shares the copy.
#[derive(Clone)]
pub struct Snapshot(Arc<Mutex<Frozen>>);

struct Frozen {
    world: u64,
    home: Home,
    image: Image,
    /// What each of the image's component numbers stands for, so that another world can restore it.
    types: foldhash::HashMap<ComponentIdx, ComponentInfo>,
}

// SAFETY: its values are `Send`, except those of `thread = "world"`, which `home` lets no other
// thread clone or drop.
unsafe impl Send for Frozen {}

impl Drop for Frozen {
    fn drop(&mut self) {
        let (Image { tables, resources, .. }, mut panics) = (&mut self.image, Panics::default());
        for (component, values) in
            tables.drain(..).flat_map(|table| table.columns).chain(resources.drain(..))
        {
            self.home.dispose(&self.types[&component], values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}

impl Shared {
    /// Calls `read` with one of the world's columns, on the thread where its component lives.
    #[track_caller]
    pub(super) fn read_column<R>(
        &mut self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce(&Values) -> R + Send,
    ) -> R {
        let info = self.core.storage.components.info(component);
        if info.is_local() {
            self.core.storage.home.check_borrow(&info.name, WORLD_THREAD);
        }
        let Self { core, named_threads, .. } = self;
        core.storage.with_values(at, component, |values, _| {
            on_thread_of(&info, named_threads, values, read)
        })
    }
}

/// `R` is plain data, or values of the same component.
pub(super) fn on_thread_of<R>(
    info: &ComponentInfo,
    threads: &crate::support::NamedThreads,
    values: &Values,
    read: impl FnOnce(&Values) -> R + Send,
) -> R {
    let Some(thread) = info.thread.as_ref().filter(|_| !info.is_local()) else {
        return read(values);
    };
    // SAFETY: values that live on a named thread are `Send`, and this thread waits.
    let values = unsafe { AssertShared::new(values) };
    // SAFETY: so is what is made of them.
    threads.get(thread).run(|| unsafe { AssertShared::new(read(values.into_inner())) }).into_inner()
}

fn cloner(descriptor: &Descriptor) -> fn(&Values) -> Values {
    descriptor.clone.expect("a snapshot holds only what is marked `clone`")
}

impl World {
    /// Copies the entities, the hierarchy, and the components and resources marked `clone`.
    ///
    /// # Errors
    /// If the world holds a type that is marked neither `clone` nor `transient`, or has waiting commands.
    #[track_caller]
    pub fn snapshot(&mut self) -> Result<Snapshot, SaveError> {
        self.exclusive();
        self.check_coverage(Coverage::SNAPSHOT)?;
        let mut types = foldhash::HashMap::default();
        let mut copy = |world: &mut Self, at, components: Vec<ComponentIdx>| -> Vec<_> {
            let copy = |component| {
                let info = types
                    .entry(component)
                    .or_insert_with(|| (*world.storage().components.info(component)).clone());
                (component, world.shared.read_column(at, component, cloner(&info.descriptor)))
            };
            components.into_iter().map(copy).collect()
        };
        let mut tables = Vec::new();
        for at in self.storage().occupied() {
            let archetype = self.storage().archetype(at);
            let (entities, covered) = (
                copied(archetype.entities()),
                self.covered(archetype.components.iter().copied(), Coverage::SNAPSHOT),
            );
            tables.push(Table { origin: Some(at), entities, columns: copy(self, at, covered) });
        }
        let covered =
            self.covered(self.storage().resources().map(|resource| resource.0), Coverage::SNAPSHOT);
        let resources = copy(self, ArchetypeIdx::RESOURCES, covered);
        let storage = self.storage();
        let image = Image {
            entities: storage.entities.clone(),
            hierarchy: storage.hierarchy.clone(),
            tables,
            resources,
        };
        Ok(Snapshot(Arc::new(Mutex::new(Frozen {
            world: self.shared.core.serial,
            home: storage.home.clone(),
            image,
            types,
        }))))
    }

    /// Returns to a snapshot: its handles, hierarchy, future ids and values. Indexes answer for the
    /// restored state, and to change filters everything is new.
    ///
    /// No finalizer runs. Unread events and removals are dropped, and `Local`s are not rewound.
    /// Transient resources stay, and so do the transient components of entities that survive.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot), or if the snapshot is of another world and has a dynamic
    /// component that this one lacks.
    #[track_caller]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SaveError> {
        self.exclusive();
        self.check_coverage(Coverage::SNAPSHOT)?;
        let frozen = snapshot.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_own = frozen.world == self.shared.core.serial;
        let copy = |(component, values): &(ComponentIdx, Values)| {
            let info = &frozen.types[component];
            if info.is_local() {
                frozen.home.check_borrow(&info.name, WORLD_THREAD);
            }
            let component = if is_own { *component } else { self.counterpart(info)? };
            Ok((
                component,
                on_thread_of(info, &self.shared.named_threads, values, cloner(&info.descriptor)),
            ))
        };
        let table = |table: &Table| {
            let columns = table.columns.iter().map(copy).collect::<Result<_, _>>()?;
            Ok(Table {
                origin: table.origin.filter(|_| is_own),
                entities: copied(&table.entities),
                columns,
            })
        };
        let image = Image {
            tables: frozen.image.tables.iter().map(table).collect::<Result<_, SaveError>>()?,
            resources: frozen.image.resources.iter().map(copy).collect::<Result<_, _>>()?,
            entities: Entities::clone(&frozen.image.entities),
            hierarchy: frozen.image.hierarchy.clone(),
        };
        drop(frozen);
        self.rewind(image, Coverage::SNAPSHOT, true);
        Ok(())
    }

    /// This world's number for another world's component.
    fn counterpart(&self, other: &ComponentInfo) -> Result<ComponentIdx, SaveError> {
        let components = &self.storage().components;
        let Some(schema): Option<&Schema> = other.schema.as_ref() else {
            return Ok(components.described(&other.descriptor));
        };
        let same = |&own: &ComponentIdx| {
            components.info(own).schema.as_ref() == Some(schema)
                && components.info(own).descriptor.clone.is_some()
        };
        components
            .named(&other.name)
            .filter(same)
            .ok_or_else(|| SaveError::UnknownType(other.name.to_string()))
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let image = &self.0.lock().unwrap_or_else(PoisonError::into_inner).image;
        f.debug_struct("Snapshot")
            .field("entities", &image.entities.len())
            .field("resources", &image.resources.len())
            .finish()
    }
}
