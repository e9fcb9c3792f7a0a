//! Parents and children.

use super::World;

use crate::entity::{Entity, EntityError};
use crate::storage::change::{Detach, SetParent};

impl World {
    /// Makes `child` a child of `parent`, in place of any parent that it had.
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
        let storage = self.storage();
        storage.entities.locate(child).ok()?;
        Some(storage.entities.occupant(storage.hierarchy.parent(child.index())?)?.0)
    }

    /// Whether an entity is alive and has a child. It takes constant time.
    pub fn has_children(&self, parent: Entity) -> bool {
        self.contains(parent) && self.storage().hierarchy.has_children(parent.index())
    }

    /// An entity's children, in entity order. The list is a copy, and does not borrow the world.
    pub fn children(
        &self,
        parent: Entity,
    ) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + use<> {
        let storage = self.storage();
        let mut indexes = Default::default();
        if storage.entities.contains(parent) {
            storage.hierarchy.children_into(parent.index(), &mut indexes);
        }
        let children = indexes.into_iter().filter_map(|index| storage.entities.occupant(index));
        children.map(|child| child.0).collect::<smallvec::SmallVec<[_; 8]>>().into_iter()
    }
}
