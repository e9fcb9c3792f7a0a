//! Telling from a type alone whether it holds handles, and whether a mapping reaches them all.

use super::MapEntities;
use super::mapping::Plain;
use crate::support::meets_bound;
use std::any::TypeId;
use std::panic::UnwindSafe;

/// What a walk over a type and its parts has found.
#[derive(Default)]
pub struct Survey {
    pub(crate) has_handles: bool,
    /// The first field that may hold handles which no mapping reaches, as in `Joint.other`, and the
    /// type in it that hides them.
    pub(crate) hidden: Option<(&'static str, &'static str)>,
    pub(super) field: &'static str,
    /// So that the walk of a recursive type ends.
    seen: smallvec::SmallVec<[TypeId; 4]>,
}

impl Survey {
    pub(crate) fn of(walk: impl FnOnce(&mut Self)) -> Self {
        let mut survey = Self::default();
        walk(&mut survey);
        survey
    }

    /// Whether a mapping has nothing to do.
    pub(super) fn is_blank(&self) -> bool {
        !self.has_handles && self.hidden.is_none()
    }

    /// Whether the type is met for the first time.
    pub(super) fn enter(&mut self, id: TypeId) -> bool {
        let is_new = !self.seen.contains(&id);
        self.seen.extend(is_new.then_some(id));
        is_new
    }
}

meets_bound!(is_unwind_safe: UnwindSafe);
meets_bound!(is_mappable: MapEntities);
meets_bound! {
    /// Whether it is made of std's numbers, texts and containers alone.
    pub(crate) is_plain: Plain
}

/// Whether it has a `MapEntities` that may do something.
pub(crate) fn maps_itself<T: ?Sized>() -> bool {
    is_mappable::<T>() && !is_plain::<T>()
}

/// Whether it is known to hold no handle outside a lock, as an `Entity` is not `UnwindSafe`.
pub(crate) fn holds_no_handle<T: ?Sized>() -> bool {
    (is_unwind_safe::<T>() || is_plain::<T>()) && !maps_itself::<T>()
}
