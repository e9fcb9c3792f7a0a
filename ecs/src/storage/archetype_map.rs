//! A map from archetypes that is as quick as an array, and whose size follows its entries.

#![allow(unsafe_code, reason = "every access to a row looks here, and is spared a bounds check")]

use crate::entity::ArchetypeIdx;

/// An archetype's low bits choose its slot. Where two meet the slots double, and only if they are
/// already many does the newcomer go elsewhere. So a search nearly always takes one comparison.
pub(crate) struct ArchetypeMap<V> {
    /// At most half are taken. The length is a power of two.
    slots: Box<[(ArchetypeIdx, V)]>,
    len: usize,
}

/// No archetype, and not what a dead entity has either.
const VACANT: ArchetypeIdx = ArchetypeIdx(ArchetypeIdx::NONE.0 - 1);
const MOST_SLOTS_PER_ENTRY: usize = 32;

/// For so many entries, the last of which finds `occupant` in its slot.
fn must_double(slots: usize, len: usize, occupant: ArchetypeIdx) -> bool {
    slots < 2 * len || occupant != VACANT && 2 * slots <= MOST_SLOTS_PER_ENTRY * len
}

impl<V: Default> Default for ArchetypeMap<V> {
    fn default() -> Self {
        Self::with_slots(2)
    }
}

impl<V: Default> ArchetypeMap<V> {
    fn with_slots(count: usize) -> Self {
        let mut slots = Vec::with_capacity(count);
        while slots.len() < count {
            slots.push((VACANT, V::default()));
        }
        Self { slots: slots.into(), len: 0 }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
    }

    #[inline]
    pub fn as_ref(&self) -> ArchetypeMapRef<'_, V> {
        ArchetypeMapRef { slots: &self.slots }
    }

    #[inline]
    pub fn get(&self, archetype: ArchetypeIdx) -> Option<&V> {
        self.as_ref().get(archetype)
    }

    #[inline]
    pub fn get_mut(&mut self, archetype: ArchetypeIdx) -> Option<&mut V> {
        Some(&mut self.slots[self.as_ref().search(archetype).ok()?].1)
    }

    /// Its value, which is the default if it had none.
    #[inline]
    pub fn entry(&mut self, archetype: ArchetypeIdx) -> &mut V {
        let at = self.as_ref().search(archetype).unwrap_or_else(|_| self.add(archetype));
        &mut self.slots[at].1
    }

    #[cold]
    fn add(&mut self, archetype: ArchetypeIdx) -> usize {
        let len = self.len + 1;
        while must_double(self.slots.len(), len, self.slots[archetype.get() % self.slots.len()].0) {
            let mut old = std::mem::replace(self, Self::with_slots(2 * self.slots.len()));
            for slot in &mut old.slots {
                if slot.0 != VACANT {
                    let (Ok(at) | Err(at)) = self.as_ref().search(slot.0);
                    std::mem::swap(&mut self.slots[at], slot);
                }
            }
        }
        let (Ok(at) | Err(at)) = self.as_ref().search(archetype);
        (self.slots[at].0, self.len) = (archetype, len);
        at
    }

    /// In no useful order.
    pub fn iter(&self) -> impl Iterator<Item = (ArchetypeIdx, &V)> + Clone {
        self.slots.iter().filter(|slot| slot.0 != VACANT).map(|(own, value)| (*own, value))
    }
}

/// A borrowed map, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct ArchetypeMapRef<'a, V> {
    slots: &'a [(ArchetypeIdx, V)],
}

impl<'a, V> ArchetypeMapRef<'a, V> {
    /// The archetype's slot, or else the vacant one that it would get.
    #[inline]
    fn search(&self, archetype: ArchetypeIdx) -> Result<usize, usize> {
        let mask = self.slots.len() - 1;
        let mut at = archetype.get() & mask;
        loop {
            // SAFETY: the mask keeps the position among the slots.
            let own = unsafe { self.slots.get_unchecked(at) }.0;
            if own == archetype {
                return Ok(at);
            }
            std::hint::cold_path();
            if own == VACANT {
                return Err(at);
            }
            // This visits every slot, and soon leaves a run of consecutive archetypes.
            at = at.wrapping_mul(5).wrapping_add(1) & mask;
        }
    }

    #[inline]
    pub fn get(&self, archetype: ArchetypeIdx) -> Option<&'a V> {
        // SAFETY: a search gives the position of a slot.
        Some(&unsafe { self.slots.get_unchecked(self.search(archetype).ok()?) }.1)
    }
}
