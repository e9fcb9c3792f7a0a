//! What a scene holds.
#![allow(unsafe_code, reason = "a scene is `Send`")]

use crate::component::{ComponentInfo, Makeup, Required, on_thread_of};
use crate::entity::{Bookmark, Entities, Entity, Moment, Role, Survey, Visit};
use crate::save::SaveError;
use crate::storage::transfer::{Owners, Placement};
use crate::storage::{EntityList, HomeThread};
use crate::support::{AssertShared, NamedThreads, Panics, Slices, Values};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A copy of some entities with their descendants, outside any world: a prefab, a part of a map, a
/// clipboard. [`World::scene`](crate::World::scene) makes one, and
/// [`World::spawn_scene`](crate::World::spawn_scene) spawns it. Cloning it is cheap, and shares the copy.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Clone)] #[component(clone)] struct Wheel;
///
/// let mut workshop = World::new();
/// let bike = workshop.spawn(());
/// workshop.spawn_child(bike, Wheel)?;
/// let prefab: Scene = workshop.scene([bike])?;
///
/// let mut street = World::new();
/// street.spawn_scene(&prefab);
/// assert_eq!(street.query::<&Wheel>().len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Scene(Arc<Mutex<Contents>>);

pub(super) struct Contents {
    pub roster: Roster,
    /// For each of the roster's types.
    pub values: Vec<Values>,
    pub home: HomeThread,
    /// From the last spawn, so that the next in that world allocates nothing.
    pub plan: Option<Box<Plan>>,
}

// SAFETY: its values are `Send`, except those of `thread = "world"`, which `home` lets no other
// thread clone or drop. Its plan holds no values.
unsafe impl Send for Contents {}

impl Drop for Contents {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        for ((info, _), values) in self.roster.types.iter().zip(self.values.drain(..)) {
            self.home.dispose(info, values, &mut panics);
        }
        panics.resume_unless_unwinding();
    }
}

/// Some entities, in entity order if they come from a world, and who has what.
#[derive(Default)]
pub(super) struct Roster {
    /// When and where the handles that point outside meant something.
    pub origin: Option<Bookmark>,
    pub len: usize,
    /// By the handle that the entity had.
    pub positions: foldhash::HashMap<Entity, u32>,
    pub roots: Vec<u32>,
    /// The positions of the transient entities, ascending.
    pub transient: Vec<u32>,
    /// For each entity, how many of its siblings come before it. Without it, they come as listed.
    pub elders: Vec<u32>,
    pub types: Vec<(ComponentInfo, Owners)>,
    /// Who lacks a component that it requires, and so is not given its default.
    pub without: Vec<(ComponentInfo, Owners)>,
    /// The transient types that were not copied.
    pub left_out: Vec<ComponentInfo>,
}

/// How a roster becomes rows of one world.
pub(super) struct Plan {
    /// That of the world's timeline.
    pub branch: u64,
    /// The last moment that the world shares with the roster's origin.
    pub shared: Option<Arc<Moment>>,
    pub placement: Placement,
    /// What the entities require and lack, and how many of each.
    pub defaults: Vec<(Required, usize)>,
    /// The names of the types, among both, that stay on the home thread.
    pub local: Vec<Arc<str>>,
    /// Room for the roster's values, which the defaults follow.
    pub lists: Vec<Values>,
}

impl Scene {
    pub(super) fn new(mut roster: Roster, values: Vec<Values>, home: HomeThread) -> Self {
        // A file's entity is transient if one of its components requires the tag.
        let requires_tag =
            |info: &ComponentInfo| Makeup::EMPTY.with_required(info.requires.clone()).has_tag();
        let tagged = roster.types.iter().filter(|(info, _)| requires_tag(info));
        roster.transient.extend(tagged.flat_map(|(_, owners)| owners));
        roster.transient.sort_unstable();
        roster.transient.dedup();
        Self(Arc::new(Mutex::new(Contents { roster, values, home, plan: None })))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many entities it has.
    pub fn len(&self) -> usize {
        self.lock().roster.len
    }

    /// Whether it has no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").field("entities", &self.len()).finish()
    }
}

