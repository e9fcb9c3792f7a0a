//! Following an original.

#![allow(unsafe_code, reason = "reads values while the world is borrowed exclusively")]

use super::{MirrorError, Type};
use crate::binary::Encoder;
use crate::component::{Component, ComponentIdx, on_thread_of};
use crate::entity::{ArchetypeIdx, Entity};
use crate::storage::{Record, Storage};
use crate::support::{BitSet, Values, unique_serial};
use crate::world::World;
use std::ops::Range;

/// Tells what has changed in a world since it last looked, at a cost that follows the changes. A world
/// serves one source at a time. The calls know a type by its position in the list that `new` is given.
pub struct Source {
    serial: u64,
    /// That of the world's timeline, at the last look.
    branch: u64,
    types: Vec<Followed>,
}

struct Followed {
    marked: Type,
    encoder: Encoder,
    /// Of a resource, at the last look.
    version: u64,
}

/// What one [`look`](Source::look) found, and the world as it is. It is about ordinary entities, and the
/// resource entity. Its lists may have more than has changed, and an entity several times.
pub struct Changes<'w> {
    /// Nothing writes it, as it was borrowed exclusively and is never lent on.
    world: &'w World,
    components: Vec<ComponentIdx>,
    is_afresh: bool,
    moved: Vec<&'w [Entity]>,
    /// For each type, by ascending archetype.
    written: Vec<Vec<Written<'w>>>,
    slots: Vec<Range<usize>>,
}

/// Some rows of one archetype: these, and all from `tail` on.
#[derive(Clone)]
struct Written<'w> {
    at: ArchetypeIdx,
    rows: Option<&'w BitSet>,
    tail: usize,
}

impl Source {
    /// One that has not looked yet.
    pub fn new(types: &[Type]) -> Self {
        let follow = |&marked| Followed { marked, encoder: Encoder::default(), version: 0 };
        Self { serial: unique_serial(), branch: 0, types: types.iter().map(follow).collect() }
    }

    /// What has changed since the last call. At the first, everything has.
    ///
    /// # Errors
    /// If the world knows a marked type that it was not given.
    pub fn look<'w>(&mut self, world: &'w mut World) -> Result<Changes<'w>, MirrorError> {
        let storage = world.exclusive();
        let components = self.components(storage)?;
        let branch = storage.timeline.get_mut().branch;
        let is_afresh = std::mem::replace(&mut self.branch, branch) != branch;
        let (storage, slot) = (&world.shared.data.storage, &mut world.mirroring.record);
        let (serial, record) =
            slot.get_or_insert_with(|| (0, Record::new(|marked| marked.replication.is_some())));
        let is_afresh = is_afresh | (std::mem::replace(serial, self.serial) != self.serial);
        if is_afresh {
            record.stop(storage);
        }
        let found = record.look_keeping_bits(storage);

        let (world, storage) = (&*world, world.storage());
        let record = &world.mirroring.record.as_ref().expect("it has just looked").1;
        let (mut moved, mut written) = (Vec::new(), vec![Vec::new(); self.types.len()]);
        for changed in found.archetypes {
            let entities = storage.archetype(changed.at).entities();
            let of = |rows: Range<usize>| {
                entities
                    .get(rows.start..rows.end.min(entities.len()))
                    .filter(|list| !list.is_empty())
            };
            moved.extend(changed.moved.into_iter().filter_map(of));
            for ((component, tails), rows) in
                changed.columns.into_iter().zip(record.bits(changed.at))
            {
                let number = components.iter().position(|&listed| listed == component);
                let tail = tails.iter().fold(entities.len(), |tail, rows| tail.min(rows.start));
                written[number.expect("each marked type is listed")].push(Written {
                    at: changed.at,
                    rows: Some(rows),
                    tail,
                });
            }
        }
        for ((followed, &resource), written) in
            self.types.iter_mut().zip(&components).zip(&mut written)
        {
            let version = storage.resource_version(resource);
            let is_new = std::mem::replace(&mut followed.version, version) != version || is_afresh;
            if followed.marked.is_resource() && (is_new || followed.marked.0.is_volatile()) {
                written.push(Written { at: ArchetypeIdx::RESOURCES, rows: None, tail: 0 });
            }
        }
        Ok(Changes { world, components, is_afresh, moved, written, slots: found.slots })
    }

    /// The world's number for each type.
    fn components(&self, storage: &Storage) -> Result<Vec<ComponentIdx>, MirrorError> {
        let registry = &storage.components;
        let listed = Vec::from_iter(self.types.iter().map(|one| registry.described(one.marked.0)));
        let marked = registry.replicated();
        match (marked.len() > listed.len()).then(|| marked.iter().find(|one| !listed.contains(one)))
        {
            Some(Some(&lacking)) => {
                Err(MirrorError::Unlisted(registry.info(lacking).name.to_string()))
            }
            _ => Ok(listed),
        }
    }

    /// Makes the next look one [afresh](Changes::is_afresh), for a caller that failed to take the last in.
    pub fn forget(&mut self) {
        self.branch = 0;
    }

    /// The shape and the data of an entity's value, if it is alive and has one. See [`encode`](super::encode).
    ///
    /// # Panics
    /// If the type has `thread = "world"`, and this is another thread.
    #[inline(always)]
    pub fn encode(
        &mut self,
        changes: &Changes<'_>,
        entity: Entity,
        number: usize,
    ) -> Result<Option<(&str, &[u8])>, MirrorError> {
        let (Followed { marked, encoder, .. }, component) =
            (&mut self.types[number], changes.components[number]);
        let Some(address) = changes.address(entity, component, *marked) else { return Ok(None) };
        // SAFETY: the value is live and of that type, and nothing writes it.
        let value = &*unsafe { Values::borrowed((address, 1), marked.0.item) };
        let (encode, world) = (marked.replication().codec.encode, changes.world);
        let encoded = encoder.lone(|to| {
            let mut encode = |value: &Values| Entity::for_elsewhere(|| encode(value, 0..1, to));
            if marked.0.label.thread.is_none() {
                return encode(value);
            }
            let info = world.storage().components.info(component);
            world.storage().home.check(&info);
            on_thread_of(&info, &world.shared.named_threads, value, encode)
        });
        encoded.map(Some).map_err(|why| marked.unwritable(why))
    }
}

