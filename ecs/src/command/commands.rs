//! Deferred changes, as systems issue them.

use super::queue::{Command, Queue};
use crate::component::{Bundle, BundleInfo, Resource, State};
use crate::entity::{Entities, Entity, EntityError};
use crate::failure::Failure;
use crate::schedule::{SystemList, Systems};
use crate::storage::change::{Change, Despawn, Detach, Discard, SetParent};
use crate::storage::{Components, Storage};
use crate::support::Panics;
use crate::world::HookCommands::Leave;
use crate::world::World;
use std::cell::RefCell;

/// Structural changes that wait for the next sync point, where they are applied in the order
/// issued.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Egg;
/// #[derive(Component)] struct Chick;
///
/// fn hatch(egg: Entity, _: &Egg, mut commands: Commands) {
///     commands.despawn(egg);
///     commands.spawn(Chick);
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Egg, Egg]);
/// world.run(hatch)?;
/// assert_eq!(world.query::<&Chick>().len(), 2);
/// # Ok::<(), RunError>(())
/// ```
///
/// One that is aimed at a dead entity is dropped. Any other that is refused is a
/// [`Failure::Command`]. Systems with `Commands` never overlap, so that ids do not depend on
/// threads.
pub struct Commands<'w, const IDS: bool = true> {
    pub(crate) queue: &'w RefCell<Queue>,
    pub(crate) storage: &'w Storage,
}

/// [`Commands`] whose `spawn` gives no id, which lets a `parallel` system take them. They are applied
/// in row order, so the world is the same at every thread count.
pub type ParCommands<'w> = Commands<'w, false>;

/// The spawn of an id that is reserved.
struct Reserved<F>(Entity, F);

/// Gives a reserved id up, if a panic or a refusal has kept its spawn from happening.
struct Reservation<'w>(&'w mut World, Entity);

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.exclusive().entities.abandon_unless_placed(self.1);
    }
}

impl<F> Command for Reserved<F>
where
    F: FnOnce(&mut World, Option<Entity>) -> Result<Entity, EntityError> + Send + 'static,
{
    #[inline]
    fn apply(self, world: &mut World) {
        let reservation = Reservation(world, self.0);
        match self.1(reservation.0, Some(self.0)) {
            Ok(_) => std::mem::forget(reservation),
            Err(error) => reservation.0.report_refusal(Err(error)),
        }
    }

    fn discard(self, entities: &mut Entities) {
        entities.abandon(self.0);
    }
}

impl World {
    /// A command that is aimed at a dead entity is dropped, and any other refusal is a failure.
    #[inline]
    fn report_refusal(&mut self, outcome: Result<(), EntityError>) {
        match outcome {
            Ok(()) | Err(EntityError::Dead(_)) => {}
            Err(error) => self.scheduler.failures.push(Failure::Command { error }),
        }
    }

    /// Ends what earlier commands have left open: lists of targets that wait, and forgotten claims.
    #[inline]
    pub(crate) fn before_user_code(&mut self) {
        self.prune_lists();
        self.exclusive();
    }
}

impl Commands<'_> {
    #[inline(always)]
    fn reserve<F>(&mut self, bundle: &BundleInfo, spawn: F) -> Entity
    where
        F: FnOnce(&mut World, Option<Entity>) -> Result<Entity, EntityError> + Send + 'static,
    {
        let entity = self.storage.entities.reserve(self.storage.spawns_transient(bundle));
        self.queue.borrow_mut().push(Reserved(entity, spawn));
        entity
    }

    /// Gives the id at once. The entity is dead until the command is applied.
    #[inline]
    pub fn spawn<B: Bundle + Send>(&mut self, bundle: B) -> Entity {
        self.reserve(BundleInfo::of::<B>(), |world, id| Ok(world.spawn_bundle(id, bundle, Leave)))
    }

    /// See [`World::spawn_child`]. If the parent is dead by then, the child never lives.
    pub fn spawn_child<B: Bundle + Send>(&mut self, parent: Entity, bundle: B) -> Entity {
        self.reserve(BundleInfo::of::<B>(), move |world, id| {
            world.spawn_child_bundle((id, parent), bundle, Leave)
        })
    }
}

impl ParCommands<'_> {
    /// The entity gets its id when the command is applied.
    #[inline]
    pub fn spawn<B: Bundle + Send>(&mut self, bundle: B) {
        self.queue
            .borrow_mut()
            .push(|world: &mut World| _ = world.spawn_bundle(None, bundle, Leave));
    }

    /// See [`World::spawn_child`]. If the parent is dead by then, nothing is spawned.
    pub fn spawn_child<B: Bundle + Send>(&mut self, parent: Entity, bundle: B) {
        self.attempt(move |world| {
            world.spawn_child_bundle((None, parent), bundle, Leave).map(drop)
        });
    }
}

