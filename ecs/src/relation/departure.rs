//! Entities that leave for another world, and the targets that they leave behind.

use super::declare::OnDespawn;
use crate::component::ComponentInfo;
use crate::entity::Entity;
use crate::world::World;
use std::rc::Rc;

impl World {
    /// Those of some entities that a relation would despawn for want of a target that `is_left`, each
    /// with that target and the relation. Only the relations that they `take` count.
    pub(crate) fn dependents_among(
        &mut self,
        entities: &[Entity],
        take: impl Fn(&ComponentInfo) -> bool,
        is_left: impl Fn(Entity) -> bool,
    ) -> Vec<(Entity, Entity, Rc<ComponentInfo>)> {
        self.relations.meet_new(&mut self.shared);
        let (storage, mut found) = (&mut self.shared.data.storage, Vec::new());
        let trackers = self.relations.trackers.iter().filter(|tracker| take(&tracker.info));
        for tracker in trackers.filter(|tracker| tracker.calls.on_despawn == OnDespawn::Despawn) {
            for &entity in entities {
                let (targets, _) = tracker.targets_at(storage, storage.linked(entity.index()).1);
                for &target in targets.iter().filter(|&&target| is_left(target)) {
                    found.push((entity, target, tracker.info.clone()));
                }
            }
        }
        found
    }
}
