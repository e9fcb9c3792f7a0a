//! What dynamic calls report.

use super::{ComponentId, IndexId, Schema, ValueError};
use crate::entity::{Entity, EntityError};

/// Why a dynamic call was refused. The world is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum DynamicError {
    /// The entity is dead, or is the resource entity.
    #[error(transparent)]
    Entity(#[from] EntityError),
    /// The entity lacks the component.
    #[error("entity {entity} has no `{component}`: insert it first")]
    Missing { entity: Entity, component: String },
    /// The id was given by another world.
    #[error("{0:?} is not a component of this world: register it here, or find it by name")]
    ForeignComponent(ComponentId),
    /// The id was given by another world, or its index was dropped. For `drop_index`, also that
    /// of an `#[index]`.
    #[error("{0:?} is not an index of this world, or was dropped: declare it here")]
    ForeignIndex(IndexId),
    /// The id is of a Rust type.
    #[error("`{0}` is a Rust type, and has no `Value`: use the typed call, or `reflect`")]
    NotDynamic(String),
    /// A value does not fit its schema.
    #[error("wrong value for `{component}`: {error}")]
    WrongValue { component: String, error: ValueError },
    /// A type's `Deserialize`, or a dynamic component's schema, does not take a reflected value.
    #[error("wrong value for `{component}`: {reason}")]
    Refused { component: String, reason: String },
    /// An edit concerns a field whose own type may hold more than its serde code carries.
    #[error(
        "the edit might reset what serde skips inside `{0}`: give that field's type `Debug` (as a bound, \
         for a type parameter) to show that nothing is lost, or move the skipped part to a field of the \
         component itself, where it is kept"
    )]
    WouldReset(&'static str),
    /// A type's `Serialize` failed.
    #[error("`{component}` cannot be read, as its `Serialize` fails: {reason}")]
    Unreadable { component: String, reason: String },
    /// The type is not marked `save`, or is `Parent`.
    #[error(
        "`{0}` cannot be written by id: mark a type of yours `save`, and change `Parent` with `set_parent`"
    )]
    ReadOnly(String),
    /// The name is in use.
    #[error("the name `{0}` is taken by another component: choose another, or use `component_id`")]
    NameTaken(String),
    /// The schema nests too deeply.
    #[error("the schema of `{0}` nests more than {depth} deep: flatten it", depth = Schema::MAX_DEPTH)]
    TooDeep(String),
    /// The thread's name is empty or holds a NUL.
    #[error("{0:?} cannot name a thread: use a name that is not empty and has no NUL")]
    BadThreadName(String),
    /// The world has as many component types as it can hold.
    #[error("`{0}` cannot be registered: a world holds about a million component types")]
    TooManyComponents(String),
    /// More values were given than the key has parts, or too few for a whole key.
    #[error("the key of index `{index}` has {parts} parts, but {given} were given")]
    WrongLength { index: String, parts: usize, given: usize },
    /// The index cannot answer the call.
    #[error(
        "index `{index}` needs the option `{option}` for this call: declare it with `.{option}()`"
    )]
    NeedsOption { index: String, option: &'static str },
    /// No option would let the index answer the call.
    #[error("index `{index}` cannot answer this call: {why}")]
    Unanswerable { index: String, why: &'static str },
    /// A spatial index was not given one value for each part before its place.
    #[error(
        "index `{index}` has {parts} parts before its place, but {given} were given: give them all to `among`"
    )]
    WrongGroup { index: String, parts: usize, given: usize },
    /// A value is no point of the index.
    #[error("a point in index `{index}` is a Tuple of {dimensions} numbers, but {found} was given")]
    NotAPoint { index: String, dimensions: usize, found: String },
}
