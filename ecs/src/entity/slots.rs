//! Twelve bytes a slot. The free list is threaded through the dead slots.

use super::{Entity, EntityError};
use crate::support::{bytes_of, copied, reserve_large};
use std::cell::Cell;
use std::num::NonZeroU32;

/// An archetype's position in its world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArchetypeIdx(pub u32);

impl ArchetypeIdx {
    /// The resource entity's archetype, which no filter matches.
    pub const RESOURCES: Self = Self(0);
    pub const NONE: Self = Self(u32::MAX);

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
/// its next entity.
#[derive(Clone, Copy)]
struct Slot {
    generation: NonZeroU32,
    location: Location,
}

const UNUSED: Slot = Slot { generation: NonZeroU32::MIN, location: Location::NONE };
const END_OF_LIST: u32 = u32::MAX;

/// Ids are reserved through `&self`, so that commands can give them at once, and placed later.
pub(crate) struct Entities {
    slots: Vec<Slot>,
    first_free: Cell<u32>,
    /// The lowest index that was never reserved. `slots` grows to it as ids are placed.
    first_unused: Cell<u32>,
    live: usize,
}

impl Entities {
    /// The most slots that a world can have, beside the resource entity's.
    pub const MAX: usize = (1 << 31) - 1;

    pub fn new() -> Self {
        let location = Location { archetype: ArchetypeIdx::RESOURCES, row: 0 };
        Self {
            slots: vec![Slot { generation: Entity::RESOURCES.generation, location }],
            first_free: Cell::new(END_OF_LIST),
            first_unused: Cell::new(1),
            live: 0,
        }
    }

    /// Live entities, without the resource entity.
    #[inline]
    pub fn len(&self) -> usize {
        self.live
    }

