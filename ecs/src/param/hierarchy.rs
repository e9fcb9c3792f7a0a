//! Reading parents and children.

use crate::entity::Entity;
use crate::storage::Storage;

/// A system parameter that reads the world's parents and children. It conflicts with nothing.
///
/// A dead entity has no parent and no children. An unloaded one is still the parent of its children, but is
/// not listed among its own parent's.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Weight(u32);
/// #[derive(Component)] struct Load(u32);
///
/// fn weigh(carrier: Entity, load: &mut Load, tree: Hierarchy, weights: Query<&Weight>) {
///     let carried = tree.descendants(carrier).filter_map(|item| weights.get(item).ok());
///     load.0 = carried.map(|weight| weight.0).sum();
/// }
///
/// let mut world = World::new();
/// let (mule, bag, coin) = (world.spawn(Load(0)), world.spawn(Weight(5)), world.spawn(Weight(1)));
/// world.set_parent(bag, mule)?;
/// world.set_parent(coin, bag)?;
/// world.run(weigh)?;
/// assert_eq!(world.get::<Load>(mule)?.0, 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Hierarchy<'w>(pub(crate) &'w Storage);

impl<'w> Hierarchy<'w> {
    /// An entity's parent, if it has one.
    #[inline]
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        self.ancestors(child).next()
    }

    /// An entity's children, in the order in which they were attached.
    #[inline]
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> + use<'w> {
        self.entities(parent, self.0.hierarchy.children(parent.index()))
    }

    /// An entity's parent, then that one's, and so on up to the root.
    #[inline]
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'w> {
        let (entities, lineage) = (&self.0.entities, self.0.hierarchy.lineage(entity.index()));
        let exists = entities.exists(entity);
        lineage.skip(1).take_while(move |_| exists).map(|index| entities.id_at(index))
    }

    /// All that is below an entity, depth first: each child is followed by its own descendants.
    #[inline]
    pub fn descendants(&self, root: Entity) -> impl Iterator<Item = Entity> + use<'w> {
        self.entities(root, self.0.hierarchy.descendants(root.index()))
    }

    /// Nothing if `start` is dead, as its index may be another's by now.
    #[inline]
    fn entities<I: Iterator<Item = u32>>(
        &self,
        start: Entity,
        indexes: I,
    ) -> impl Iterator<Item = Entity> + use<'w, I> {
        let entities = &self.0.entities;
        let exists = entities.exists(start);
        indexes.take_while(move |_| exists).filter_map(|index| Some(entities.occupant(index)?.0))
    }
}

impl std::fmt::Debug for Hierarchy<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Hierarchy").finish_non_exhaustive()
    }
}
