//! Replicas that go.

use super::{MirrorError, Sink};
use crate::entity::{Entity, Role};
use crate::hook::Aftermath;
use crate::param::Cause;
use crate::storage::EntityList;
use crate::storage::change::{Change, Despawn, Unlink};
use crate::world::{HookCommands, World};

/// Why a replica goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// Its original is dead.
    Despawned,
    /// Its original has left the view. Handles and relations that point at it stay.
    Hidden,
    /// The original's world has started afresh, so its id may be a stranger's.
    Forgotten,
}

impl Sink<'_> {
    /// Makes the world a replica that has no entity of its original yet. Any that it had are hidden.
    ///
    /// # Errors
    /// If it has ordinary entities of its own.
    pub fn reset(&mut self) -> Result<(), MirrorError> {
        let (world, mut aftermath) = (&mut *self.world, Aftermath::default());
        let ordinary = Vec::from_iter(world.entities().take_while(|entity| !entity.is_transient()));
        let (waiting, storage) = (world.shared.queue.get_mut().len(), world.exclusive());
        if storage.entities.is_replica() {
            let all =
                Vec::from_iter(ordinary.into_iter().map(|entity| (entity, Departure::Forgotten)));
            world.remove_replicas(&all, &mut aftermath);
        } else if storage.entities.role == Role::Original && waiting > 0 {
            return Err(MirrorError::WaitingCommands);
        } else if let Some(kept) =
            ordinary.first().copied().or(storage.entities.unloaded().next().map(|one| one.0))
        {
            return Err(MirrorError::OwnEntities(kept));
        }
        world.mirroring.waiting_links.clear();
        world.exclusive().forget_ordinary(Role::Replica);
        world.conclude(aftermath, HookCommands::Apply);
        Ok(())
    }

    /// Takes replicas away, with the children that the world has given them. Their finalizers all run first.
    /// It passes over those that the world lacks.
    pub fn remove(&mut self, going: &[(Entity, Departure)]) -> Result<(), MirrorError> {
        self.is_replica().then_some(()).ok_or(MirrorError::Cleared)?;
        going.iter().try_for_each(|&(entity, _)| self.check_id(entity))?;
        let mut going =
            Vec::from_iter(going.iter().copied().filter(|one| self.world.contains(one.0)));
        going.sort_by_key(|one| one.0);
        going.dedup_by_key(|one| one.0);
        let mut aftermath = Aftermath::default();
        self.world.remove_replicas(&going, &mut aftermath);
        self.world.conclude(aftermath, HookCommands::Apply);
        Ok(())
    }
}

impl World {
    /// None is listed twice. One may be out of view, and is then dead.
    pub(super) fn remove_replicas(
        &mut self,
        going: &[(Entity, Departure)],
        aftermath: &mut Aftermath,
    ) {
        let storage = self.exclusive();
        // The handles that stop meaning anything, and then the world's own entities that go along.
        let mut ending = EntityList::from_iter(
            going.iter().filter(|one| one.1 != Departure::Hidden).map(|one| one.0),
        );
        let replicas = ending.len();
        for &(entity, _) in going.iter().filter(|one| storage.entities.contains(one.0)) {
            storage.check_linked_thread(entity.index());
            let children = storage.hierarchy.children(entity.index());
            let below = children.filter(|&child| child >= Entity::FIRST_TRANSIENT);
            let below = below.flat_map(|child| storage.hierarchy.subtree(child));
            ending.extend(below.map(|index| storage.check_linked_thread(index)));
        }
        let fallout = self.gather_fallout(&mut ending);
        let local = &ending[replicas..];

        if !self.hooks.is_empty() {
            let row = |entity: Entity| Some(self.storage().entities.locate(entity).ok()?.as_rows());
            let of = |is_dead| {
                going
                    .iter()
                    .filter(move |one| (one.1 == Departure::Despawned) == is_dead)
                    .map(|one| one.0)
            };
            let dead = Vec::from_iter(of(true).chain(local.iter().copied()).filter_map(row));
            let hidden = Vec::from_iter(of(false).filter_map(row));
            self.finalize(&dead, Cause::Despawned, aftermath);
            self.finalize(&hidden, Cause::Hidden, aftermath);
        }

        let storage = self.exclusive();
        // One is dead already if an ancestor came before it.
        local.iter().for_each(|&entity| _ = Despawn(entity).apply(storage, &mut aftermath.panics));
        for &(entity, departure) in going {
            if storage.entities.contains(entity) {
                storage.hierarchy.cut(entity.index());
                _ = storage.despawn(entity, &mut aftermath.panics);
            }
            storage.entities.set_absent(entity, departure != Departure::Hidden);
        }
        for &(entity, departure) in going {
            self.mirroring.waiting_links.remove(&entity);
            let storage = self.storage();
            let children = storage
                .hierarchy
                .children(entity.index())
                .filter(|_| departure != Departure::Hidden);
            // They stay, until their own original's word.
            for child in EntityList::from_iter(children.map(|child| storage.entities.id_at(child)))
            {
                _ = self.change_within(Unlink(child), aftermath);
            }
        }
        if let Some(fallout) = fallout {
            self.apply_fallout(fallout, aftermath);
        }
    }
}
