//! What adding or removing some components does to a row of one archetype.

use super::Column;
use crate::component::{Bundle, ComponentIdx, Dynamic, Kind, Registry};
use crate::entity::{ArchetypeIdx, Entity, EntityError};
use crate::support::Memo;
use std::any::TypeId;
use std::marker::PhantomData;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Add,
    Remove,
}

pub(crate) struct Route {
    pub target: ArchetypeIdx,
    /// The column of each of the bundle's values, in its order: the target's when adding, and the
    /// source's when removing, where it is complete only if nothing is `lacking`.
    pub(super) bundle: Box<[Rc<Column>]>,
    /// The source's and the target's column of each component that stays.
    pub(super) kept: Box<[[Rc<Column>; 2]]>,
    /// Columns that only the target has.
    pub gained: Box<[Rc<Column>]>,
    /// Columns that only the source has.
    pub lost: Box<[Rc<Column>]>,
    /// Columns of the target that the source has too, and that the bundle gives a new value, in its
    /// order.
    pub overwritten: Box<[Rc<Column>]>,
    /// A component to be removed that the source lacks.
    pub(super) lacking: Option<&'static str>,
    /// Whether `Global` is gained or lost.
    pub(super) changes_global: bool,
}

impl Route {
    /// Refuses a removal of all or nothing.
    #[inline]
    pub(super) fn check_complete(&self, entity: Entity) -> Result<(), EntityError> {
        self.lacking.map_or(Ok(()), |component| Err(EntityError::Missing { entity, component }))
    }
}

/// The components that a change adds or removes.
pub(crate) trait Components: Copy {
    /// What carries their values.
    type Values: Bundle;

    /// Tells apart the sets of components whose values have one type.
    fn variant(self) -> u32;

    /// In the order of the values, and each of its value's type.
    fn list(self, registry: &Registry) -> Vec<ComponentIdx>;
}

/// The components of the bundle `B`.
pub(crate) struct Of<B>(PhantomData<fn() -> B>);

impl<B> Of<B> {
    pub const BUNDLE: Self = Self(PhantomData);
}

impl<B> Copy for Of<B> {}
impl<B> Clone for Of<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Bundle> Components for Of<B> {
    type Values = B;

    fn variant(self) -> u32 {
        0
    }

    #[track_caller]
    fn list(self, registry: &Registry) -> Vec<ComponentIdx> {
        let mut components = Vec::new();
        B::each(0, &mut |descriptor, _| components.push(registry.described(descriptor)));
        components.iter().for_each(|&own| registry.info(own).expect_kind(Kind::Component));
        components
    }
}

/// One dynamic component.
impl Components for ComponentIdx {
    type Values = Dynamic;

    fn variant(self) -> u32 {
        self.0 + 1
    }

    fn list(self, registry: &Registry) -> Vec<ComponentIdx> {
        assert_eq!(registry.info(self).descriptor.item.id, TypeId::of::<Dynamic>());
        vec![self]
    }
}

/// The routes that have been worked out. Each lives as long as its storage, and never moves.
pub(super) struct Routes {
    pub memo: Memo<*const Route, u64>,
    pub all: Vec<Rc<Route>>,
}

impl Routes {
    pub fn new() -> Self {
        Self { memo: Memo::new(std::ptr::null()), all: Vec::new() }
    }
}