impl Contents {
    /// Appends a clone of each type's values to its list.
    #[track_caller]
    pub fn clone_into(&self, threads: &NamedThreads, lists: &mut [Values]) {
        for (((info, _), values), list) in self.roster.types.iter().zip(&self.values).zip(lists) {
            self.home.check(info);
            let append = appender(info);
            on_thread_of(info, threads, (values, list), |(values, list)| append(values, list));
        }
    }
}

fn appender(info: &ComponentInfo) -> fn(&Values, &mut Values) {
    info.descriptor.clone.expect("a scene holds only what is marked `clone`")
}

pub(super) fn cloned(info: &ComponentInfo, threads: &NamedThreads, values: &Slices<'_>) -> Values {
    let (append, item) = (appender(info), info.descriptor.item);
    on_thread_of(info, threads, values, move |values| {
        let mut list = Values::empty(item);
        values.parts(0..values.len()).for_each(|(slice, _)| append(slice, &mut list));
        list
    })
}

/// Refuses a type whose handles cannot all be mapped.
pub(super) fn check_handles(info: &ComponentInfo) -> Result<(), SaveError> {
    let Some(visit) = info.descriptor.handles else { return Ok(()) };
    Survey::of(|survey| visit(Visit::Type(survey))).hidden.map_or(Ok(()), |(field, part)| {
        let (component, part) = (info.name.to_string(), disqualified::ShortName(part).to_string());
        let field = if field.is_empty() { component.clone() } else { field.into() };
        Err(SaveError::HiddenHandles { component, field, part })
    })
}

impl Roster {
    /// Whether the copy of an entity is, in a world of this role.
    pub fn is_transient(&self, position: u32, role: Role) -> bool {
        role != Role::Original || self.transient.binary_search(&position).is_ok()
    }

    /// An id for each entity. They ascend in each range, so the copies keep the originals' order.
    pub fn reserve(&self, entities: &Entities, copies: &mut EntityList) {
        copies.extend(
            (0..self.len as u32).map(|at| entities.reserve(self.is_transient(at, entities.role))),
        );
        copies.sort_unstable();
        if entities.role != Role::Original {
            return;
        }
        let transient = EntityList::from_iter(copies.drain(self.len - self.transient.len()..));
        (self.transient.iter().zip(transient)).for_each(|(&at, id)| copies.insert(at as usize, id));
    }

    pub fn roots_among(&self, copies: &[Entity]) -> Vec<Entity> {
        self.roots.iter().map(|&root| copies[root as usize]).collect()
    }

    pub fn empty_lists(&self) -> Vec<Values> {
        self.types.iter().map(|(info, _)| Values::empty(info.descriptor.item)).collect()
    }

    /// Points the handles in the lists at `copies`. Those that point outside are made dead, unless the
    /// `shared` moment shows that they still mean the same entity.
    pub fn remap(
        &self,
        lists: &mut [Values],
        copies: &[Entity],
        shared: Option<&Moment>,
        threads: &NamedThreads,
    ) {
        // SAFETY: a moment is only read, and this thread waits while another maps.
        let (positions, shared) = (&self.positions, unsafe { AssertShared::new(shared) });
        let mut map = move |old: Entity| match positions.get(&old) {
            Some(&position) => copies[position as usize],
            None if shared.get().is_some_and(|moment| moment.vouches_for(old)) => old,
            None => old.foreign(),
        };
        self.map(lists, threads, &mut map);
    }

    pub fn map(
        &self,
        lists: &mut [Values],
        threads: &NamedThreads,
        map: &mut (dyn FnMut(Entity) -> Entity + Send),
    ) {
        for ((info, _), list) in self.types.iter().zip(lists) {
            if let Some(visit) = info.descriptor.handles {
                on_thread_of(info, threads, list, |list| visit(Visit::Value(list, map)));
            }
        }
    }
}
