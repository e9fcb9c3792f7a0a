//! Parents and children.

use super::World;

use crate::entity::{Entity, EntityError};
use crate::param::Hierarchy;
use crate::storage::change::{Detach, SetParent};

impl World {
    /// Makes `child` the last child of `parent`, in place of any parent that it had.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let (hero, sword) = (world.spawn(()), world.spawn(()));
    /// world.set_parent(sword, hero)?;
    /// assert_eq!(world.parent(sword), Some(hero));
    /// assert!(world.set_parent(hero, sword).is_err());
    /// # Ok::<(), EntityError>(())
    /// ```
    ///
    /// # Errors
    /// If either is dead or the resource entity, or `parent` is `child` or one of its descendants.
    #[inline]
    #[track_caller]
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), EntityError> {
        self.change(SetParent { child, parent })
    }

    /// Takes an entity from its parent, if it has one. It keeps its own descendants.
    #[track_caller]
    pub fn detach(&mut self, child: Entity) -> Result<(), EntityError> {
        self.change(Detach(child))
    }

    /// An entity's parent. `None` if it has none, or is dead.
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        Hierarchy(self.storage()).parent(child)
    }

    /// Whether [`children`](Self::children) would list any, without listing them.
    pub fn has_children(&self, parent: Entity) -> bool {
        Hierarchy(self.storage()).children(parent).next().is_some()
    }

    /// An entity's children, in the order in which they were attached. The list is a copy, so the
    /// world can be changed while it is read. In a system, take a [`Hierarchy`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// let mut world = World::new();
    /// let [ship, gun, engine, shell] = [(); 4].map(|()| world.spawn(()));
    /// world.set_parent(engine, ship)?;
    /// world.set_parent(gun, ship)?;
    /// world.set_parent(shell, gun)?;
    /// assert!(world.children(ship).eq([engine, gun]));
    /// assert!(world.descendants(ship).eq([engine, gun, shell]));
    /// assert!(world.ancestors(shell).eq([gun, ship]));
    /// # Ok::<(), EntityError>(())
    /// ```
    pub fn children(
        &self,
        parent: Entity,
    ) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + use<> {
        copied(Hierarchy(self.storage()).children(parent))
    }

    /// An entity's parent, then that one's, and so on up to the root. The list is a copy.
    pub fn ancestors(
        &self,
        entity: Entity,
    ) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + use<> {
        copied(Hierarchy(self.storage()).ancestors(entity))
    }

    /// All that is below an entity, depth first: each child is followed by its own descendants. The
    /// list is a copy.
    pub fn descendants(
        &self,
        root: Entity,
    ) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + use<> {
        copied(Hierarchy(self.storage()).descendants(root))
    }
}

fn copied(entities: impl Iterator<Item = Entity>) -> smallvec::IntoIter<[Entity; 8]> {
    smallvec::SmallVec::from_iter(entities).into_iter()
}
