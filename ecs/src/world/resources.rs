//! Values that a world has once.

use super::World;
use crate::component::{ComponentIdx, Descriptor, Resource};
use crate::entity::Entity;
use crate::query::{Ref, RefMut};
use crate::support::{Panics, Values};

impl World {
    /// The entity on which resources are stored. No query or index matches it, and it cannot be
    /// despawned, linked or given components.
    pub fn resource_entity(&self) -> Entity {
        Entity::RESOURCES
    }

    /// Stores a resource, and gives back the one that it replaces.
    ///
    /// For a [`State`](crate::State) it is [`set_state`](Self::set_state), except that the next run
    /// reports the failures.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Resource)] struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(1));
    /// world.resource_mut::<Score>().unwrap().0 += 1;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 2);
    /// ```
    #[track_caller]
    pub fn insert_resource<T: Resource>(&mut self, resource: T) -> Option<T> {
        self.replace_resource(Some(Values::from_vec(vec![resource])))
    }

    /// Takes a resource out of the world. For a [`State`](crate::State) it is
    /// [`clear_state`](Self::clear_state), except that the next run reports the failures.
    #[track_caller]
    pub fn remove_resource<T: Resource>(&mut self) -> Option<T> {
        self.replace_resource(None)
    }

    #[track_caller]
    fn replace_resource<T: Resource>(&mut self, value: Option<Values>) -> Option<T> {
        self.replace_erased(self.storage().components.of::<T>(), value)?.pop()
    }

    #[track_caller]
    pub(crate) fn replace_erased(
        &mut self,
        resource: ComponentIdx,
        value: Option<Values>,
    ) -> Option<Values> {
        let storage = self.exclusive();
        let Some(state) = storage.state_info(resource) else {
            let old = storage.replace_resource(resource, value);
            self.follow_resources();
            return old;
        };
        let old = storage
            .resources()
            .find(|held| held.0 == resource)
            .map(|held| held.1.cloned(state.clone));
        self.change_state(resource, value);
        old
    }

    /// After a resource has come or gone, and again whenever no command is waiting.
    #[inline]
    pub(super) fn follow_resources(&mut self) {
        if self.shared.queue.get_mut().len() == 0 {
            self.exclusive().follow_resources();
        }
    }

    /// Inserts `R::default()`, unless the world has an `R` already.
    #[track_caller]
    pub fn init_resource<R: Resource + Default>(&mut self) {
        if !self.has::<R>(Entity::RESOURCES) {
            self.insert_resource(R::default());
        }
    }

    /// Lends a resource beside the whole world. `None`, without a call, if the world lacks it.
    ///
    /// The resource is out of the world until `work` returns or panics. Meanwhile saves and
    /// snapshots are refused. It then counts as changed, and replaces any that `work` has inserted.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Resource, Default)] struct Pool(Vec<Entity>);
    ///
    /// let mut world = World::new();
    /// world.init_resource::<Pool>();
    /// world.resource_scope(|world, pool: &mut Pool| pool.0.push(world.spawn(())));
    /// assert_eq!(world.resource::<Pool>().unwrap().0.len(), 1);
    /// ```
    ///
    /// # Panics
    /// If it lives on another thread.
    #[track_caller]
    pub fn resource_scope<R: Resource, T>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut R) -> T,
    ) -> Option<T> {
        self.exclusive();
        drop(self.resource_mut::<R>()?);
        let (resource, lending) = (self.storage().components.of::<R>(), self.lending.begin());
        let (serial, arrival) =
            (self.shared.data.serial, self.storage().resource_arrival(resource));
        let mut lent = self.remove_resource::<R>()?;
        let mut panics = Panics::default();
        let output = panics.catch(|| work(self, &mut lent));
        let inserted = self.insert_resource(lent);
        if self.shared.data.serial == serial {
            self.exclusive().set_resource_arrival(resource, arrival);
        }
        drop((lending, inserted));
        panics.resume();
        output
    }

    /// Claims a resource for reading.
    ///
    /// # Panics
    /// If it is claimed for writing, or lives on another thread.
    #[inline]
    #[track_caller]
    pub fn resource<T: Resource>(&self) -> Option<Ref<'_, T>> {
        self.get(Entity::RESOURCES).ok()
    }

    /// Claims a resource for writing.
    ///
    /// # Panics
    /// If it is claimed, or lives on another thread.
    #[inline]
    #[track_caller]
    pub fn resource_mut<T: Resource>(&self) -> Option<RefMut<'_, T>> {
        // Not left to `get_mut`: the compiler shows only the call of the function that fails.
        const {
            assert!(
                !Descriptor::of::<T>().label.state,
                "a state cannot be written in place: call `set_state`"
            )
        };
        self.shared.data.get_mut(Entity::RESOURCES).ok()
    }
}
