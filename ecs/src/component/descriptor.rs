//! The constant that describes a stored type. Its constructors demand the traits that each option
//! needs, so a description cannot be wrong and the derives need no `unsafe`.

use super::{Component, ComponentIdx, Dynamic, Encoder, Outline, Stored};
use crate::entity::{MapEntities, Visit};
use crate::key::Key;
use crate::support::{CloneInto, Item, Values, meets_bound};
use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

/// The thread name that means the world's own.
pub(crate) const WORLD_THREAD: &str = "world";

/// What the compile-time rules know of a type.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub(crate) name: &'static str,
    /// A hash of where the type is declared. Constants cannot compare `TypeId`s.
    pub(crate) fingerprint: u64,
    /// Other types share the fingerprint.
    pub(crate) generic: bool,
    pub(crate) id: TypeId,
    pub(crate) type_name: fn() -> &'static str,
    pub(crate) thread: Option<&'static str>,
    /// Of `Dynamic` itself: that some of the components which it stands for are.
    pub(crate) sparse: bool,
    /// It is a state, which nothing may write in place.
    pub(crate) state: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Component,
    Resource,
}

/// A stored type, without the type.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    pub(crate) label: Label,
    pub(crate) kind: Kind,
    pub(crate) item: Item,
    pub(crate) key: Option<Encoder>,
    /// For `each(..)`.
    pub(crate) elements: Option<Encoder>,
    /// Of the first value.
    pub(crate) outline: Option<fn(&Values) -> Outline>,
    /// Of the first value, if the component is a label.
    pub(crate) label_text: Option<fn(&Values) -> String>,
    pub(crate) clone: Option<CloneInto>,
    /// Whether it is `Copy`. It says no for a type that is neither cloned nor saved.
    pub(crate) is_copy: fn() -> bool,
    /// `None` if it plainly holds none.
    pub(crate) handles: Option<fn(Visit<'_, Values>)>,
    #[cfg(feature = "serde")]
    pub(crate) codec: Option<&'static super::Codec>,
    /// Of the first value.
    #[cfg(feature = "serde")]
    pub(crate) fields: Option<fn(&mut Values) -> Vec<super::FieldMut<'_>>>,
    #[cfg(feature = "serde")]
    pub(crate) holds_hash_set: bool,
    /// The forms that it had before, oldest first.
    #[cfg(feature = "serde")]
    pub(crate) was: &'static [super::Form],
    #[cfg(feature = "serde")]
    pub(crate) replication: Option<&'static super::Replication>,
    /// It is a resource whose world is to be a replica.
    pub(crate) makes_replica: bool,
    pub(crate) transient: bool,
    /// It has no say in whether an entity is transient.
    pub(crate) neutral: bool,
    pub(crate) state: Option<&'static super::StateInfo>,
    /// The state whose `DespawnOnExit` it is.
    pub(crate) tied_to: Option<fn() -> &'static Descriptor>,
    /// A function, as components may require each other.
    pub(crate) requires: Option<fn() -> Vec<Required>>,
    /// Gives the calls that clean it up, whose type is of a higher layer.
    pub(crate) relation: Option<fn() -> &'static dyn std::any::Any>,
    pub(crate) name: Option<&'static str>,
}

meets_bound!(is_copy: Copy);

fn no() -> bool {
    false
}

impl Descriptor {
    /// The descriptor of `T`.
    #[inline]
    pub const fn of<T: Stored>() -> &'static Self {
        const { &T::DESCRIBE.0 }
    }

    /// Whether a value must be read each time, though it was not handed out mutably: it may change behind
    /// a `&T`, or may not be shared between threads.
    pub(crate) fn is_volatile(&self) -> bool {
        let is_all_key = self.key.is_some_and(|key| !key.facts.is_refused() && !key.facts.partial);
        let is_bare = self.item.size() == 0 && !self.item.needs_drop();
        self.label.thread.is_some()
            || !(is_all_key || is_bare || self.is_dynamic() || (self.is_copy)())
    }

    #[inline]
    pub(crate) fn is_dynamic(&self) -> bool {
        self.item.id == TypeId::of::<Dynamic>()
    }

    pub(crate) const fn is_saved(&self) -> bool {
        #[cfg(feature = "serde")]
        return self.codec.is_some();
        #[cfg(not(feature = "serde"))]
        false
    }

    /// Whether it is transient, and neither files nor snapshots hold it.
    pub(crate) const fn is_cosmetic(&self) -> bool {
        self.transient && self.clone.is_none() && !self.is_saved()
    }

    #[inline]
    pub(crate) const fn is_sparse(&self) -> bool {
        self.label.sparse && matches!(self.kind, Kind::Component)
    }
}

