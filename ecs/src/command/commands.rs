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

/// The spawn of an id that is reserved. `P` is a parent, or `()`.
struct Reserved<B, P>(Entity, P, B);

/// Gives a reserved id up, if a panic or a refusal has kept its spawn from happening.
struct Reservation<'w>(&'w mut World, Entity);

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.exclusive().entities.abandon_unless_placed(self.1);
    }
}

impl<B: Bundle + Send> Command for Reserved<B, ()> {
    const LENDS_WORLD: bool = false;

    #[inline]
    fn apply(self, world: &mut World) {
        let Self(entity, (), bundle) = self;
        let reservation = Reservation(world, entity);
        reservation.0.spawn_bundle(Some(entity), bundle, Leave);
        std::mem::forget(reservation);
    }

    fn discard(self, entities: &mut Entities) {
        entities.abandon(self.0);
    }
}

impl<B: Bundle + Send> Command for Reserved<B, Entity> {
    const LENDS_WORLD: bool = false;

    fn apply(self, world: &mut World) {
        let Self(entity, parent, bundle) = self;
        let reservation = Reservation(world, entity);
        let outcome = reservation.0.spawn_child_bundle((Some(entity), parent), bundle, Leave);
        reservation.0.report_refusal(outcome.map(drop));
    }

    fn discard(self, entities: &mut Entities) {
        entities.abandon(self.0);
    }
}

struct Unreserved<B, P>(P, B);

impl<B: Bundle + Send> Command for Unreserved<B, ()> {
    const LENDS_WORLD: bool = false;

    #[inline]
    fn apply(self, world: &mut World) {
        world.spawn_bundle(None, self.1, Leave);
    }
}

impl<B: Bundle + Send> Command for Unreserved<B, Entity> {
    const LENDS_WORLD: bool = false;

    fn apply(self, world: &mut World) {
        let outcome = world.spawn_child_bundle((None, self.0), self.1, Leave);
        world.report_refusal(outcome.map(drop));
    }
}

struct Batch<B>(Vec<B>);

impl<B: Bundle + Send> Command for Batch<B> {
    const LENDS_WORLD: bool = false;

    fn apply(self, world: &mut World) {
        let mut panics = Panics::default();
        let first = world.exclusive().spawn_batch(self.0.into_iter(), &mut panics);
        world.initialize(first, panics, Leave);
    }
}

struct Insert<B>(Entity, B);

impl<B: Bundle + Send> Command for Insert<B> {
    const LENDS_WORLD: bool = false;

    #[inline]
    fn apply(self, world: &mut World) {
        let outcome = world.insert_bundle(self.0, self.1, Leave);
        world.report_refusal(outcome);
    }
}

struct Deferred<C>(C);

impl<C: Change<Output = ()> + Send + 'static> Command for Deferred<C> {
    const LENDS_WORLD: bool = false;

    #[inline]
    fn apply(self, world: &mut World) {
        if C::DESPAWNS {
            world.relations.let_lists_wait();
        }
        let outcome = world.drive(self.0, Leave);
        world.report_refusal(outcome);
    }
}

impl World {
    /// A command that is aimed at a dead entity is dropped, and any other refusal is a failure.
    #[inline]
    pub(crate) fn report_refusal(&mut self, outcome: Result<(), EntityError>) {
        match outcome {
            Ok(()) | Err(EntityError::Dead(_)) => {}
            Err(error) => self.scheduler.failures.push(Failure::Command { error }),
        }
    }
}

struct Trigger<E>(Option<Entity>, E);

impl<E: Send + Sync + 'static> Command for Trigger<E> {
    #[inline]
    fn apply(self, world: &mut World) {
        let outcome = world.observe(&self.1, self.0, Leave);
        world.report_refusal(outcome);
    }
}

struct Closure<F>(F);

impl<F: FnOnce(&mut World) + Send + 'static> Command for Closure<F> {
    fn apply(self, world: &mut World) {
        self.0(world);
    }
}

impl Commands<'_> {
    #[inline(always)]
    fn reserve(&self, bundle: &BundleInfo) -> Entity {
        self.storage.entities.reserve(self.storage.spawns_transient(bundle))
    }

    /// Gives the id at once. The entity is dead until the command is applied.
    #[inline]
    pub fn spawn<B: Bundle + Send>(&mut self, bundle: B) -> Entity {
        let entity = self.reserve(BundleInfo::of::<B>());
        self.queue.borrow_mut().push(Reserved(entity, (), bundle));
        entity
    }

    /// See [`World::spawn_child`]. If the parent is dead by then, the child never lives.
    pub fn spawn_child<B: Bundle + Send>(&mut self, parent: Entity, bundle: B) -> Entity {
        let entity = self.reserve(BundleInfo::of::<B>());
        self.queue.borrow_mut().push(Reserved(entity, parent, bundle));
        entity
    }
}

impl ParCommands<'_> {
    /// The entity gets its id when the command is applied.
    #[inline]
    pub fn spawn<B: Bundle + Send>(&mut self, bundle: B) {
        self.queue.borrow_mut().push(Unreserved((), bundle));
    }

    /// See [`World::spawn_child`]. If the parent is dead by then, nothing is spawned.
    pub fn spawn_child<B: Bundle + Send>(&mut self, parent: Entity, bundle: B) {
        self.queue.borrow_mut().push(Unreserved(parent, bundle));
    }
}

impl<'w, const IDS: bool> Commands<'w, IDS> {
    #[inline]
    pub(crate) fn new(storage: &'w Storage, queue: &'w RefCell<Queue>) -> Self {
        Self { queue, storage }
    }

    #[inline]
    fn change(&mut self, change: impl Change<Output = ()> + Send + 'static) {
        self.queue.borrow_mut().push(Deferred(change));
    }

    /// See [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.change(Despawn(entity));
    }

    /// See [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle + Send>(&mut self, entity: Entity, bundle: B) {
        self.queue.borrow_mut().push(Insert(entity, bundle));
    }

    /// Drops whichever of `B`'s components the entity has.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.discard(entity, Components::of::<B>());
    }

    fn discard(&mut self, entity: Entity, components: Components) {
        self.change(Discard(entity, components));
    }

    /// See [`World::set_parent`].
    pub fn set_parent(&mut self, child: Entity, parent: Entity) {
        self.change(SetParent { child, parent });
    }

    /// See [`World::detach`].
    pub fn detach(&mut self, child: Entity) {
        self.change(Detach(child));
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
        self.queue.borrow_mut().push(Trigger(None, event));
    }

    /// See [`World::trigger_on`]. If the target is dead by then, no observer is called.
    #[inline]
    pub fn trigger_on<E: Send + Sync + 'static>(&mut self, target: Entity, event: E) {
        self.queue.borrow_mut().push(Trigger(Some(target), event));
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
        self.queue.borrow_mut().push(Batch(Vec::from_iter(bundles)));
    }

    /// Any other change.
    pub fn queue(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        self.queue.borrow_mut().push(Closure(change));
    }
}

impl<const IDS: bool> std::fmt::Debug for Commands<'_, IDS> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commands").field("waiting", &self.queue.borrow().len()).finish()
    }
}
