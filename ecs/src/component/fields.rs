//! The fields of a saved type, as its derive lists them, so that an edit can leave some alone.

use std::any::Any;
use std::fmt::Debug;

/// What the derives implement for a type that is marked `save`.
pub trait ListFields {
    /// Whether a field that serde writes as it is names that type.
    const HOLDS_HASH_SET: bool = false;

    /// Those of the present variant. A type whose fields cannot be borrowed is its own only one.
    fn fields(&mut self) -> Vec<FieldMut<'_>>;
}

/// Of a field that has the trait.
pub type AsSerialize = fn(&dyn Any) -> Option<&dyn erased_serde::Serialize>;
/// Of a field that has the trait.
pub type AsDebug = fn(&dyn Any) -> Option<&dyn Debug>;

/// A field, without its type.
pub struct FieldMut<'a> {
    /// With its variant's, so that no other field of the type has it.
    pub(crate) name: &'static str,
    /// Its attributes keep it out of serde's sight.
    pub(crate) is_skipped: bool,
    /// Its type has no part that serde could skip.
    pub(crate) is_plain: bool,
    value: &'a mut dyn Any,
    as_serialize: Option<AsSerialize>,
    as_debug: Option<AsDebug>,
    swap: fn(&mut dyn Any, &mut dyn Any),
}

impl<'a> FieldMut<'a> {
    /// For the derives.
    pub fn new<T: Any>(
        name: &'static str,
        is_skipped: bool,
        value: &'a mut T,
        as_serialize: Option<AsSerialize>,
        as_debug: Option<AsDebug>,
    ) -> Self {
        fn swap<T: Any>(one: &mut dyn Any, other: &mut dyn Any) {
            if let (Some(one), Some(other)) = (one.downcast_mut::<T>(), other.downcast_mut()) {
                std::mem::swap(one, other);
            }
        }
        let is_plain = crate::entity::is_plain::<T>();
        Self { name, is_skipped, is_plain, value, as_serialize, as_debug, swap: swap::<T> }
    }

    pub(crate) fn serializable(&self) -> Option<&dyn erased_serde::Serialize> {
        self.as_serialize?(self.value)
    }

    pub(crate) fn debuggable(&self) -> Option<&dyn Debug> {
        self.as_debug?(self.value)
    }

    pub(crate) fn swap(&mut self, other: &mut FieldMut<'_>) {
        (self.swap)(self.value, other.value);
    }
}
