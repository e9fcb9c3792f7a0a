//! What calls on an entity report.

use super::Entity;

/// Why a call on an entity was refused. The world is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum EntityError {
    /// The handle is of no live entity.
    #[error("entity {0} is dead: it was despawned, or its spawn command is not applied yet")]
    Dead(Entity),
    /// The entity is in a chunk that is out of the world, or out of a client's view.
    #[error(
        "entity {0} is unloaded, or out of a client's view: test it with `contains`, or bring it back \
         with `reload` or the server's `show`"
    )]
    Unloaded(Entity),
    /// The tag `Transient` was to be inserted or removed.
    #[error(
        "entity {0} cannot gain or lose the tag `Transient`, which holds for life: give the tag when \
         the entity is spawned"
    )]
    TransientForLife(Entity),
    /// A replica was to be despawned, moved or given another parent.
    #[error(
        "entity {0} is a replica, which only its server despawns or links: send the server a message"
    )]
    Replica(Entity),
    /// The entity lacks a component.
    #[error("entity {entity} has no `{component}`: insert it first, or ask for an `Option`")]
    Missing { entity: Entity, component: &'static str },
    /// The entity has what the query reads, but its filter leaves it out.
    #[error(
        "entity {0} does not pass the query's filter; if it is `Disabled` or `Transient`, add `Allow`"
    )]
    Filtered(Entity),
    /// The entity is outside the scope.
    #[error(
        "entity {entity} is not visible in the scope of {scope}: make it a descendant, or tag it \
         `Global`"
    )]
    NotVisible { entity: Entity, scope: Entity },
    /// One entity was asked for twice, mutably.
    #[error("entity {0} is listed twice: `get_disjoint_mut` takes different entities")]
    Repeated(Entity),
    /// The link would close a cycle.
    #[error(
        "entity {child} cannot be a child of {parent}, which is itself or its descendant: that is \
         a cycle, so detach {parent} first"
    )]
    Cycle { child: Entity, parent: Entity },
    /// The call does not apply to the resource entity.
    #[error(
        "entity {0} is the resource entity, which holds only resources and is never despawned, \
         queried or linked: use the world's resource calls"
    )]
    ResourceEntity(Entity),
}