/// A required component, and the value that it arrives with.
#[derive(Clone)]
pub struct Required {
    pub(super) origin: Origin,
    make: Arc<dyn Fn(usize) -> Values + Send + Sync>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    OfType(&'static Descriptor),
    Given(ComponentIdx),
}

impl Required {
    /// `value` is called for each entity.
    pub fn of<T: Component>(value: fn() -> T) -> Self {
        let make = move |count| {
            let mut values = Values::empty(Descriptor::of::<T>().item);
            let mut append = values.appender(count);
            for _ in 0..count {
                append(value());
            }
            drop(append);
            values
        };
        Self { origin: Origin::OfType(Descriptor::of::<T>()), make: Arc::new(make) }
    }

    pub(crate) fn dynamic(component: ComponentIdx, value: Dynamic) -> Self {
        let make = move |count| Values::from_vec(vec![value.clone(); count]);
        Self { origin: Origin::Given(component), make: Arc::new(make) }
    }

    /// `None` for a dynamic component.
    pub(super) fn descriptor(&self) -> Option<&'static Descriptor> {
        match self.origin {
            Origin::OfType(descriptor) => Some(descriptor),
            Origin::Given(..) => None,
        }
    }

    /// So many values.
    pub(crate) fn make(&self, count: usize) -> Values {
        (self.make)(count)
    }
}

impl std::fmt::Debug for Required {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.origin.fmt(f)
    }
}

/// A [`Descriptor`] that is known to be `T`'s.
pub struct Describe<T>(pub(crate) Descriptor, PhantomData<fn(T) -> T>);