    /// Dead slots stay, as their generations keep old handles dead.
    pub fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.slots)
    }

    #[inline]
    pub fn locate(&self, entity: Entity) -> Result<Location, EntityError> {
        let live = self.locate_loosely(entity).filter(|at| at.archetype != ArchetypeIdx::NONE);
        live.ok_or(EntityError::Dead(entity))
    }

    /// Where an entity is, or if it is dead, either `None` or a location in no archetype. It saves
    /// a test where the archetype is looked up anyway.
    #[inline]
    pub fn locate_loosely(&self, entity: Entity) -> Option<Location> {
        let slot = self.slots.get(entity.index as usize)?;
        (slot.generation == entity.generation).then_some(slot.location)
    }

    /// [`Self::locate`] for calls that do not apply to the resource entity.
    #[inline]
    pub fn locate_ordinary(&self, entity: Entity) -> Result<Location, EntityError> {
        let location = self.locate(entity)?;
        if entity.index == 0 { Err(EntityError::ResourceEntity(entity)) } else { Ok(location) }
    }

    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.locate(entity).is_ok()
    }

    /// The entity that lives in a slot now.
    #[inline]
    pub fn occupant(&self, index: u32) -> Option<(Entity, Location)> {
        let Slot { generation, location } = *self.slots.get(index as usize)?;
        (location.archetype != ArchetypeIdx::NONE)
            .then_some((Entity { index, generation }, location))
    }

    /// The rows of the live entities with these indexes, the last first, as stretches.
    #[inline]
    pub fn stretches(
        &self,
        indexes: std::ops::Range<u32>,
    ) -> impl Iterator<Item = (ArchetypeIdx, std::ops::Range<u32>)> {
        let mut rest = &self.slots[indexes.start as usize..indexes.end as usize];
        std::iter::from_fn(move || {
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
        (first..self.slots.len() as u32).filter_map(|index| Some(self.occupant(index)?.0))
    }

    /// An id that is dead until it is placed.
    #[inline]
    pub fn reserve(&self) -> Entity {
        let index = self.first_free.get();
        match self.slots.get(index as usize) {
            Some(slot) => {
                self.first_free.set(slot.location.row);
                Entity { index, generation: slot.generation }
            }
            None => Entity { index: self.reserve_unused(1), generation: NonZeroU32::MIN },
        }
    }

    #[inline]
    fn reserve_unused(&self, count: usize) -> u32 {
        let first = self.first_unused.get();
        Self::check_count((first as usize - 1).saturating_add(count));
        self.first_unused.set(first + count as u32);
        first
    }

    #[inline]
    pub fn check_count(count: usize) {
        assert!(count <= Self::MAX, "a world holds at most {} entities", Self::MAX);
    }

    /// Brings a reserved id to life.
    #[inline]
    pub fn place(&mut self, entity: Entity, location: Location) {
        self.live += 1;
        if entity.index as usize == self.slots.len() && self.slots.len() < self.slots.capacity() {
            return self.slots.push(Slot { generation: entity.generation, location });
        }
        self.slot(entity.index).location = location;
    }

    #[inline]
    fn slot(&mut self, index: u32) -> &mut Slot {
        #[cold]
        fn extend(slots: &mut Vec<Slot>, len: usize) -> &mut Slot {
            reserve_large(slots, len - slots.len());
            slots.resize(len, UNUSED);
            &mut slots[len - 1]
        }
        let index = index as usize;
        if index < self.slots.len() {
            &mut self.slots[index]
        } else {
            extend(&mut self.slots, index + 1)
        }
    }

    /// Appends `count` new entities to an archetype's list of them.
    pub fn place_many(&mut self, archetype: ArchetypeIdx, rows: &mut Vec<Entity>, count: usize) {
        let end = rows.len() + count;
        while rows.len() < end && self.first_free.get() != END_OF_LIST {
            let entity = self.reserve();
            self.place(entity, Location { archetype, row: rows.len() as u32 });
            rows.push(entity);
        }
        let count = end - rows.len();
        let first = self.reserve_unused(count);
        self.slot(first - 1);
        reserve_large(&mut self.slots, count);
        let generation = NonZeroU32::MIN;
        let slot = |row| Slot { generation, location: Location { archetype, row } };
        self.slots.extend((rows.len() as u32..end as u32).map(slot));
        rows.extend((first..first + count as u32).map(|index| Entity { index, generation }));
        self.live += count;
    }

    #[inline]
    pub fn relocate(&mut self, entity: Entity, location: Location) {
        self.slots[entity.index as usize].location = location;
    }

    /// Ends a live entity.
    #[inline]
    pub fn free(&mut self, entity: Entity) {
        self.live -= 1;
        self.abandon(entity);
    }

    pub fn abandon_unless_placed(&mut self, entity: Entity) {
        let slot = self.slots.get(entity.index as usize).copied().unwrap_or(UNUSED);
        if slot.generation == entity.generation && slot.location.archetype == ArchetypeIdx::NONE {
            self.abandon(entity);
        }
    }

    /// Gives up a reserved id for good. A slot that is out of generations is retired.
    #[inline]
    pub fn abandon(&mut self, entity: Entity) {
        let next = self.first_free.get();
        let slot = self.slot(entity.index);
        slot.location = Location { archetype: ArchetypeIdx::NONE, row: next };
        if let Some(generation) = entity.generation.checked_add(1) {
            slot.generation = generation;
            self.first_free.set(entity.index);
        }
    }
}

impl Clone for Entities {
    fn clone(&self) -> Self {
        let first_free = self.first_free.clone();
        let first_unused = self.first_unused.clone();
        Self { slots: copied(&self.slots), first_free, first_unused, live: self.live }
    }
}

#[cfg(feature = "serde")]
impl Entities {
    /// The ids that the next spawns will get, in order, and the last ids of retired slots. The live
    /// entities that are `left_out` count as despawned, and are reused after the others.
    pub fn vacancies(&self, left_out: impl Iterator<Item = Entity>) -> (Vec<Entity>, Vec<Entity>) {
        let mut free = Vec::new();
        let mut listed = vec![false; self.slots.len()];
        let mut index = self.first_free.get();
        while let Some(slot) = self.slots.get(index as usize) {
            free.push(Entity { index, generation: slot.generation });
            listed[index as usize] = true;
            index = slot.location.row;
        }
        let retired = |&index: &u32| !listed[index as usize] && self.occupant(index).is_none();
        let last_id = |index| Entity { index, generation: NonZeroU32::MAX };
        let mut retired = Vec::from_iter((0..self.slots.len() as u32).filter(retired).map(last_id));
        for entity in left_out {
            match entity.generation.checked_add(1) {
                Some(generation) => free.push(Entity { generation, ..entity }),
                None => retired.push(entity),
            }
        }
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
        entities.live = live.clone().map(<[_]>::len).sum();
        let count = entities.live + free.len() + retired.len();
        if count > Self::MAX {
            return Err(format!("it lists {count} entities, but a world holds {}", Self::MAX));
        }
        reserve_large(&mut entities.slots, count);
        entities.slots.resize(count + 1, UNUSED);
        entities.first_unused.set(count as u32 + 1);
        let mut listed = vec![false; count + 1];
        let mut list = |entity: Entity, location| match listed.get_mut(entity.index as usize) {
            Some(true) => Err(format!("entity {entity} is repeated: its slot is listed twice")),
            Some(listed) if entity.index != 0 => {
                *listed = true;
                let generation = entity.generation;
                entities.slots[entity.index as usize] = Slot { generation, location };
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
        entities.first_free.set(next);
        Ok(entities)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_out_of_generations_is_retired() {
        let mut entities = Entities::new();
        let last = Entity { generation: NonZeroU32::MAX, ..entities.reserve() };
        entities.place(last, Location::default());
        entities.slots[1].generation = NonZeroU32::MAX;
        entities.free(last);
        assert!(!entities.contains(last));
        assert_eq!(entities.reserve().index, 2);
    }
}
