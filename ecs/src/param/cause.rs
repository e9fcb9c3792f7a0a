//! Why a hook is called.

/// Why an initializer, a finalizer or an observer is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The entity, or one of its ancestors, is being despawned.
    Despawned,
    /// A component that the finalizer needs is being removed.
    Removed,
    /// A component in the finalizer's `not` is being inserted.
    Excluded,
    /// The world is being cleared.
    Cleared,
    /// The world is being dropped.
    WorldDropped,
    /// `insert` overwrites a component of the row, and the hook has the option `replaced`.
    Replaced,
    /// The entity has been spawned.
    Spawned,
    /// A component that the initializer needs has been inserted.
    Inserted,
    /// A component in the initializer's `not` has been removed.
    Included,
    /// The entity matched already when the initializer was added.
    Existing,
    /// A load or a restore drops a transient value that the finalizer reads, or has made the entity
    /// match an initializer whose `not` names one.
    Rewound,
    /// The entity is a replica, and has left the view of its client.
    Hidden,
    /// An observer's event has been triggered.
    Triggered,
}
