//! What adding or removing some components does to a row of one archetype.

use super::Column;
use crate::component::{Bundle, ComponentIdx, Descriptor, Dynamic, Kind, Registry, Required};
use crate::entity::ArchetypeIdx;
use crate::support::Memo;
use std::any::TypeId;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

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
    pub(super) gained: Box<[Rc<Column>]>,
    /// Columns that only the source has.
    pub(super) lost: Box<[Rc<Column>]>,
    /// Columns of the target that the source has too, and that the bundle gives a new value, in its
    /// order.
    pub(super) overwritten: Box<[Rc<Column>]>,
    /// The sparse columns among `bundle`. What becomes of each depends on the row.
    pub(super) sparse: Box<[Rc<Column>]>,
    /// A sparse component to be added that never leaves the home thread.
    pub(super) local: Option<Arc<str>>,
    /// A component to be removed that the source lacks.
    pub(super) lacking: Option<&'static str>,
    /// Whether `Global` is gained or lost.
    pub(super) changes_global: bool,
}

/// The components that a change adds or removes.
pub(crate) trait Components: Copy {
    /// What carries their values.
    type Values: Bundle;

    /// Whether `has_requirements` can be true. Only then is the code for those compiled.
    const MAY_REQUIRE: bool = Self::Values::MAY_REQUIRE;

    /// Tells apart the sets of components whose values have one type.
    fn variant(self) -> u32;

    /// In the order of the values, and each of its value's type.
    fn list(self, registry: &Registry) -> Vec<ComponentIdx>;

    /// Whether any of them requires others. For a bundle it is a constant.
    #[inline]
    fn has_requirements(self, _registry: &Registry) -> bool {
        Self::MAY_REQUIRE
    }
}

/// Whether any of a bundle's components is like this. It compiles to a constant.
#[inline]
pub(super) fn any_of<B: Bundle>(test: impl Fn(&Descriptor) -> bool) -> bool {
    let mut any = false;
    B::each(0, &mut |descriptor, _| any |= test(descriptor));
    any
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
        #[inline(never)]
        fn add(components: &mut Vec<ComponentIdx>, descriptor: &Descriptor, registry: &Registry) {
            let component = registry.described(descriptor);
            registry.info(component).expect_kind(Kind::Component);
            components.push(component);
        }
        let mut components = Vec::new();
        B::each(0, &mut |descriptor, _| add(&mut components, descriptor, registry));
        components
    }
}

/// One dynamic component.
impl Components for ComponentIdx {
    type Values = Dynamic;

    const MAY_REQUIRE: bool = true;

    fn variant(self) -> u32 {
        self.0 + 1
    }

    fn list(self, registry: &Registry) -> Vec<ComponentIdx> {
        assert_eq!(registry.info(self).descriptor.item.id, TypeId::of::<Dynamic>());
        vec![self]
    }

    fn has_requirements(self, registry: &Registry) -> bool {
        !registry.info(self).requires.is_empty()
    }
}

/// All that some components require, directly or not.
pub(super) struct Completion {
    pub named: Vec<ComponentIdx>,
    /// Who requires what, with its default.
    pub steps: Vec<(ComponentIdx, ComponentIdx, Required)>,
    /// Each list of the required ones that some entity has lacked, and the variant of its routes.
    variants: RefCell<Vec<(Vec<ComponentIdx>, u32)>>,
}

impl Completion {
    #[track_caller]
    pub fn of(named: Vec<ComponentIdx>, registry: &Registry) -> Self {
        let (mut all, mut steps, mut next) = (named.clone(), Vec::new(), 0);
        while let Some(&requirer) = all.get(next) {
            for default in &registry.info(requirer).requires {
                let required = registry.required(default);
                steps.push((requirer, required, default.clone()));
                all.extend((!all.contains(&required)).then_some(required));
            }
            next += 1;
        }
        Self { named, steps, variants: RefCell::default() }
    }

    pub fn variant(&self, lacked: &[ComponentIdx], last: &mut u32) -> u32 {
        let mut variants = self.variants.borrow_mut();
        variants.iter().find(|known| known.0 == lacked).map(|known| known.1).unwrap_or_else(|| {
            *last += 1;
            variants.push((lacked.into(), *last));
            *last
        })
    }
}

/// The routes that have been worked out. Each lives as long as its storage, and never moves.
pub(super) struct Routes {
    pub memo: Memo<*const Route, u64>,
    pub all: Vec<Rc<Route>>,
    /// By a sparse component's type and an archetype, its column there.
    pub lone_sparse: Memo<*const Column, u32>,
    pub completions: foldhash::HashMap<(TypeId, u32), Rc<Completion>>,
    /// Completions number their variants on from those of the dynamic components.
    pub last_variant: u32,
}

impl Routes {
    pub fn new() -> Self {
        let (all, completions) = Default::default();
        Self {
            memo: Memo::new(std::ptr::null()),
            all,
            lone_sparse: Memo::new(std::ptr::null()),
            completions,
            last_variant: 2 * Registry::MAX as u32,
        }
    }
}