impl<const IDS: bool> Commands<'_, IDS> {
    /// A command that may be refused.
    #[inline]
    fn attempt(
        &mut self,
        change: impl FnOnce(&mut World) -> Result<(), EntityError> + Send + 'static,
    ) {
        self.queue.borrow_mut().push(|world: &mut World| {
            let outcome = change(world);
            world.report_refusal(outcome);
        });
    }

    #[inline]
    fn change<C: Change<Output = ()> + Send + 'static>(&mut self, change: C) {
        self.attempt(|world| {
            if C::DESPAWNS {
                world.relations.let_lists_wait();
            }
            world.drive(change, Leave)
        });
    }

    /// See [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.change(Despawn(entity));
    }

    /// See [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle + Send>(&mut self, entity: Entity, bundle: B) {
        self.attempt(move |world| world.insert_bundle(entity, bundle, Leave));
    }

    /// Drops whichever of `B`'s components the entity has.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.change(Discard(entity, Components::of::<B>()));
    }

    /// See [`World::set_parent`].
    pub fn set_parent(&mut self, child: Entity, parent: Entity) {
        self.change(SetParent { child, parent });
    }

    /// See [`World::detach`].
    pub fn detach(&mut self, child: Entity) {
        self.change(Detach(child));
    }

    /// See [`World::disable`].
    pub fn disable(&mut self, entity: Entity) {
        self.set_disabled(entity, true);
    }

    /// See [`World::enable`].
    pub fn enable(&mut self, entity: Entity) {
        self.set_disabled(entity, false);
    }

    fn set_disabled(&mut self, entity: Entity, disabled: bool) {
        self.attempt(move |world| world.set_disabled(entity, disabled, Leave));
    }

    /// See [`World::insert_resource`].
    pub fn insert_resource<T: Resource + Send>(&mut self, resource: T) {
        self.queue(move |world| drop(world.insert_resource(resource)));
    }

    /// Drops the resource, if the world has it.
    pub fn remove_resource<T: Resource>(&mut self) {
        self.queue(|world| drop(world.remove_resource::<T>()));
    }

    /// See [`World::trigger`].
    #[inline]
    pub fn trigger<E: Send + Sync + 'static>(&mut self, event: E) {
        self.queue(move |world| _ = world.observe(&event, None, Leave));
    }

    /// See [`World::trigger_on`]. If the target is dead by then, no observer is called.
    #[inline]
    pub fn trigger_on<E: Send + Sync + 'static>(&mut self, target: Entity, event: E) {
        self.queue(move |world| {
            let outcome = world.observe(&event, Some(target), Leave);
            world.report_refusal(outcome);
        });
    }

    /// See [`World::set_state`]. Its failures are the run's.
    pub fn set_state<S: State>(&mut self, value: S) {
        self.insert_resource(value);
    }

    /// See [`World::clear_state`]. Its failures are the run's.
    pub fn clear_state<S: State>(&mut self) {
        self.remove_resource::<S>();
    }

    /// Runs systems when this command's turn comes, as an inner [`run`](World::run). Their failures
    /// are the outer run's.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Health(u32);
    ///
    /// fn heal(health: &mut Health) { health.0 = 100 }
    ///
    /// let mut world = World::new();
    /// world.run(|mut commands: Commands| {
    ///     commands.spawn_batch([Health(1), Health(2)]);
    ///     commands.run(heal);
    /// })?;
    /// assert!(world.query::<&Health>().iter().all(|health| health.0 == 100));
    /// # Ok::<(), RunError>(())
    /// ```
    pub fn run<M>(&mut self, systems: impl Systems<M>) {
        self.run_list(SystemList::new(systems));
    }

    fn run_list(&mut self, systems: SystemList) {
        self.queue(|world| world.run_by_command(systems.0));
    }

    /// See [`World::spawn_batch`]. The bundles are collected now, and get their ids when the command
    /// is applied.
    pub fn spawn_batch<B: Bundle + Send>(&mut self, bundles: impl IntoIterator<Item = B>) {
        self.spawn_all(Vec::from_iter(bundles));
    }

    fn spawn_all<B: Bundle + Send>(&mut self, bundles: Vec<B>) {
        self.queue.borrow_mut().push(|world: &mut World| {
            let mut panics = Panics::default();
            let first = world.exclusive().spawn_batch(bundles.into_iter(), &mut panics);
            world.initialize(first, panics, Leave);
        });
    }

    /// Any other change.
    #[inline]
    pub fn queue(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        self.queue.borrow_mut().push(|world: &mut World| {
            world.before_user_code();
            change(world);
        });
    }
}

impl<const IDS: bool> std::fmt::Debug for Commands<'_, IDS> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commands").field("waiting", &self.queue.borrow().len()).finish()
    }
}
