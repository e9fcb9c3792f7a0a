//! The hierarchy of replicas. They may be from different ticks, so a link may have to wait.

use super::{Departure, Sink};
use crate::entity::Entity;
use crate::hook::Aftermath;
use crate::storage::change::{Link, Unlink};
use crate::world::{HookCommands, World};

impl Sink<'_> {
    /// Makes the links that have waited, as far as they close no cycle now. Call it after each batch of
    /// changes.
    pub fn link_waiting(&mut self) {
        let mut aftermath = Aftermath::default();
        for (child, parent) in std::mem::take(&mut self.world.mirroring.waiting_links) {
            if self.is_replica() && self.world.contains(child) {
                self.world.relink(child, Some(parent), &mut aftermath);
            }
        }
        self.world.conclude(aftermath, HookCommands::Apply);
    }
}

impl World {
    /// Gives a live replica its parent, or none while that must wait.
    pub(super) fn relink(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
        aftermath: &mut Aftermath,
    ) {
        self.mirroring.waiting_links.remove(&child);
        let present = self.parent(child);
        if parent == present {
            return;
        }
        _ = match parent.filter(|&parent| self.make_way_for_link(child, parent, aftermath)) {
            Some(parent) => self.change_within(Link(child, parent), aftermath),
            None if self.parent(child).is_some() => self.change_within(Unlink(child), aftermath),
            None => Ok(()),
        };
    }

    /// Whether the link can be made now. Otherwise it waits.
    pub(super) fn make_way_for_link(
        &mut self,
        child: Entity,
        parent: Entity,
        aftermath: &mut Aftermath,
    ) -> bool {
        let known = self.storage().entities.in_slot_of(parent);
        if known < parent && !self.contains(known) {
            // The slot's last entity has died out of view.
            self.remove_replicas(&[(known, Departure::Despawned)], aftermath);
        }
        let storage = self.exclusive();
        if known <= parent
            && storage.entities.occupant(parent.index()).is_none()
            && parent.index() != child.index()
        {
            storage.entities.set_absent(parent, false);
        }
        let is_ready = storage.entities.in_slot_of(parent) == parent
            && !storage.hierarchy.would_cycle(child.index(), parent.index());
        if !is_ready {
            self.mirroring.waiting_links.insert(child, parent);
        }
        is_ready
    }
}
