//! Taking entities out of the world.

use super::chunk::{Column, Contents, Unloaded};
use crate::component::Descriptor;
use crate::entity::{Entity, Location};
use crate::hook::Aftermath;
use crate::rules::Role;
use crate::save::SaveError;
use crate::storage::change::Despawn;
use crate::storage::{EntityList, Storage};
use crate::world::{HookCommands, World};
use std::cell::LazyCell;

/// Whether an unload drops a type's values, as a save would.
pub(super) fn is_dropped(descriptor: &Descriptor) -> bool {
    descriptor.transient && !descriptor.is_saved()
}

impl World {
    /// Takes some entities and their descendants out of the world, and gives their components. They keep
    /// their ids and their places in the hierarchy, and handles and relations that point at them stay.
    ///
    /// To queries, indexes and change filters they are gone. Their transient values and children are
    /// dropped, and only those have their finalizers called.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let cave = world.spawn(());
    /// let chest = world.spawn_child(cave, Gold(7))?;
    ///
    /// let chunk = world.unload([cave])?;
    /// assert!(world.is_unloaded(chest) && !world.contains(chest));
    /// world.reload(chunk)?;
    /// assert_eq!(world.get::<Gold>(chest)?.0, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a root is not alive or is transient, or one of them all has a transient parent. Nothing has
    /// then changed.
    #[track_caller]
    pub fn unload(
        &mut self,
        roots: impl IntoIterator<Item = Entity>,
    ) -> Result<Unloaded, SaveError> {
        self.unload_below(&Vec::from_iter(roots))
    }

    /// Whether an entity is in a chunk that is out of the world. On a replication client, one that is
    /// out of view is as well.
    pub fn is_unloaded(&self, entity: Entity) -> bool {
        self.storage().entities.exists(entity) && !self.contains(entity)
    }

    #[track_caller]
    fn unload_below(&mut self, roots: &[Entity]) -> Result<Unloaded, SaveError> {
        let storage = self.exclusive();
        for &root in roots {
            storage.entities.locate_ordinary(root).map_err(SaveError::Entity)?;
            storage.entities.check_not_replicated(root).map_err(SaveError::Entity)?;
            if root.is_transient() {
                return Err(SaveError::Transient(root));
            }
        }
        let below = rows_below(storage, roots);
        for &(entity, at) in &below {
            storage.check_row_thread(at);
            storage.transient_parent_of(entity).map_or(Ok(()), |parent| {
                Err(SaveError::TransientParent { child: entity, parent })
            })?;
        }

        let ties = storage.ties_among(&below);

        let mut aftermath = Aftermath::default();
        let transient =
            EntityList::from_iter(below.iter().map(|row| row.0).filter(|one| one.is_transient()));
        // One is dead already if its parent came before it.
        transient.iter().for_each(|&child| _ = self.change_within(Despawn(child), &mut aftermath));
        let rows = if transient.is_empty() { below } else { rows_below(self.storage(), roots) };
        let (entities, places): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let mut of_values = Aftermath::default();
        self.call_transient_hooks(Role::Finalizer, &places, is_dropped, &mut of_values);
        self.discard_hook_commands(&mut of_values);
        aftermath.panics.append(of_values.panics);

        let inside = LazyCell::new(|| foldhash::HashSet::from_iter(&entities));
        let dependents = self.dependents_among(
            &entities,
            |relation| !is_dropped(&relation.descriptor),
            |target| !inside.contains(&target),
        );
        drop(inside);
        let storage = self.exclusive();
        let receipt = storage.chunks.issue(dependents.iter().map(|one| (one.0, one.1)).collect());
        storage.chunks.ties.extend((!ties.is_empty()).then(|| (receipt.id.number(), ties)));
        let owners = storage.owners_among(&entities);
        let lists = storage.unload(&entities, receipt.id, &mut aftermath.panics);
        let mut columns = Vec::new();
        for ((component, owners), mut values) in owners.into_iter().zip(lists) {
            let info = storage.components.info(component);
            match is_dropped(&info.descriptor) {
                true => values.clear(&mut aftermath.panics),
                false => columns.push(Column { info: (*info).clone(), owners, values }),
            }
        }
        let chunk =
            Unloaded::new(Contents { receipt, entities, columns, home: storage.home.clone() });
        let mut panics = crate::support::Panics::default();
        if panics.catch(|| self.conclude(aftermath, HookCommands::Apply)).is_none() {
            // The caller never gets the chunk, so its entities stay in the world.
            panics.catch(|| self.reload(chunk));
            panics.resume();
            unreachable!("a panic was caught");
        }
        Ok(chunk)
    }
}

/// The live ones among some entities and their descendants, in the order in which queries visit them.
fn rows_below(storage: &Storage, roots: &[Entity]) -> Vec<(Entity, Location)> {
    let (mut met, mut rows) = (foldhash::HashSet::default(), Vec::new());
    let mut open = Vec::from_iter(roots.iter().map(|root| root.index()));
    while let Some(index) = open.pop() {
        if met.insert(index) {
            rows.extend(storage.entities.occupant(index));
            open.extend(storage.hierarchy.children(index));
        }
    }
    rows.sort_unstable_by_key(|(_, at)| (storage.archetype(at.archetype).rank, at.row));
    rows
}
