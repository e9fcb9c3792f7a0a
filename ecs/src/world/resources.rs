//! Values that a world has once.

use super::World;
use crate::component::Resource;
use crate::entity::Entity;
use crate::query::{Ref, RefMut};
use crate::support::Values;

impl World {
    /// The entity on which resources are stored. No query or index matches it, and it cannot be
    /// despawned, linked or given components.
    pub fn resource_entity(&self) -> Entity {
        Entity::RESOURCES
    }

    /// Stores a resource, and gives back the one that it replaces.
    #[track_caller]
    pub fn insert_resource<T: Resource>(&mut self, resource: T) -> Option<T> {
        self.replace_resource(Some(Values::from_vec(vec![resource])))
    }

    /// Takes a resource out of the world.
    #[track_caller]
    pub fn remove_resource<T: Resource>(&mut self) -> Option<T> {
        self.replace_resource(None)
    }

    #[track_caller]
    fn replace_resource<T: Resource>(&mut self, value: Option<Values>) -> Option<T> {
        let storage = self.exclusive();
        storage.replace_resource(storage.components.of::<T>(), value)?.pop()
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
        self.get_mut(Entity::RESOURCES).ok()
    }
}
