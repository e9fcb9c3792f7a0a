//! Structural changes. Each calls the finalizers that are due, and then makes the change.

use super::World;
use crate::component::{Bundle, ComponentIdx};
use crate::entity::{Entity, EntityError};
use crate::storage::{Direction, Storage};
use crate::support::Panics;
use crate::system::Cause;

impl World {
    /// Creates an entity with the bundle's components.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.exclusive().spawn(None, bundle)
    }

    /// Spawns an entity for each bundle, several times faster than one at a time, and gives them in
    /// input order. If the iterator panics, those that it gave stay.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> &[Entity] {
        self.exclusive().spawn_batch(bundles.into_iter())
    }

    /// Removes an entity and all its descendants. The finalizers of all of them run first.
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), EntityError> {
        if self.storage().hierarchy.is_linked(entity.index()) {
            return self.despawn_subtree(entity);
        }
        let mut panics = Panics::default();
        if self.has_finalizers() {
            let at = self.exclusive().entities.locate_ordinary(entity)?;
            panics = self.finalize_move(at, None, Cause::Despawned);
        }
        self.exclusive().despawn(entity, &mut panics)?;
        panics.resume();
        Ok(())
    }

    #[track_caller]
    fn despawn_subtree(&mut self, root: Entity) -> Result<(), EntityError> {
        let storage = self.exclusive();
        storage.entities.locate_ordinary(root)?;
        let subtree = storage.hierarchy.subtree(root.index());
        let occupant = |storage: &Storage, index| {
            storage.entities.occupant(index).expect("a linked entity is live")
        };
        for &index in &subtree {
            storage.before_change(occupant(storage, index).1.archetype);
        }
        let mut panics = Panics::default();
        if self.has_finalizers() {
            let rows = subtree.iter().map(|&index| occupant(self.storage(), index).1);
            let rows: smallvec::SmallVec<[_; 4]> =
                rows.map(|at| (at.archetype, at.row..at.row + 1)).collect();
            panics = self.finalize(&rows, None, Cause::Despawned);
        }
        let storage = self.exclusive();
        for &index in subtree.iter().rev() {
            storage.hierarchy.cut(index);
            storage.despawn(occupant(storage, index).0, &mut panics)?;
        }
        panics.resume();
        Ok(())
    }

    /// Adds the bundle's components to an entity, and overwrites those that it has.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityError> {
        self.insert_as(entity, bundle, None)
    }

    /// Takes the bundle's components from an entity: all of them, or if one is missing, none.
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, EntityError> {
        self.remove_as(entity, None)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn insert_as<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
        stand_in: Option<ComponentIdx>,
    ) -> Result<(), EntityError> {
        let panics = self.before_move::<B>(entity, Direction::Add, stand_in, false);
        self.exclusive().insert(entity, bundle, stand_in)?;
        panics.resume();
        Ok(())
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn remove_as<B: Bundle>(
        &mut self,
        entity: Entity,
        stand_in: Option<ComponentIdx>,
    ) -> Result<B, EntityError> {
        let panics = self.before_move::<B>(entity, Direction::Remove, stand_in, true);
        let bundle = self.exclusive().take(entity, stand_in)?;
        panics.resume();
        Ok(bundle)
    }

    /// Drops whichever of the bundle's components the entity has.
    pub(crate) fn discard<B: Bundle>(&mut self, entity: Entity) -> Result<(), EntityError> {
        let panics = self.before_move::<B>(entity, Direction::Remove, None, false);
        self.exclusive().discard::<B>(entity)?;
        panics.resume();
        Ok(())
    }

    /// Calls the finalizers that a move is due, unless it will be refused. With `whole`, it is
    /// refused if the entity lacks any of the bundle.
    #[inline(always)]
    #[track_caller]
    pub(super) fn before_move<B: Bundle>(
        &mut self,
        entity: Entity,
        direction: Direction,
        stand_in: Option<ComponentIdx>,
        whole: bool,
    ) -> Panics {
        if !self.has_finalizers() {
            return Panics::default();
        }
        let storage = self.exclusive();
        let Ok(from) = storage.entities.locate_ordinary(entity) else { return Panics::default() };
        let (target, complete) = storage.destination::<B>(direction, from.archetype, stand_in);
        if target == from.archetype || whole && !complete {
            return Panics::default();
        }
        self.finalize_move(
            from,
            Some(target),
            if direction == Direction::Add { Cause::Excluded } else { Cause::Removed },
        )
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
        self.exclusive().before_changing_all();
        let mut panics = self.finalize_all(Cause::Cleared);
        self.discard_commands(&mut panics);
        self.exclusive().clear(&mut panics);
        panics.resume();
    }
}
