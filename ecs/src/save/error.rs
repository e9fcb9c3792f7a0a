//! What saving and loading report.

use crate::component::{ComponentInfo, Descriptor};
use crate::entity::{Entity, EntityError};
use crate::support::sort_seldom;

/// Why a world could not be saved, loaded, copied or restored. It is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum SaveError {
    /// The world holds types that would be lost.
    #[error(
        "the world holds `{}`, which would be lost: mark each `{option}` or `transient` in its \
         `#[component(..)]` or `#[resource(..)]`",
        .types.join("`, `")
    )]
    Unmarked { types: Vec<String>, option: &'static str },
    /// An entity that was to be copied or moved is dead, or is the resource entity.
    #[error(transparent)]
    Entity(EntityError),
    /// A component that was to be copied or moved may hold handles that would not follow.
    #[error(
        "`{component}` may hold handles that cannot be reached, in the `{part}` of the field `{field}`: \
         give that type or the component `MapEntities` (as a bound, for a type parameter), or mark \
         the field `#[entities(skip)]` to copy it as it is"
    )]
    HiddenHandles { component: String, field: String, part: String },
    /// An entity that was to be moved depends on one that would stay.
    #[error(
        "entity {entity} would be despawned on arrival, as its `{relation}` points at one that stays \
         behind: remove that relation first, or move its target instead"
    )]
    WouldDie { entity: Entity, relation: String },
    /// Commands have not been applied yet.
    #[error(
        "the world has {0} waiting commands, which would be lost: put a `SyncPoint` before the \
         system that does this, or do it between runs"
    )]
    WaitingCommands(usize),
    /// A file cannot hold events, and an added system has yet to read some.
    #[error(
        "system `{reader}` has unread events of `{event}`, which a file would lose: save after it has \
         read them, or call `world.mark_transient::<{event}>()`"
    )]
    UnreadEvents { event: String, reader: &'static str },
    /// A file cannot hold a [`Local`](crate::Local), and an added system or a hook has one.
    #[error(
        "`{system}` has a `Local`, which a file would lose: keep that value in a resource that is \
         marked `save`, or take a `Scratch` if no result depends on it"
    )]
    Local { system: &'static str },
    /// [`resource_scope`](crate::World::resource_scope) has taken a resource out of the world.
    #[error("`resource_scope` has lent a resource, which would be lost: do this after it returns")]
    LentResource,
    /// `snapshot` or `restore` was called by a system or a command.
    #[error("a snapshot cannot be taken or restored inside a run: do it between runs")]
    InsideRun,
    /// A transient entity was to be unloaded, or written to a scene's file.
    #[error("entity {0} is transient, so no chunk or file can hold it: leave it out")]
    Transient(Entity),
    /// An ordinary entity has a transient parent.
    #[error(
        "entity {child} would lose its parent {parent}, which is transient: detach it, or spawn it with \
         the tag `Transient` too"
    )]
    TransientParent { child: Entity, parent: Entity },
    /// An ordinary entity has a relation to a transient one.
    #[error(
        "entity {entity} would lose the target of its `{relation}`, as {target} is transient: point it \
         at an ordinary entity, or mark `{relation}` only `transient`"
    )]
    TransientTarget { entity: Entity, relation: String, target: Entity },
    /// An entity that is transient without the tag has gained a component that would be kept.
    #[error(
        "the `{component}` of entity {entity} would be lost, as the entity was spawned with only transient \
         components: give it `{component}` at its spawn to keep it, or the tag `Transient` to drop it"
    )]
    KeptOnTransient { entity: Entity, component: String },
    /// A file of the world would be of no use without a chunk that is in no file.
    #[error(
        "entity {0} is unloaded, and its chunk has never been saved: save or reload the chunk first"
    )]
    UnsavedChunk(Entity),
    /// A chunk is not the one that last took its entities from this world.
    #[error(
        "the chunk is not out of this world: it has been reloaded already, is of an earlier unload, or is \
         of another game; give the one from the last `unload` of its entities"
    )]
    WrongChunk,
    /// A snapshot is from before an unload or a reload.
    #[error(
        "entities were unloaded or reloaded since the snapshot: take a new one after each of those calls"
    )]
    AcrossUnload,
    /// The world is a client's, which has only a view of its server's.
    #[error(
        "the world is a replica, whose entities are its server's: do this on the server, or `clear` it first"
    )]
    Replica,
    /// Two saved types share a name.
    #[error(
        "two types are saved as `{0}`: give one another name with `name = \"..\"` in its \
         attribute, or with `register_as`"
    )]
    NameClash(String),
    /// The file names a type that could be either of two, neither of them known to this world.
    #[error("two types are saved as `{0}`: register the one that the file means")]
    AmbiguousType(String),
    /// The file or snapshot holds a type that this world does not know.
    #[error(
        "unknown type `{0}`: check its spelling (the library's own have a prefix, as `ecs::Global` and \
         `ecs_net::Public` do), register it with `register` or `register_dynamic`, marked `save` or `clone` \
         as it was when saved, or skip it with `ignore_saved`"
    )]
    UnknownType(String),
    /// The file is of a format version that this library does not read.
    #[error(
        "the file has format version {found}, but this library reads versions 1 to {newest}: use a newer keyed-ecs"
    )]
    Version { found: u32, newest: u32 },
    /// The file can be read, but does not describe a world or a scene.
    #[error("the file is not valid: {0}")]
    Invalid(String),
    /// A value would not load as it is.
    #[error("a `{name}` cannot be saved: {why}")]
    Unsavable { name: String, why: String },
    /// Equal worlds could get different checksums from these values.
    #[error("a `{name}` has no checksum: {why}")]
    Incomparable { name: String, why: String },
    /// The format changed values as it wrote a file of version 1.
    #[error(
        "the world had {saved} values that some formats cannot hold (NaN, infinity, `Some` of an empty \
         value), and the file gives {read}: save in a format that holds them, such as \
         `Format::Binary` or postcard, or if you edited them, correct the file's `delicate` count"
    )]
    ValuesChanged { saved: u64, read: u64 },
    /// The serializer failed, or the file cannot be read.
    #[error("{0}")]
    Format(String),
    /// The writer or reader failed.
    #[error("{message}")]
    Io { kind: std::io::ErrorKind, message: String },
}

impl SaveError {
    /// Refuses those of the types that `option` does not cover, unless they are transient.
    pub(crate) fn check_marks<'a>(
        option: &'static str,
        types: impl Iterator<Item = &'a ComponentInfo>,
        covers: fn(&Descriptor) -> bool,
    ) -> Result<(), Self> {
        let unmarked = types.filter(|info| !covers(&info.descriptor) && !info.descriptor.transient);
        let mut types: Vec<_> = unmarked.map(|info| info.name.to_string()).collect();
        sort_seldom(&mut types, Ord::cmp);
        types.dedup();
        if types.is_empty() { Ok(()) } else { Err(Self::Unmarked { types, option }) }
    }
}

#[cfg(feature = "serde")]
impl SaveError {
    pub(super) fn unreadable(name: &str, why: impl std::fmt::Display) -> Self {
        Self::Format(format!("the values of `{name}` cannot be read: {why}"))
    }

    pub(super) fn io(error: std::io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}
