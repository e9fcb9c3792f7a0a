//! Structural changes, as direct calls.

use super::World;
use crate::component::Bundle;
use crate::entity::{Entity, EntityError};
use crate::storage::Of;
use crate::storage::change::{Clear, Despawn, Insert, Spawn, SpawnBatch, Take};
use crate::support::Panics;

const NEVER_REFUSED: &str = "it names no entity";

impl World {
    /// Creates an entity with the bundle's components.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.change(Spawn { reserved: None, bundle }).expect(NEVER_REFUSED)
    }

    /// Spawns an entity for each bundle, several times faster than one at a time, and gives them in
    /// input order. If the iterator panics, those that it gave stay.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> &[Entity] {
        let mut copied = false;
        let first = self.drive(SpawnBatch(bundles.into_iter()), |world, first, aftermath| {
            let spawned = world.storage().entities_from(first).to_vec();
            world.apply_hook_commands(aftermath);
            (world.spawned, copied) = (spawned, true);
            first
        });
        if copied {
            &self.spawned
        } else {
            self.storage().entities_from(first.expect(NEVER_REFUSED))
        }
    }

    /// Removes an entity and all its descendants. The finalizers of all of them run first.
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.change(Despawn(entity))
    }

    /// Adds the bundle's components to an entity, and overwrites those that it has.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityError> {
        self.change(Insert(entity, Of::<B>::BUNDLE, bundle))
    }

    /// Takes the bundle's components from an entity: all of them, or if one is missing, none.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, EntityError> {
        self.change(Take(entity, Of::<B>::BUNDLE))
    }

    /// Whether the entity is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.storage().entities.contains(entity)
    }

    /// The number of live entities, without the resource entity.
    #[inline]
    pub fn len(&self) -> usize {
        self.storage().entities.len()
    }

    /// Whether there is no entity but the resource entity.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Despawns every entity, and discards the waiting commands. Resources and systems stay.
    #[track_caller]
    pub fn clear(&mut self) {
        self.drive(Clear, |world, (), after| world.discard_commands(&mut after.panics))
            .expect(NEVER_REFUSED);
        let mut panics = Panics::default();
        self.discard_commands(&mut panics);
        panics.resume();
    }
}
