//! The mark `replicate`.

use super::{Codec, Describe, Descriptor};
use serde::{Serialize, de::DeserializeOwned};

#[derive(Debug)]
pub(crate) struct Replication {
    pub codec: Codec,
    /// Whether only an entity's owner gets it.
    pub is_private: bool,
}

/// A type that is marked `replicate` and is not generic. Its derive submits it.
pub struct ReplicatedType(pub &'static Descriptor);

inventory::collect!(ReplicatedType);

impl<T: 'static> Describe<T> {
    /// Servers send it to their clients, or if it is `PRIVATE`, to one.
    pub const fn replicated<const PRIVATE: bool>(mut self) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        self.0.is_copy = Self::IS_COPY;
        self.0.replication =
            Some(const { &Replication { codec: Codec::of::<T>(), is_private: PRIVATE } });
        self
    }
}