impl<T: 'static> Describe<T> {
    pub(super) const IS_COPY: fn() -> bool = is_copy::<T>;

    /// A component that any thread may use. It is told from others by its name, its module, and
    /// where this is called.
    #[track_caller]
    pub const fn component(name: &'static str, module: &str, generic: bool) -> Self
    where
        T: Send + Sync,
    {
        Self::new(name, module, generic, None)
    }

    /// A component that is borrowed only on the named thread.
    #[track_caller]
    pub const fn pinned(
        name: &'static str,
        module: &str,
        generic: bool,
        thread: &'static str,
    ) -> Self
    where
        T: Send,
    {
        Self::new(name, module, generic, Some(thread))
    }

    /// A component that never leaves the world's home thread.
    #[track_caller]
    pub const fn local(name: &'static str, module: &str, generic: bool) -> Self {
        Self::new(name, module, generic, Some(WORLD_THREAD))
    }

    #[track_caller]
    const fn new(
        name: &'static str,
        module: &str,
        generic: bool,
        thread: Option<&'static str>,
    ) -> Self {
        let site = std::panic::Location::caller();
        let position = (site.line() as u64) << 32 | site.column() as u64;
        let fingerprint = hash(hash(hash(position, site.file()), module), name);
        let id = TypeId::of::<T>();
        let type_name = std::any::type_name::<T>;
        let descriptor = Descriptor {
            label: Label {
                name,
                fingerprint,
                generic,
                id,
                type_name,
                thread,
                sparse: false,
                state: false,
            },
            kind: Kind::Component,
            item: Item::of::<T>(),
            key: None,
            elements: None,
            outline: None,
            label_text: None,
            clone: None,
            is_copy: no,
            handles: None,
            #[cfg(feature = "serde")]
            codec: None,
            #[cfg(feature = "serde")]
            fields: None,
            #[cfg(feature = "serde")]
            holds_hash_set: false,
            #[cfg(feature = "serde")]
            was: &[],
            #[cfg(feature = "serde")]
            replication: None,
            makes_replica: false,
            transient: false,
            neutral: false,
            state: None,
            tied_to: None,
            requires: None,
            relation: None,
            name: None,
        };
        Self(descriptor, PhantomData)
    }

    /// It is a resource instead.
    pub const fn resource(mut self) -> Self {
        self.0.kind = Kind::Resource;
        self
    }

    /// Indexes declared at run time can read it.
    pub const fn keyed(mut self) -> Self
    where
        T: Key,
    {
        self.0.key = Some(Encoder::of::<T>());
        self
    }

    /// Reflection shows the fields that its derive lists.
    pub const fn outlined(mut self, outline: fn(&Values) -> Outline) -> Self {
        self.0.outline = Some(outline);
        self
    }

    /// Snapshots copy it.
    pub const fn cloned(mut self) -> Self
    where
        T: Clone,
    {
        self.0.is_copy = Self::IS_COPY;
        self.0.clone = Some(Values::clone_into::<T>);
        self
    }

    /// Saves write it.
    #[cfg(feature = "serde")]
    pub const fn saved(mut self) -> Self
    where
        T: serde::Serialize + serde::de::DeserializeOwned,
    {
        self.0.is_copy = Self::IS_COPY;
        self.0.codec = Some(const { &super::Codec::of::<T>() });
        self
    }

    /// An edit through reflection leaves alone the fields that it does not concern.
    #[cfg(feature = "serde")]
    pub const fn with_fields(mut self) -> Self
    where
        T: super::ListFields,
    {
        fn fields<T: super::ListFields + 'static>(values: &mut Values) -> Vec<super::FieldMut<'_>> {
            values.as_mut_slice::<T>()[0].fields()
        }
        self.0.holds_hash_set = T::HOLDS_HASH_SET;
        self.0.fields = Some(fields::<T>);
        self
    }

    /// Files may hold one of these earlier forms. Each leads to the next, and the last to `T`.
    #[cfg(feature = "serde")]
    pub const fn was(mut self, forms: &'static [super::Form]) -> Self {
        self.0.was = forms;
        self
    }

    /// Saves and snapshots may leave it out. It is sparse, so that it leaves the order of rows alone.
    pub const fn transient(mut self) -> Self {
        self.0.transient = true;
        self.sparse()
    }

    /// A world that has this resource spawns only transient entities.
    pub const fn replica(mut self) -> Self {
        self.0.makes_replica = true;
        self
    }

    pub(crate) const fn neutral(mut self) -> Self {
        self.0.neutral = true;
        self
    }

    /// Adding or removing it moves no row.
    pub const fn sparse(mut self) -> Self {
        self.0.label.sparse = true;
        self
    }

    /// These arrive with it.
    pub const fn requires(mut self, list: fn() -> Vec<Required>) -> Self {
        self.0.requires = Some(list);
        self
    }

    /// Saves and `component_id` know it by this name.
    pub const fn named(mut self, name: &'static str) -> Self {
        self.0.name = Some(name);
        self
    }
}

impl<T: MapEntities + 'static> Describe<T> {
    pub(crate) const MAP_VALUES: fn(Visit<'_, Values>) = |visit| match visit {
        Visit::Type(survey) => T::survey(survey),
        Visit::Value(values, map) => values.as_mut_slice::<T>().map_entities(map),
    };

    /// Scenes replace its handles.
    pub(crate) const fn mapped(mut self) -> Self {
        self.0.handles = Some(Self::MAP_VALUES);
        self
    }
}

/// FNV-1a, which constants can compute. A step before the text keeps one from running into the
/// next.
const fn hash(mut state: u64, text: &str) -> u64 {
    const PRIME: u64 = 0x100_0000_01b3;
    let mut rest = text.as_bytes();
    state = state.wrapping_mul(PRIME);
    while let [byte, tail @ ..] = rest {
        (state, rest) = ((state ^ *byte as u64).wrapping_mul(PRIME), tail);
    }
    state
}
