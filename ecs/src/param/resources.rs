//! Resources as parameters, and what a system is told of their changes.

#![allow(unsafe_code, reason = "lends a resource that the system has claimed")]

use crate::component::ComponentIdx;
use crate::storage::Storage;
use std::ops::{Deref, DerefMut};

/// A resource, for reading. Without it the system is skipped, and the run has a failure.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Resource)] struct Score(u32);
///
/// fn show(score: Res<Score>) {
///     if score.is_changed() {
///         println!("score: {}", score.0);
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.run(show)?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug)]
pub struct Res<'w, T> {
    value: &'w T,
    news: ResourceNews,
}

/// A resource, for writing. Without it the system is skipped, and the run has a failure.
///
/// The resource counts as changed once this is dereferenced mutably.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Resource, PartialEq)] struct Volume(u8);
///
/// let mut world = World::new();
/// world.insert_resource(Volume(7));
/// world.run(|mut volume: ResMut<Volume>| {
///     assert!(!volume.set_if_neq(Volume(7)));     // no reader is told
///     volume.0 += 1;                              // now they are
/// })?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug)]
pub struct ResMut<'w, T> {
    value: &'w mut T,
    version: &'w mut u64,
    news: ResourceNews,
}

impl<'w, T> Res<'w, T> {
    /// # Safety
    /// `resource` is the number of `T`, which is claimed for `'w`.
    #[inline]
    pub(super) unsafe fn claimed(
        storage: &'w Storage,
        resource: ComponentIdx,
        news: ResourceNews,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(Self { value: unsafe { storage.resource(resource)?.cast().as_ref() }, news })
    }
}

impl<'w, T> ResMut<'w, T> {
    /// # Safety
    /// `resource` is the number of `T`, which is claimed for writing for `'w`.
    #[inline]
    pub(super) unsafe fn claimed(
        storage: &'w Storage,
        resource: ComponentIdx,
        news: ResourceNews,
    ) -> Option<Self> {
        let (value, version) = storage.resource_with_version(resource)?;
        // SAFETY: the caller's promise. During a call, only the claimant reaches the version.
        Some(unsafe {
            Self { value: value.cast().as_mut(), version: &mut *version.as_ptr(), news }
        })
    }

    /// Stores `value` unless the resource equals it already, and gives whether it did. If not, the
    /// resource does not count as changed.
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = **self != value;
        if differs {
            **self = value;
        }
        differs
    }
}

macro_rules! reading {
    ($($name:ident)*) => {$(
        impl<T> $name<'_, T> {
            /// Whether the resource was inserted or written since this system last ran, by anyone
            /// else. It is true on the first run, and after a load.
            pub fn is_changed(&self) -> bool {
                self.news >= ResourceNews::Changed
            }

            /// Whether the world has gained the resource since this system last ran. Replacing its
            /// value does not count. It is true on the first run, and after a load.
            pub fn is_added(&self) -> bool {
                self.news == ResourceNews::Added
            }
        }

        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.value
            }
        }
    )*};
}
reading!(Res ResMut);

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        *self.version += 1;
        self.value
    }
}

/// What has happened to a resource since a system last ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResourceNews {
    None,
    Changed,
    Added,
}

/// What a system knows of a resource.
#[derive(Clone, Copy)]
pub(crate) struct ResourceSeen {
    version: u64,
    /// What it has yet to be told of the time before that version.
    untold: ResourceNews,
}

impl ResourceSeen {
    pub const NEVER: Self = Self { version: 0, untold: ResourceNews::Added };

    #[inline]
    pub fn now(storage: &Storage, resource: ComponentIdx) -> Self {
        Self { version: storage.resource_version(resource), untold: ResourceNews::None }
    }

    pub fn except(self, untold: ResourceNews) -> Self {
        Self { untold, ..self }
    }

    #[inline]
    pub fn news(self, storage: &Storage, resource: ComponentIdx) -> ResourceNews {
        self.untold.max(match self.version {
            seen if seen == storage.resource_version(resource) => ResourceNews::None,
            seen if seen < storage.resource_arrival(resource) => ResourceNews::Added,
            _ => ResourceNews::Changed,
        })
    }
}
