//! Entities that leave for another world, and the targets that they leave behind.

use super::declare::OnDespawn;
use crate::component::ComponentInfo;
use crate::entity::Entity;
use crate::world::World;
use std::rc::Rc;

impl World {
    /// The first of some entities that a relation would despawn for want of a target that `is_left`.
    /// Only the relations that they `take` count.
    pub(crate) fn first_to_die(
        &mut self,
        entities: &[Entity],
        take: impl Fn(&ComponentInfo) -> bool,
        is_left: impl Fn(Entity) -> bool,
    ) -> Option<(Entity, Rc<ComponentInfo>)> {
        self.relations.meet_new(&mut self.shared);
        let storage = &mut self.shared.data.storage;
        let trackers = self.relations.trackers.iter().filter(|tracker| take(&tracker.info));
        let fatal = trackers.filter(|tracker| tracker.calls.on_despawn == OnDespawn::Despawn);
        let mut pairs = fatal.flat_map(|tracker| entities.iter().map(move |&one| (one, tracker)));
        let (entity, tracker) = pairs.find(|(entity, tracker)| {
            let at = storage.linked(entity.index()).1;
            tracker.holds(storage, at, |target, _| is_left(target))
        })?;
        Some((entity, tracker.info.clone()))
    }
}
