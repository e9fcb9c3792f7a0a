//! Twelve bytes a slot. The free list is threaded through the dead slots.

mod copy;
mod replica;

pub(crate) use copy::SlotsCopy;
pub(crate) use replica::Role;

use super::{ByIndex, Entity, EntityError};
use crate::support::{Stamps, reserve_large};
use std::cell::Cell;
use std::num::NonZeroU32;

/// An archetype's position in its world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArchetypeIdx(pub u32);

impl ArchetypeIdx {
    /// The resource entity's archetype, which no filter matches.
    pub const RESOURCES: Self = Self(0);
    pub const NONE: Self = Self(u32::MAX);
    /// Where an entity is that is out of the world, and keeps its id.
    const UNLOADED: Self = Self(u32::MAX - 2);

    #[inline]
    pub fn get(self) -> usize {
        self.0 as usize
    }
}

/// Where a row is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub archetype: ArchetypeIdx,
    pub row: u32,
}

impl Location {
    pub const NONE: Self = Self { archetype: ArchetypeIdx::NONE, row: u32::MAX };

    /// As a stretch of one row.
    pub fn as_rows(self) -> (ArchetypeIdx, std::ops::Range<u32>) {
        (self.archetype, self.row..self.row + 1)
    }
}

/// A dead slot has no archetype. Its `row` is the next free slot, and its generation is that of
/// its next entity. The `row` of an unloaded one is the number of its chunk.
#[derive(Clone, Copy)]
struct Slot {
    generation: NonZeroU32,
    location: Location,
}

impl Slot {
    #[inline(always)]
    fn is_live(&self) -> bool {
        self.location.archetype < ArchetypeIdx::UNLOADED
    }

    /// Makes it the first free one, or retires it if it is out of generations.
    #[inline(always)]
    fn vacate(&mut self, entity: Entity, ids: &mut Ids) {
        self.location = Location { archetype: ArchetypeIdx::NONE, row: ids.first_free.get() };
        if let Some(generation) = entity.generation.checked_add(1) {
            self.generation = generation;
            ids.first_free.set(entity.index);
        }
    }
}

/// The ordinary slots, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct OrdinarySlots<'a>(&'a [Slot]);

impl OrdinarySlots<'_> {
    /// Starts to load an entity's slot.
    #[inline]
    pub fn prefetch(self, entity: Entity) {
        crate::support::prefetch(self.0.as_ptr().wrapping_add(entity.index as usize));
    }

    /// As [`Entities::locate_loosely`], but `None` for a transient entity.
    #[inline(always)]
    pub fn locate_loosely(self, entity: Entity) -> Option<Location> {
        let slot = self.0.get(entity.index as usize)?;
        (slot.generation == entity.generation).then_some(slot.location)
    }
}

const UNUSED: Slot = Slot { generation: NonZeroU32::MIN, location: Location::NONE };
const END_OF_LIST: u32 = u32::MAX;

/// The ids of one range.
#[derive(Clone)]
struct Ids {
    first_free: Cell<u32>,
    /// The lowest index that was never reserved. The slots grow to it as ids are placed.
    first_unused: Cell<u32>,
    live: usize,
}

impl Ids {
    fn from(first: u32) -> Self {
        Self { first_free: Cell::new(END_OF_LIST), first_unused: Cell::new(first), live: 0 }
    }
}

/// Ids are reserved through `&self`, so that commands can give them at once, and placed later.
pub(crate) struct Entities {
    slots: ByIndex<Slot>,
    /// The ordinary ones, and the transient ones.
    ids: [Ids; 2],
    pub role: Role,
}

impl Entities {
    /// The most ordinary slots that a world can have, beside the resource entity's.
    pub const MAX: usize = Entity::FIRST_FOREIGN as usize - 1;
    const MAX_TRANSIENT: usize = (END_OF_LIST - Entity::FIRST_TRANSIENT) as usize;

    pub fn new() -> Self {
        let location = Location { archetype: ArchetypeIdx::RESOURCES, row: 0 };
        let ordinary = vec![Slot { generation: Entity::RESOURCES.generation, location }];
        Self {
            slots: ByIndex { ordinary, ..ByIndex::default() },
            ids: [Ids::from(1), Ids::from(Entity::FIRST_TRANSIENT)],
            role: Role::Original,
        }
    }

