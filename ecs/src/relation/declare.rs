//! What `#[relation]` implements, and the calls that the world makes without knowing the type.

#![allow(missing_docs, reason = "only the macro names these")]
#![allow(unsafe_code, reason = "reaches values through column pointers")]

use crate::component::{Component, Describe, Descriptor, Reader, Targets};
use crate::entity::Entity;
use crate::index::{Blueprint, DeclaredKey, Index, KeyValues};
use crate::storage::Components;
use std::any::Any;
use std::marker::PhantomData;

/// What becomes of an entity whose target is despawned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnDespawn {
    Remove,
    Despawn,
}

/// A component that is declared with [`#[relation]`](macro@crate::relation), for generic code.
///
/// ```
/// use ecs::{Relation, prelude::*};
///
/// #[relation] #[derive(Component)] struct Likes(Vec<Entity>);
///
/// fn is_mutual<R: Relation>(world: &World, one: Entity) -> bool {
///     let (relation, sources) = (world.get::<R>(one).unwrap(), world.lookup::<R, Entity>());
///     sources.find(one).any(|source| relation.targets().contains(&source))
/// }
///
/// let mut world = World::new();
/// let ada = world.spawn(());
/// let bob = world.spawn(Likes(vec![ada]));
/// world.insert(ada, Likes(vec![bob]))?;
/// assert!(is_mutual::<Likes>(&world, ada));
/// # Ok::<(), EntityError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "put `#[relation]` on the component"
)]
pub trait Relation:
    Component
    + Index<Key = DeclaredKey<Self, false, false, false, true, ()>>
    + KeyValues<(Entity, ()), Entity>
{
    /// The entities that it points at.
    fn targets(&self) -> &[Entity];
}

#[diagnostic::do_not_recommend]
impl<T> Relation for T
where
    T: Relates
        + Component
        + Index<Key = DeclaredKey<T, false, false, false, true, ()>>
        + KeyValues<(Entity, ()), Entity>,
{
    #[inline]
    fn targets(&self) -> &[Entity] {
        self.field().targets()
    }
}

/// Soundness does not rest on it: a wrong one only leaves handles dangling.
pub trait Relates: Index + Sized {
    type Field: TargetField;
    const ON_DESPAWN: OnDespawn;

    fn field(&self) -> &Self::Field;
    fn field_mut(&mut self) -> &mut Self::Field;
}

#[diagnostic::on_unimplemented(
    message = "a relation cannot point through `{Self}`",
    label = "needs to be `Entity`, `Option<Entity>` or `Vec<Entity>`",
    note = "to keep other data beside the target, add fields and mark this one `#[target]`"
)]
pub trait TargetField: 'static {
    /// Whether it can be without a target. Otherwise the component goes with it.
    const CAN_BE_EMPTY: bool = true;

    fn targets(&self) -> &[Entity];
    fn forget(&mut self, _is_gone: &dyn Fn(Entity) -> bool) {}
}

impl TargetField for Entity {
    const CAN_BE_EMPTY: bool = false;

    #[inline]
    fn targets(&self) -> &[Entity] {
        std::slice::from_ref(self)
    }
}

impl TargetField for Option<Entity> {
    #[inline]
    fn targets(&self) -> &[Entity] {
        self.as_slice()
    }

    fn forget(&mut self, is_gone: &dyn Fn(Entity) -> bool) {
        self.take_if(|target| is_gone(*target));
    }
}

impl TargetField for Vec<Entity> {
    #[inline]
    fn targets(&self) -> &[Entity] {
        self
    }

    fn forget(&mut self, is_gone: &dyn Fn(Entity) -> bool) {
        self.retain(|&target| !is_gone(target));
    }
}

/// A relation, without its type.
pub(super) struct Calls {
    pub on_despawn: OnDespawn,
    pub index: &'static Blueprint,
    pub component: Components,
    /// # Safety
    /// The pointer is to a value of the relation, which nothing writes while the result is in use.
    pub targets: unsafe fn(*const u8) -> *const [Entity],
    /// `None` if the component goes with its target.
    pub forget: Option<Forget>,
}

/// Takes the targets that are gone out of an `Option` or a list.
///
/// # Safety
/// The pointer is to a value of the relation, which nothing else uses.
type Forget = unsafe fn(*mut u8, &dyn Fn(Entity) -> bool);

impl Calls {
    pub fn from(relation: &Descriptor) -> &'static Self {
        relation.relation.and_then(|calls| calls().downcast_ref()).expect("it is a relation")
    }

    const fn of<T: Relates + Component>() -> Self {
        // SAFETY: see `Forget`.
        let forget: Forget =
            |value, gone| unsafe { &mut *value.cast::<T>() }.field_mut().forget(gone);
        Self {
            on_despawn: T::ON_DESPAWN,
            index: Blueprint::of::<T>(),
            component: Components::of::<T>(),
            // SAFETY: see `targets`.
            targets: |value| unsafe { &*value.cast::<T>() }.field().targets(),
            forget: if T::Field::CAN_BE_EMPTY { Some(forget) } else { None },
        }
    }
}

/// The calls of exactly `T`.
pub struct Related<T: ?Sized>(fn() -> &'static dyn Any, PhantomData<fn(&T) -> &T>);

impl<T: Relates + Component> Related<T> {
    pub const OF: Self = Self(|| const { &Calls::of::<T>() }, PhantomData);
}

impl<T: Relates> Related<T> {
    /// For its index's only key part.
    pub const READER: Reader = Reader::targets::<Self>(T::Field::CAN_BE_EMPTY);
}

impl<T: Relates> Targets for Related<T> {
    type Relation = T;

    #[inline]
    fn of(value: &T) -> &[Entity] {
        value.field().targets()
    }
}

impl<T> Describe<T> {
    /// The world cleans it up, if it is a relation.
    pub const fn related(mut self, related: Option<Related<T>>) -> Self {
        if let Some(Related(calls, _)) = related {
            self.0.relation = Some(calls);
        }
        self
    }
}
