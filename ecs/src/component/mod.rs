//! What a world knows of the types that it stores.

mod bundle;
#[cfg(feature = "serde")]
mod codec;
mod descriptor;
mod encoder;
#[cfg(feature = "serde")]
mod fields;
mod idx;
mod label_text;
mod makeup;
mod outline;
mod part;
mod pinned;
mod reader;
mod registry;
#[cfg(feature = "serde")]
mod replication;

mod short_name;
mod state;
mod tags;

pub use bundle::{Bundle, BundleTree};
pub(crate) use bundle::{BundleInfo, Unchecked};
#[cfg(feature = "serde")]
pub(crate) use codec::{Codec, DynamicForm, Parser};
#[cfg(feature = "serde")]
pub use codec::{Form, SavedType};
pub use descriptor::{Describe, Descriptor, Label, Required};
pub(crate) use descriptor::{Kind, WORLD_THREAD};
pub use encoder::Encoder;
pub(crate) use encoder::Targets;
#[cfg(feature = "serde")]
pub use fields::{AsDebug, AsSerialize, FieldMut, ListFields};
pub(crate) use idx::ComponentIdx;
pub use label_text::{LabelSource, LabelsByField, NoField};
pub(crate) use makeup::Makeup;
pub use outline::{KeyField, KeyValue, Outline};
pub(crate) use part::{Destination, PartReader, Readable, Rows};
pub(crate) use pinned::on_thread_of;
pub use reader::{Combines, Reader};
pub(crate) use registry::{ComponentInfo, Registry};
#[cfg(feature = "serde")]
pub use replication::ReplicatedType;
#[cfg(feature = "serde")]
pub(crate) use replication::Replication;
#[cfg(feature = "serde")]
pub(crate) use short_name::short_name;
pub(crate) use state::StateInfo;
pub use state::{DespawnOnExit, State, StateValue};
pub use tags::{Disabled, Global, Skipped, Transient};

use crate::entity::{Entity, Map, MapEntities};
use crate::key::{Facts, Key, Schema, Sink, Value};

/// A [`Component`](trait@Component), a [`Resource`](trait@Resource) or [`Parent`].
///
/// # Safety
/// Derive it. Holders are covariant, so a type and its supertypes must agree on whether they are
/// sparse, as they do under one impl.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it"
)]
#[allow(unsafe_code, reason = "holders rely on it")]
pub unsafe trait Stored: Sized + 'static {
    #[doc(hidden)]
    const DESCRIBE: Describe<Self>;
}

/// Data that an entity can have, and that users can insert, write and remove. Derive it with
/// [`Component`](derive@crate::Component).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it; a resource is reached with `Res` or `ResMut`"
)]
pub trait Component: Mutable {}

/// A [`Component`](trait@Component), or [`Parent`]: what a query can read, and a filter or an index
/// can name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it; a resource is reached with `Res` or `ResMut`"
)]
pub trait AnyComponent: Stored {}

#[diagnostic::do_not_recommend]
impl<T: Component> AnyComponent for T {}

/// Data that a world has once. Derive it with [`Resource`](derive@crate::Resource).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to it; a component is reached with a `Query`"
)]
pub trait Resource: Mutable {}

/// A stored type that users may insert, remove and write: every one but [`Parent`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component that can be inserted, removed or written",
    note = "add `#[derive(Component)]` to it"
)]
pub trait Mutable: Stored {}

/// An entity's parent. Only `set_parent` and `detach` change it. As a key part, it is looked up
/// by a plain [`Entity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Parent(pub Entity);

impl Parent {
    /// The parent.
    pub fn get(&self) -> Entity {
        self.0
    }
}

impl std::ops::Deref for Parent {
    type Target = Entity;

    fn deref(&self) -> &Entity {
        &self.0
    }
}

#[allow(unsafe_code, reason = "it is implemented by hand")]
// SAFETY: it has no supertype.
unsafe impl Stored for Parent {
    const DESCRIBE: Describe<Self> = {
        let keyed = Describe::component("Parent", module_path!(), false).keyed().cloned().mapped();
        #[cfg(feature = "serde")]
        let keyed = keyed.saved().replicated::<false>();
        keyed.named("ecs::Parent").neutral()
    };
}

#[diagnostic::do_not_recommend]
impl AnyComponent for Parent {}

/// Nothing implements it. As a bound of the impls below, it words the error for [`Parent`].
#[diagnostic::on_unimplemented(
    message = "`Parent` is a component that only the hierarchy changes",
    label = "cannot be inserted, removed or written",
    note = "change it with `set_parent` and `detach`",
    note = "a generic function that only reads or filters can take `T: AnyComponent`"
)]
pub trait ChangedFreely {}

#[doc(hidden)]
impl Mutable for Parent where for<'a> &'a mut Self: ChangedFreely {}
#[doc(hidden)]
impl Component for Parent where for<'a> &'a mut Self: ChangedFreely {}

impl MapEntities for Parent {
    fn map_entities(&mut self, map: Map<'_>) {
        self.0.map_entities(map);
    }
}

impl Key for Parent {
    const FACTS: Facts = Entity::FACTS;

    fn schema() -> Schema {
        Entity::schema()
    }

    #[inline]
    fn encode<S: Sink>(&self, sink: &mut S) {
        self.0.encode(sink);
    }
}

/// What the column of a dynamic component holds.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[repr(transparent)]
pub(crate) struct Dynamic(pub Value);

#[allow(unsafe_code, reason = "it is implemented by hand")]
// SAFETY: it has no supertype.
unsafe impl Stored for Dynamic {
    const DESCRIBE: Describe<Self> =
        Describe::component("dynamic value", module_path!(), false).mapped().sparse();
}

impl MapEntities for Dynamic {
    fn map_entities(&mut self, map: Map<'_>) {
        self.0.map_entities(map);
    }
}

impl Component for Dynamic {}
impl Mutable for Dynamic {}
