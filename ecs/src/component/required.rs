//! What a component brings with it, where an entity lacks that.

use super::{Component, ComponentIdx, Descriptor, Dynamic, Kind, Registry};
use crate::support::Values;
use std::sync::Arc;

/// A required component, and the value that it arrives with.
#[derive(Clone, Debug)]
pub struct Required(Origin);

#[derive(Clone, Debug)]
enum Origin {
    OfType(&'static Descriptor, fn(usize) -> Values),
    Given(ComponentIdx, Arc<Dynamic>),
}

impl Required {
    /// `T::default()`.
    pub fn of<T: Component + Default>() -> Self {
        let make = |count| Values::from_vec((0..count).map(|_| T::default()).collect());
        Self(Origin::OfType(Descriptor::of::<T>(), make))
    }

    pub(crate) fn dynamic(component: ComponentIdx, value: Dynamic) -> Self {
        Self(Origin::Given(component, Arc::new(value)))
    }

    #[track_caller]
    pub(crate) fn component(&self, registry: &Registry) -> ComponentIdx {
        let component = match self.0 {
            Origin::OfType(descriptor, _) => registry.described(descriptor),
            Origin::Given(component, _) => component,
        };
        registry.info(component).expect_kind(Kind::Component);
        component
    }

    pub(crate) fn make(&self, count: usize) -> Values {
        match &self.0 {
            Origin::OfType(_, make) => make(count),
            Origin::Given(_, value) => Values::from_vec(vec![Dynamic::clone(value); count]),
        }
    }
}
