//! The handle of a component that is reached at run time.

/// A component or resource of one world: a Rust type, or a dynamic one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComponentId {
    pub(super) world: u64,
    pub(super) index: u32,
}
