//! Relations that lead from an ordinary entity to a transient one, which no file or snapshot can hold.

#![allow(unsafe_code, reason = "reads targets through column pointers")]

use super::declare::Calls;
use crate::component::Descriptor;
use crate::entity::{ArchetypeIdx, Entity};
use crate::world::World;

impl World {
    /// The first such among the relations that are `kept`: the entity, the relation's name and the target.
    #[track_caller]
    pub(crate) fn first_relation_to_transient(
        &self,
        kept: fn(&Descriptor) -> bool,
    ) -> Option<(Entity, String, Entity)> {
        let storage = self.storage();
        let mut relations = (0..).map_while(|number| storage.components.relation(number));
        relations.find_map(|relation| {
            let info =
                Some(storage.components.info(relation)).filter(|info| kept(&info.descriptor))?;
            let tracker = self.relations.trackers.iter().find(|known| known.component == relation);
            let candidates = tracker.and_then(|tracker| tracker.may_point_at_transient(storage));
            let candidates = candidates.unwrap_or_else(|| {
                let archetypes = storage.archetypes_having(relation).iter();
                archetypes.flat_map(|&at| storage.owners(at, relation)).collect()
            });
            let (calls, mut ordinary) = (
                Calls::from(&info.descriptor),
                candidates.into_iter().filter(|one| !one.is_transient()),
            );
            let target_of = |entity| {
                let at = storage
                    .entities
                    .locate(entity)
                    .ok()
                    .filter(|&at| storage.row_has(at, relation))?;
                // SAFETY: the row has a value, and the relation is claimed for reading.
                let targets = unsafe { &*(calls.targets)(storage.value_at(relation, at)) };
                let is_transient =
                    |target: &&Entity| target.is_transient() && storage.entities.contains(**target);
                Some((entity, info.name.to_string(), *targets.iter().find(is_transient)?))
            };
            self.claiming(ArchetypeIdx::NONE, relation, || ordinary.find_map(target_of))
        })
    }
}