    /// Live entities, without the resource entity.
    #[inline]
    pub fn len(&self) -> usize {
        self.ids[0].live + self.transient_len()
    }

    #[inline]
    pub fn transient_len(&self) -> usize {
        self.ids[1].live
    }

    /// Dead slots stay, as their generations keep old handles dead.
    pub fn shrink_to_fit(&mut self) {
        self.slots.shrink(|_| false);
    }

    /// Of the ordinary slots. A row that moves leaves no stamp.
    pub fn stamps(&self) -> &Stamps {
        &self.slots.stamps
    }

    pub fn bytes(&self) -> usize {
        self.slots.bytes()
    }

    #[inline]
    pub fn locate(&self, entity: Entity) -> Result<Location, EntityError> {
        match self.slot_of(entity) {
            Some(slot) if slot.is_live() => Ok(slot.location),
            _ if self.is_absent(entity) => Err(EntityError::Unloaded(entity)),
            _ => Err(EntityError::Dead(entity)),
        }
    }

    /// For an entity that is not alive.
    #[cold]
    fn is_absent(&self, entity: Entity) -> bool {
        self.exists(entity)
    }

    #[inline(always)]
    fn slot_of(&self, entity: Entity) -> Option<&Slot> {
        self.slots.get(entity.index).filter(|slot| slot.generation == entity.generation)
    }

    /// Where an entity is, or if it is not alive, either `None` or a location in no archetype. It saves
    /// a test where the archetype is looked up anyway.
    #[inline]
    pub fn locate_loosely(&self, entity: Entity) -> Option<Location> {
        Some(self.slot_of(entity)?.location)
    }

