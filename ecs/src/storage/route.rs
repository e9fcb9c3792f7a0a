//! What adding or removing some components does to a row of one archetype.

use super::Column;
use crate::component::{Bundle, BundleInfo, ComponentIdx, Kind, Registry, Required};
use crate::entity::ArchetypeIdx;
use crate::support::Memo;
use std::any::TypeId;
use std::cell::RefCell;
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
    /// Where each value lies in the bundle. Required components follow those in `bundle`.
    pub(super) offsets: Box<[usize]>,
    /// The type of the bundle.
    pub(super) values: TypeId,
    /// Whether each component is gained, or each is lost, and any thread may move the row.
    pub(super) is_plain: bool,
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
    /// How to make the values of the required components.
    pub(super) defaults: Box<[Required]>,
    /// Whether a row would gain or lose `Transient`, which is refused.
    pub(super) changes_transient: bool,
    /// Whether `Global` is gained or lost.
    pub(super) changes_global: bool,
}

impl Route {
    /// Where a spawn starts from: the resource entity's archetype, which has no columns.
    pub const NOWHERE: ArchetypeIdx = ArchetypeIdx::RESOURCES;
}

/// The components that a change adds or removes.
#[derive(Clone, Copy)]
pub(crate) enum Components {
    Bundle(&'static BundleInfo),
    /// A component's number. As wide as a pointer, it lets the whole be passed in registers.
    One(usize),
}

impl Components {
    #[inline(always)]
    pub const fn of<B: Bundle>() -> Self {
        Self::Bundle(BundleInfo::of::<B>())
    }

    #[inline(always)]
    pub fn one(component: ComponentIdx) -> Self {
        Self::One(component.0 as usize)
    }

    /// Tells it from all others. Completions have variants beyond these.
    #[inline(always)]
    pub(super) fn key(self) -> (TypeId, u32) {
        match self {
            Self::Bundle(bundle) => (bundle.item.id, 0),
            Self::One(one) => (TypeId::of::<ComponentIdx>(), one as u32),
        }
    }

    /// Each with the offset of its value.
    #[track_caller]
    pub(super) fn list(self, registry: &Registry) -> (Vec<ComponentIdx>, Vec<usize>) {
        let mut list = Vec::new();
        match self {
            Self::Bundle(bundle) => {
                bundle.each(|part, at| list.push((registry.described(part), at)))
            }
            Self::One(one) => list.push((ComponentIdx(one as u32), 0)),
        }
        list.iter().for_each(|part| registry.info(part.0).expect_kind(Kind::Component));
        list.into_iter().unzip()
    }

    #[inline]
    pub(super) fn has_requirements(self, registry: &Registry) -> bool {
        match self {
            Self::Bundle(bundle) => bundle.has_requirements,
            Self::One(one) => !registry.info(ComponentIdx(one as u32)).requires.is_empty(),
        }
    }

    /// The type that carries their values.
    pub(super) fn values(self, registry: &Registry) -> TypeId {
        match self {
            Self::Bundle(bundle) => bundle.item.id,
            Self::One(one) => registry.info(ComponentIdx(one as u32)).descriptor.item.id,
        }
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

/// The routes that have been worked out. None moves or goes during a change.
pub(super) struct Routes {
    pub memo: Memo<*const Route, u64>,
    pub all: Vec<Rc<Route>>,
    /// By the type of a lone sparse component's bundle and an archetype, its column there.
    pub lone_sparse: Memo<*const Column, u32>,
    pub completions: foldhash::HashMap<(TypeId, u32), Rc<Completion>>,
    /// Whether a bundle that has requirements spawns a transient entity. Besides the storage's owner,
    /// only `Commands` ask, and two of those never overlap.
    pub spawns_transient: Box<Memo<bool>>,
    /// Completions number their variants on from those of single components.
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
            spawns_transient: Box::new(Memo::new(false)),
            last_variant: 2 * Registry::MAX as u32,
        }
    }
}
