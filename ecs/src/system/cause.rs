//! Why a hook is called.

/// Why a finalizer is called.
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
}
