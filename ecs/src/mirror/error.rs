//! What mirroring reports.

use crate::entity::Entity;

/// Why a value could not be sent, or could not be given to a replica.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum MirrorError {
    /// The world has a marked type that is not among those given, as [`Type::all`](super::Type::all) lacks generic ones.
    #[error("`{0}` is marked `replicate`, but the protocol lacks it: add it with `with::<{0}>()`")]
    Unlisted(String),
    /// A type's `Serialize` failed.
    #[error("a `{name}` cannot be sent: {why}")]
    Unwritable { name: String, why: String },
    /// Some bytes are no value of their type.
    #[error("a `{name}` cannot be read: {why}")]
    Unreadable { name: String, why: String },
    /// The world has ordinary entities that are not the original's.
    #[error(
        "the world has ordinary entities of its own, such as {0}, whose ids the server needs: despawn them, \
         or spawn them after inserting `Client`"
    )]
    OwnEntities(Entity),
    /// The commands may have been given ordinary ids.
    #[error("the world has waiting commands: apply them before it becomes a replica")]
    WaitingCommands,
    /// An id is past the limit.
    #[error("entity {entity} is past the limit of {most} ids: raise it with `Protocol::most_ids`")]
    TooManyIds { entity: Entity, most: u32 },
    /// The calls describe nothing that a world can hold.
    #[error("entity {0} cannot have what it is given")]
    Impossible(Entity),
    /// The replica was cleared.
    #[error(
        "the world has lost its replicas, as after `clear`: insert a new `Client`, and connect again"
    )]
    Cleared,
}
