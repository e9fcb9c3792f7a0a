//! The ordinary slots of a replica, whose ids another world gives out.
//!
//! A slot that is not live has the lowest generation that is not known to be dead. So a handle of that
//! or a later one is as an unloaded entity's, though the replica may never have heard of it.

use super::{ArchetypeIdx, END_OF_LIST, Entities, Entity, Ids, Location, Slot, UNUSED};

/// Who gives out a world's ordinary ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It does.
    Original,
    /// No one does any more, as it is to become a replica. All that it spawns is transient.
    Joining,
    /// Another world does.
    Replica,
}

impl Entities {
    #[inline]
    pub fn is_replica(&self) -> bool {
        self.role == Role::Replica
    }

    /// Whether it is another world's, alive or not.
    #[inline]
    pub fn is_replicated(&self, entity: Entity) -> bool {
        self.is_replica() && (1..Entity::FIRST_FOREIGN).contains(&entity.index)
    }

    /// For a handle that is of no live entity.
    #[inline]
    pub(super) fn is_out_of_view(&self, entity: Entity) -> bool {
        self.is_replicated(entity)
            && self.slots.get(entity.index).is_none_or(|slot| slot.generation <= entity.generation)
    }

    /// Forgets every ordinary id. None is live.
    pub fn forget_ordinary(&mut self) {
        assert_eq!(self.ids[0].live, 0);
        self.slots.stamps.mark_range(1..self.slots.ordinary.len());
        self.slots.ordinary.truncate(1);
        self.ids[0] = Ids::from(1);
    }

    /// The entity that a replica has, or last knew of, in the slot of this one.
    pub fn in_slot_of(&self, entity: Entity) -> Entity {
        Entity { generation: self.slots.get(entity.index).unwrap_or(&UNUSED).generation, ..entity }
    }

    /// Makes a slot that is not live this entity's, which is out of view, or else is dead.
    pub fn set_absent(&mut self, entity: Entity, is_dead: bool) {
        let generation = entity.generation.saturating_add(is_dead.into());
        let location = Location { archetype: ArchetypeIdx::NONE, row: END_OF_LIST };
        *self.slots.entry(entity.index, UNUSED) = Slot { generation, location };
        self.ids[0].first_free.set(END_OF_LIST);
    }
}
