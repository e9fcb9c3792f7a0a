//! The tags that the world itself acts on.
#![allow(unsafe_code, reason = "their descriptions have options that no derive gives")]

use super::{Component, Describe, Mutable, Stored};

/// A tag for entities that every scope sees, with their descendants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Global;

/// A tag for entities that are asleep. Queries, row systems and indexes skip them, and spend no time
/// on them, unless they name this tag or [`Allow`](crate::Allow) it.
///
/// [`World::disable`](crate::World::disable) gives it to an entity and its descendants.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Health(u32);
///
/// let mut world = World::new();
/// let bear = world.spawn(Health(9));
/// world.disable(bear)?;
/// assert_eq!(world.query::<&Health>().len(), 0);
/// assert_eq!(world.query_filtered::<&Health, With<Disabled>>().len(), 1);
/// assert_eq!(world.get::<Health>(bear)?.0, 9);
/// # Ok::<(), EntityError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Disabled;

/// A tag for entities that are no part of the game, such as a preview of a building. They are in no
/// file, snapshot or packet, they outlive a restore or a load, and they shift no other entity's id.
///
/// It is given at the spawn, and holds for life. Queries, indexes and hooks skip an entity that has
/// it, unless they name a transient component, which this is, or [`Allow`](crate::Allow) it. An entity
/// that is spawned with nothing but transient components is transient without the tag.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Tower;
///
/// let mut world = World::new();
/// let preview = world.spawn((Tower, Transient));
/// assert!(preview.is_transient());
/// assert_eq!(world.query::<&Tower>().len(), 0);
/// assert_eq!(world.query_filtered::<&Tower, Allow<Transient>>().len(), 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transient;

/// [`Disabled`] or [`Transient`]: a tag whose entities are skipped unless they are allowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs no allowing, as nothing skips the entities that have it",
    note = "only `Disabled` and `Transient` can be allowed; to ask for a component, use `With` or `with`"
)]
pub trait Skipped: Component + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Disabled {}
    impl Sealed for super::Transient {}
}

impl Skipped for Disabled {}
impl Skipped for Transient {}

macro_rules! tag {
    ($tag:ident, |$describe:ident| $options:block) => {
        // SAFETY: it has no supertype.
        unsafe impl Stored for $tag {
            const DESCRIBE: Describe<Self> = {
                let $describe =
                    Describe::<Self>::component(stringify!($tag), module_path!(), false)
                        .cloned()
                        .named(concat!("ecs::", stringify!($tag)));
                $options
            };
        }
        impl Component for $tag {}
        impl Mutable for $tag {}
    };
}

tag!(Global, |describe| {
    #[cfg(feature = "serde")]
    let describe = describe.saved();
    describe.neutral()
});
tag!(Disabled, |describe| {
    #[cfg(feature = "serde")]
    let describe = describe.saved().replicated::<false>();
    describe.neutral()
});
tag!(Transient, |describe| {
    // Unlike other transient components it is not sparse: its entities have archetypes of their own.
    let mut describe = describe.transient();
    describe.0.label.sparse = false;
    describe
});
