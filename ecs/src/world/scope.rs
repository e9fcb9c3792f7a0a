//! The world as one entity sees it.

use super::World;
use crate::component::{Mutable, Stored};
use crate::entity::{Entity, EntityError};
use crate::index::{Index, Lookup};
use crate::query::{PlainFilter, Query, QueryOne, Ref, RefMut, Row};
use crate::storage::Visibility;

/// The part of a world that one entity sees: itself, its descendants, and every entity tagged
/// [`Global`](crate::Global) with their descendants.
///
/// Its calls are the [`World`]'s, and claim and panic as those do. A query costs in proportion to
/// the scope, but claims whole archetypes.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Lamp;
///
/// let mut world = World::new();
/// let (hall, _street_lamp) = (world.spawn(()), world.spawn(Lamp));
/// world.spawn_child(hall, Lamp)?;
/// assert_eq!(world.scope(hall)?.query::<&Lamp>().len(), 1);
/// # Ok::<(), EntityError>(())
/// ```
pub struct Scope<'w> {
    world: &'w World,
    visibility: Visibility,
}

impl World {
    /// What `root` sees. In a system, use `within` on a query or a lookup.
    pub fn scope(&self, root: Entity) -> Result<Scope<'_>, EntityError> {
        self.storage().entities.locate_ordinary(root)?;
        Ok(Scope { world: self, visibility: Visibility::new(root) })
    }
}

impl<'w> Scope<'w> {
    /// The entity whose scope this is.
    pub fn root(&self) -> Entity {
        self.visibility.root
    }

    /// Whether an entity is alive and visible.
    pub fn contains(&self, entity: Entity) -> bool {
        self.check(entity).is_ok()
    }

    fn check(&self, entity: Entity) -> Result<(), EntityError> {
        let storage = self.world.storage();
        let visible = self.visibility.sees(storage, storage.entities.locate(entity)?);
        visible.then_some(()).ok_or(EntityError::NotVisible { entity, scope: self.root() })
    }

    /// See [`World::get`].
    #[track_caller]
    pub fn get<T: Stored>(&self, entity: Entity) -> Result<Ref<'w, T>, EntityError> {
        self.check(entity)?;
        self.world.get(entity)
    }

    /// See [`World::get_mut`].
    #[track_caller]
    pub fn get_mut<T: Mutable>(&self, entity: Entity) -> Result<RefMut<'w, T>, EntityError> {
        self.check(entity)?;
        self.world.get_mut(entity)
    }

    /// See [`World::query_one`].
    #[track_caller]
    pub fn query_one<Q: Row>(&self, entity: Entity) -> Result<QueryOne<'w, Q>, EntityError> {
        self.check(entity)?;
        self.world.query_one(entity)
    }

    /// See [`World::query`].
    #[track_caller]
    pub fn query<Q: Row>(&self) -> Query<'w, Q> {
        self.query_filtered()
    }

    /// See [`World::query_filtered`].
    #[track_caller]
    pub fn query_filtered<Q: Row, F: PlainFilter>(&self) -> Query<'w, Q, F> {
        self.world.shared.data.query(Some(self.root()))
    }

    /// See [`World::lookup`]. A member that is hidden by one outside the scope stays hidden.
    #[track_caller]
    pub fn lookup<I: Index, Q: Row>(&self) -> Lookup<'w, I, Q> {
        self.lookup_filtered()
    }

    /// See [`World::lookup_filtered`].
    #[track_caller]
    pub fn lookup_filtered<I: Index, Q: Row, F: PlainFilter>(&self) -> Lookup<'w, I, Q, F> {
        Lookup::new(&self.world.shared.data, &self.world.shared.indexes, Some(self.root()))
    }
}

impl std::fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let root = self.world.labelled(self.root());
        f.debug_struct("Scope").field("root", &format_args!("{root}")).finish()
    }
}
