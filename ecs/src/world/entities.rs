//! Structural changes, as direct calls.

use super::HookCommands;
use super::World;
use crate::component::Bundle;
use crate::entity::{Entity, EntityError, Location};
use crate::storage::change::{Clear, Despawn};
use crate::storage::{Components, unerased};
use crate::support::Panics;

impl World {
    /// Creates an entity with the bundle's components.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Health(u32);
    /// #[derive(Component)] struct Hostile;
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(10), Hostile));
    /// assert!(world.has::<Hostile>(orc));
    /// ```
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.spawn_bundle(None, bundle, HookCommands::Apply)
    }

    /// Creates an entity as the last child of `parent`. Its initializers see it there.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Turret;
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, Turret)?;
    /// assert_eq!(world.parent(turret), Some(ship));
    /// # Ok::<(), EntityError>(())
    /// ```
    ///
    /// # Errors
    /// If `parent` is not alive. Nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn spawn_child<B: Bundle>(
        &mut self,
        parent: Entity,
        bundle: B,
    ) -> Result<Entity, EntityError> {
        self.spawn_child_bundle((None, parent), bundle, HookCommands::Apply)
    }

    /// Spawns an entity for each bundle, several times faster than one at a time, and gives them in
    /// input order. If the iterator panics, those that it gave stay.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Lane(u32);
    ///
    /// let mut world = World::new();
    /// let last = world.spawn_batch((0..8).map(Lane))[7];
    /// assert_eq!(world.get::<Lane>(last)?.0, 7);
    /// # Ok::<(), EntityError>(())
    /// ```
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> &[Entity] {
        let mut panics = Panics::default();
        let first = self.exclusive().spawn_batch(bundles.into_iter(), &mut panics);
        self.finish_batch(first, panics)
    }

    fn finish_batch(&mut self, first: Location, panics: Panics) -> &[Entity] {
        if !self.has_initializers(first) {
            panics.resume();
            return self.storage().entities_from(first);
        }
        let spawned = self.storage().entities_from(first).to_vec();
        self.initialize(first, panics, HookCommands::Apply);
        self.spawned = spawned;
        &self.spawned
    }

    /// Removes an entity and all its descendants. The finalizers of all of them run first.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let mast = world.spawn_child(ship, ())?;
    /// world.despawn(ship)?;
    /// assert!(!world.contains(mast) && world.despawn(ship).is_err());
    /// # Ok::<(), EntityError>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.change(Despawn(entity))
    }

    /// Adds the bundle's components to an entity, and overwrites those that it has.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Level(u8);
    /// #[derive(Component)] struct Veteran;
    ///
    /// let mut world = World::new();
    /// let ada = world.spawn(Level(1));
    /// world.insert(ada, (Level(2), Veteran))?;
    /// assert_eq!(world.get::<Level>(ada)?.0, 2);
    /// # Ok::<(), EntityError>(())
    /// ```
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityError> {
        self.insert_bundle(entity, bundle, HookCommands::Apply)
    }

    /// Takes the bundle's components from an entity: all of them, or if one is missing, none.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let chest = world.spawn(Gold(7));
    /// let Gold(loot) = world.remove(chest)?;
    /// assert!(loot == 7 && !world.has::<Gold>(chest));
    /// # Ok::<(), EntityError>(())
    /// ```
    ///
    /// # Panics
    /// If the bundle names a component twice. Nothing changes.
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, EntityError> {
        if self.hooks.is_empty()
            && let Some(bundle) = self.exclusive().try_take(entity)
        {
            return Ok(bundle);
        }
        unerased(|room| self.take_erased(entity, Components::of::<B>(), room))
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
        self.drive(Clear, HookCommands::Discard).expect("it names no entity");
        let mut panics = Panics::default();
        self.discard_commands(&mut panics);
        self.follow_resources();
        panics.resume();
    }
}
