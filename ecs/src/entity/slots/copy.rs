//! The ordinary slots as a snapshot found them.

use super::{ArchetypeIdx, Entities, Entity, Ids, Slot, UNUSED};
use crate::support::Blocks;
use std::ops::Range;

/// The locations of its live entities mean nothing, so that a row which moves changes no block.
#[derive(Clone)]
pub(crate) struct SlotsCopy {
    slots: Blocks<Vec<Slot>>,
    ids: Ids,
}

impl Default for SlotsCopy {
    fn default() -> Self {
        Self { slots: Blocks::of_values(), ids: Ids::from(1) }
    }
}

impl SlotsCopy {
    pub fn follow(&mut self, table: &Entities, changed: &[Range<usize>]) {
        self.slots.follow(&table.slots.ordinary, changed.iter().cloned());
        self.ids = table.ids[0].clone();
    }

    /// Live entities.
    pub fn len(&self) -> usize {
        self.ids.live
    }

    /// Dead slots too.
    pub fn extent(&self) -> usize {
        self.slots.len()
    }

    /// Whether the entity is alive or unloaded.
    #[inline]
    pub fn has(&self, entity: Entity) -> bool {
        self.slots.get(entity.index as usize).is_some_and(|slot| {
            slot.generation == entity.generation && slot.location.archetype != ArchetypeIdx::NONE
        })
    }

    /// Its live entities still have to be relocated.
    pub fn to_table(&self) -> Entities {
        let mut table = Entities::new();
        table.restore(self, &Self::default(), Vec::new());
        table
    }
}

impl Entities {
    /// Returns to a copy, from `base` with some `changed` slots. An entity whose row is not where it
    /// is now still has to be relocated.
    pub fn restore(&mut self, copy: &SlotsCopy, base: &SlotsCopy, changed: Vec<Range<usize>>) {
        self.ids[0] = copy.ids.clone();
        self.slots.restore([&copy.slots, &base.slots], changed, UNUSED, |slots, saved| {
            for (slot, saved) in slots.iter_mut().zip(saved) {
                let location =
                    if slot.is_live() && saved.is_live() { slot.location } else { saved.location };
                *slot = Slot { location, ..*saved };
            }
        });
    }
}