impl<'w> Changes<'w> {
    /// Whether the last look says nothing of the world any more: this is the first, or a load or a restore
    /// has come between. All entities are then among those that have moved.
    pub fn is_afresh(&self) -> bool {
        self.is_afresh
    }

    /// Those that are new, or may have gained or lost components that are not sparse. The entities of one
    /// slice have the same of those.
    pub fn moved(&self) -> &[&'w [Entity]] {
        &self.moved
    }

    /// Those whose value of a type was handed out mutably, can change behind a `&`, or is sparse and came or
    /// went. Those that have moved may be left out.
    pub fn written(&self, number: usize) -> impl Iterator<Item = Entity> {
        self.written[number].iter().flat_map(|&Written { at, rows, tail }| {
            let (head, tail) = self.world.storage().archetype(at).entities().split_at(tail);
            let rows = rows.into_iter().flat_map(|rows| rows.iter_from(0));
            rows.filter_map(|row| head.get(row as usize)).chain(tail).copied()
        })
    }

    /// About how many those are. It takes a small part of the time of listing them.
    pub fn count_written(&self, number: usize) -> usize {
        let count = |&Written { at, rows, tail }: &Written<'_>| {
            rows.map_or(0, BitSet::count) + self.world.storage().archetype(at).len() - tail
        };
        self.written[number].iter().map(count).sum()
    }

    /// Whether an entity is among those.
    #[inline]
    pub fn is_written(&self, number: usize, entity: Entity) -> bool {
        let Some(at) = self.world.storage().entities.locate_loosely(entity) else { return false };
        let all = &self.written[number];
        all.binary_search_by_key(&at.archetype, |written| written.at).is_ok_and(|found| {
            let Written { rows, tail, .. } = all[found];
            at.row as usize >= tail || rows.is_some_and(|rows| rows.contains(at.row))
        })
    }

    /// The indexes of those that were despawned or unloaded.
    pub fn vacated(&self) -> &[Range<usize>] {
        &self.slots
    }

    /// All that are alive, in entity order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.world.entities().take_while(|entity| !entity.is_transient())
    }

    /// See [`World::resource_entity`].
    pub fn resource_entity(&self) -> Entity {
        Entity::RESOURCES
    }

    /// See [`World::contains`].
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.world.contains(entity)
    }

    /// See [`World::is_unloaded`].
    pub fn is_unloaded(&self, entity: Entity) -> bool {
        self.world.is_unloaded(entity)
    }

    /// A copy of an entity's component, which need not be marked.
    #[inline]
    pub fn get<T: Component + Copy>(&self, entity: Entity) -> Option<T> {
        self.world.get(entity).ok().map(|value| *value)
    }

    /// The types that an entity has.
    pub fn types_of(&self, entity: Entity) -> impl Iterator<Item = usize> {
        let has = move |&number: &usize| self.world.has_component(entity, self.components[number]);
        (0..self.components.len()).filter(has)
    }

    /// Where a value of this type lies. A source that is not this look's may have another in its place.
    #[inline]
    fn address(&self, entity: Entity, component: ComponentIdx, marked: Type) -> Option<*mut u8> {
        let storage = self.world.storage();
        if entity == Entity::RESOURCES {
            let (_, value) = storage.resources().find(|held| held.0 == component)?;
            return (value.item().id == marked.0.item.id).then(|| value.start());
        }
        let at = storage.entities.locate_loosely(entity)?;
        let column = storage.column(component, at.archetype)?;
        (column.has(at.row) && column.values.item.id == marked.0.item.id).then(|| column.at(at.row))
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("types", &self.types.len()).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Changes<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Changes").field("is_afresh", &self.is_afresh).finish_non_exhaustive()
    }
}