    #[inline]
    pub fn ordinary(&self) -> OrdinarySlots<'_> {
        OrdinarySlots(&self.slots.ordinary)
    }

    /// [`Self::locate`] for calls that do not apply to the resource entity.
    #[inline]
    pub fn locate_ordinary(&self, entity: Entity) -> Result<Location, EntityError> {
        let location = self.locate(entity)?;
        if entity.index == 0 { Err(EntityError::ResourceEntity(entity)) } else { Ok(location) }
    }

    /// Whether it is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.slot_of(entity).is_some_and(Slot::is_live)
    }

    /// Whether it is alive or unloaded, so that a handle to it is worth keeping.
    #[inline]
    pub fn exists(&self, entity: Entity) -> bool {
        self.slot_of(entity).is_some_and(|slot| slot.location.archetype != ArchetypeIdx::NONE)
            || self.is_out_of_view(entity)
    }

    /// Refuses an entity that only its original's world may despawn or link.
    #[inline]
    pub fn check_not_replicated(&self, entity: Entity) -> Result<(), EntityError> {
        let is_replica = self.is_replicated(entity) && self.exists(entity);
        if is_replica { Err(EntityError::Replica(entity)) } else { Ok(()) }
    }

    /// Refuses a dead entity, and the resource entity.
    #[inline]
    pub fn check_exists(&self, entity: Entity) -> Result<(), EntityError> {
        match self.locate_ordinary(entity) {
            Ok(_) | Err(EntityError::Unloaded(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The number of the chunk that has taken an unloaded entity.
    pub fn chunk_of(&self, entity: Entity) -> Option<u32> {
        let Location { archetype, row } = self.locate_loosely(entity)?;
        (archetype == ArchetypeIdx::UNLOADED).then_some(row)
    }

    /// The entity that lives in a slot now.
    #[inline]
    pub fn occupant(&self, index: u32) -> Option<(Entity, Location)> {
        let slot = self.slots.get(index).filter(|slot| slot.is_live())?;
        Some((Entity { index, generation: slot.generation }, slot.location))
    }

    /// The id in the slot of an entity that is alive or unloaded.
    #[inline]
    pub fn id_at(&self, index: u32) -> Entity {
        Entity { index, generation: self.slots[index].generation }
    }

    /// The rows of the live entities with these indexes, which are of one range, the last first, as
    /// stretches.
    #[inline]
    pub fn stretches(
        &self,
        indexes: std::ops::Range<u32>,
    ) -> impl Iterator<Item = (ArchetypeIdx, std::ops::Range<u32>)> {
        let mut rest = &self.slots.from(indexes.start)[..indexes.len()];
        std::iter::from_fn(move || {
            rest = &rest[..=rest.iter().rposition(Slot::is_live)?];
            let Location { archetype, row: last } = rest.last()?.location;
            let expected = (0..last + 1).rev().map(|row| Location { archetype, row });
            let count = rest
                .iter()
                .rev()
                .zip(expected)
                .take_while(|(slot, at)| slot.location == *at)
                .count();
            rest = &rest[..rest.len() - count];
            Some((archetype, last + 1 - count as u32..last + 1))
        })
    }

    /// The live entities from this index on, in entity order.
    pub fn iter_from(&self, first: u32) -> impl Iterator<Item = Entity> {
        let transient = self.slots.transient_indexes();
        let indexes = (first..self.slots.ordinary.len() as u32)
            .chain(first.max(transient.start)..transient.end);
        indexes.filter_map(|index| Some(self.occupant(index)?.0))
    }

    /// The [packed index](Entity::packed_index) of each transient slot.
    pub fn transient_slots(&self) -> impl Iterator<Item = u32> {
        self.slots.transient_indexes().map(|index| self.id_at(index).packed_index())
    }

    /// The unloaded entities, in entity order, each with the number of its chunk.
    pub fn unloaded(&self) -> impl Iterator<Item = (Entity, u32)> {
        let ids = (0..self.slots.ordinary.len() as u32).map(|index| self.id_at(index));
        ids.filter_map(|entity| Some((entity, self.chunk_of(entity)?)))
    }

    /// An id that is dead until it is placed.
    #[inline]
    pub fn reserve(&self, transient: bool) -> Entity {
        let first_free = &self.ids[usize::from(transient)].first_free;
        let index = first_free.get();
        if index == END_OF_LIST {
            return Entity {
                index: self.reserve_unused(transient, 1),
                generation: NonZeroU32::MIN,
            };
        }
        let slot = self.slots[index];
        first_free.set(slot.location.row);
        Entity { index, generation: slot.generation }
    }

    #[inline]
    fn reserve_unused(&self, transient: bool, count: usize) -> u32 {
        self.check_unused(transient, count);
        let first_unused = &self.ids[usize::from(transient)].first_unused;
        first_unused.replace(first_unused.get() + count as u32)
    }

    #[inline]
    fn check_unused(&self, transient: bool, count: usize) {
        let first = self.ids[usize::from(transient)].first_unused.get();
        if transient {
            let most = Self::MAX_TRANSIENT;
            let fits = count <= (END_OF_LIST - first) as usize;
            assert!(fits, "a world holds at most {most} transient entities");
        } else {
            Self::check_count((first as usize - 1).saturating_add(count));
        }
    }

    #[inline]
    pub fn check_count(count: usize) {
        assert!(count <= Self::MAX, "a world holds at most {} entities", Self::MAX);
    }

    #[inline(always)]
    fn ids_of(&mut self, entity: Entity) -> &mut Ids {
        &mut self.ids[usize::from(entity.is_transient())]
    }

    /// Brings the next id to life.
    #[inline(always)]
    pub fn spawn(&mut self, transient: bool, location: Location) -> Entity {
        let usual = if transient { None } else { self.try_spawn(location) };
        usual.unwrap_or_else(|| {
            let entity = self.reserve(transient);
            self.place(entity, location);
            entity
        })
    }

    /// The same for an ordinary one, unless the slots must grow or be stamped.
    #[inline(always)]
    pub fn try_spawn(&mut self, location: Location) -> Option<Entity> {
        let (Ids { first_free, first_unused, live }, slots) = (&mut self.ids[0], &mut self.slots);
        let (free, len, room) = (first_free.get(), slots.ordinary.len(), slots.ordinary.capacity());
        let entity = if free != END_OF_LIST {
            let slot =
                slots.ordinary.get_mut(free as usize).filter(|_| !slots.stamps.is_watched())?;
            first_free.set(std::mem::replace(&mut slot.location, location).row);
            Entity { index: free, generation: slot.generation }
        } else if first_unused.get() as usize == len && len < room && len <= Self::MAX {
            slots.ordinary.push(Slot { generation: NonZeroU32::MIN, location });
            Entity { index: first_unused.replace(len as u32 + 1), generation: NonZeroU32::MIN }
        } else {
            return None;
        };
        *live += 1;
        Some(entity)
    }

    /// Brings a reserved id, or an unloaded entity, to life.
    #[inline]
    pub fn place(&mut self, entity: Entity, location: Location) {
        if !self.try_place(entity, location) {
            self.slots.entry(entity.index, UNUSED).location = location;
            self.ids_of(entity).live += 1;
        }
    }

    /// The same for an ordinary one, unless the slots must grow or be stamped.
    #[inline(always)]
    pub fn try_place(&mut self, entity: Entity, location: Location) -> bool {
        let (slots, index) = (&mut self.slots.ordinary, entity.index as usize);
        if index == slots.len() && slots.len() < slots.capacity() {
            slots.push(Slot { generation: entity.generation, location });
        } else if index < slots.len() && !self.slots.stamps.is_watched() {
            slots[index].location = location;
        } else {
            return false;
        }
        self.ids[0].live += 1;
        true
    }

    /// Appends `count` new entities to an archetype's list of them.
    pub fn place_many(
        &mut self,
        (archetype, transient): (ArchetypeIdx, bool),
        rows: &mut Vec<Entity>,
        count: usize,
    ) {
        // Before any is placed, as their rows may have no values yet.
        self.check_unused(transient, count);
        let (end, range) = (rows.len() + count, usize::from(transient));
        while rows.len() < end && self.ids[range].first_free.get() != END_OF_LIST {
            rows.push(self.spawn(transient, Location { archetype, row: rows.len() as u32 }));
        }
        let count = end - rows.len();
        let first = self.reserve_unused(transient, count);
        let (slots, at) = self.slots.list_mut(first);
        reserve_large(slots, at + count - slots.len());
        slots.resize(at, UNUSED);
        let generation = NonZeroU32::MIN;
        let slot = |row| Slot { generation, location: Location { archetype, row } };
        slots.extend((rows.len() as u32..end as u32).map(slot));
        rows.extend((first..first + count as u32).map(|index| Entity { index, generation }));
        self.ids[range].live += count;
    }

    #[inline]
    pub fn relocate(&mut self, entity: Entity, location: Location) {
        self.slots.unstamped(entity.index).location = location;
    }

    /// Ends a live entity.
    #[inline(always)]
    pub fn free(&mut self, entity: Entity) {
        #[inline(never)]
        fn free_any(entities: &mut Entities, entity: Entity) {
            entities.ids_of(entity).live -= 1;
            entities.abandon(entity);
        }
        match self.slots.ordinary.get_mut(entity.index as usize) {
            Some(slot) if !self.slots.stamps.is_watched() => {
                self.ids[0].live -= 1;
                slot.vacate(entity, &mut self.ids[0]);
            }
            _ => free_any(self, entity),
        }
    }

    /// Takes a live entity out of the world, into the chunk of this number. It keeps its id.
    pub fn unload(&mut self, entity: Entity, chunk: u32) {
        self.ids_of(entity).live -= 1;
        let location = Location { archetype: ArchetypeIdx::UNLOADED, row: chunk };
        self.slots.entry(entity.index, UNUSED).location = location;
    }

    /// Whether the id has never lived, as one that a waiting command has reserved.
    pub fn is_unspawned(&self, entity: Entity) -> bool {
        let slot = self.slots.get(entity.index).unwrap_or(&UNUSED);
        slot.generation == entity.generation && slot.location.archetype == ArchetypeIdx::NONE
    }

    pub fn abandon_unless_placed(&mut self, entity: Entity) {
        if self.is_unspawned(entity) {
            self.abandon(entity);
        }
    }

    /// Gives up a reserved id, or an unloaded entity, for good.
    #[inline]
    pub fn abandon(&mut self, entity: Entity) {
        let ids = &mut self.ids[usize::from(entity.is_transient())];
        self.slots.entry(entity.index, UNUSED).vacate(entity, ids);
    }

    /// Takes another table's ordinary entities in place of its own, and keeps the transient ones.
    pub fn replace_ordinary(&mut self, other: Self) {
        let [ids, _] = other.ids;
        (self.slots.ordinary, self.ids[0]) = (other.slots.ordinary, ids);
        self.slots.stamps = Stamps::default();
    }
}

/// What a slot holds.
pub(crate) enum Occupancy {
    Alive,
    Unloaded,
    /// With the slot that is reused after it. One in its last generation may be retired, and gives none.
    Free {
        next: u32,
    },
}

impl Entities {
    pub fn ordinary_slots(&self) -> usize {
        self.slots.ordinary.len()
    }

    #[inline]
    pub fn occupancy(&self, index: u32) -> Occupancy {
        let Slot { generation, location } = self.slots[index];
        match location.archetype {
            ArchetypeIdx::NONE if generation == NonZeroU32::MAX => Occupancy::Free { next: 0 },
            ArchetypeIdx::NONE => Occupancy::Free { next: location.row },
            ArchetypeIdx::UNLOADED => Occupancy::Unloaded,
            _ => Occupancy::Alive,
        }
    }

    /// The ids that the next spawns will get, up to the first in a new slot.
    pub fn future_ids(&self) -> impl Iterator<Item = Entity> {
        let free = |index| self.slots.ordinary.get(index as usize).map(|slot| (index, slot));
        let first = free(self.ids[0].first_free.get());
        let all = std::iter::successors(first, move |(_, slot)| free(slot.location.row));
        let new = Entity { index: self.ids[0].first_unused.get(), generation: NonZeroU32::MIN };
        all.map(|(index, slot)| Entity { index, generation: slot.generation }).chain([new])
    }

    /// The ids that the next ordinary spawns will get, in order, and the last ids of retired slots.
    pub fn vacancies(&self) -> (Vec<Entity>, Vec<Entity>) {
        let mut free = Vec::from_iter(self.future_ids());
        free.pop();
        let mut listed = vec![false; self.slots.ordinary.len()];
        free.iter().for_each(|id| listed[id.index as usize] = true);
        let retired = |&index: &u32| !listed[index as usize] && !self.exists(self.id_at(index));
        let last_id = |index| Entity { index, generation: NonZeroU32::MAX };
        let retired =
            Vec::from_iter((0..self.slots.ordinary.len() as u32).filter(retired).map(last_id));
        (free, retired)
    }

    /// The inverse of [`Self::vacancies`]. Every slot is listed exactly once, so memory stays in
    /// proportion to the input. The live entities still have to be relocated.
    pub fn rebuild<'a>(
        live: impl Iterator<Item = &'a [Entity]> + Clone,
        free: &[Entity],
        retired: &[u32],
    ) -> Result<Self, String> {
        let mut entities = Self::new();
        entities.ids[0].live = live.clone().map(<[_]>::len).sum();
        let count = entities.ids[0].live + free.len() + retired.len();
        if count > Self::MAX {
            return Err(format!("it lists {count} entities, but a world holds {}", Self::MAX));
        }
        reserve_large(&mut entities.slots.ordinary, count);
        entities.slots.ordinary.resize(count + 1, UNUSED);
        entities.ids[0].first_unused.set(count as u32 + 1);
        let mut listed = vec![false; count + 1];
        let mut list = |entity: Entity, location| match listed.get_mut(entity.index as usize) {
            Some(true) => Err(format!("entity {entity} is repeated: its slot is listed twice")),
            Some(listed) if entity.index != 0 => {
                *listed = true;
                let generation = entity.generation;
                entities.slots.ordinary[entity.index as usize] = Slot { generation, location };
                Ok(())
            }
            _ => Err(format!("entity {entity} is outside the file's slots, 1 to {count}")),
        };
        live.flatten().try_for_each(|&entity| list(entity, Location::default()))?;
        for &index in retired {
            list(Entity { index, generation: NonZeroU32::MAX }, Location::NONE)?;
        }
        let mut next = END_OF_LIST;
        for &entity in free.iter().rev() {
            list(entity, Location { archetype: ArchetypeIdx::NONE, row: next })?;
            next = entity.index;
        }
        entities.ids[0].first_free.set(next);
        Ok(entities)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_out_of_generations_is_retired() {
        let mut entities = Entities::new();
        let last = Entity { generation: NonZeroU32::MAX, ..entities.reserve(false) };
        entities.place(last, Location::default());
        entities.slots.ordinary[1].generation = NonZeroU32::MAX;
        entities.free(last);
        assert!(!entities.contains(last));
        assert_eq!(entities.reserve(false).index, 2);
    }
}
