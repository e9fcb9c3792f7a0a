//! Whether an entity is transient, as the components that it is spawned with decide.

use super::{Descriptor, Required};

/// What some components are, as far as that decides.
#[derive(Clone, Copy)]
pub(crate) struct Makeup {
    has_tag: bool,
    has_cosmetic: bool,
    has_other: bool,
}

impl Makeup {
    pub const EMPTY: Self = Self { has_tag: false, has_cosmetic: false, has_other: false };

    pub const fn with(mut self, component: &Descriptor) -> Self {
        // The tag is the only transient component that is not sparse.
        self.has_tag |= component.transient && !component.is_sparse();
        self.has_cosmetic |= component.is_cosmetic();
        self.has_other |= !component.is_cosmetic() && !component.neutral;
        self
    }

    /// With these too, and all that they require in turn.
    pub fn with_required(mut self, mut open: Vec<Required>) -> Self {
        let mut met = Vec::new();
        while let Some(required) = open.pop() {
            if let Some(component) = required.descriptor().filter(|new| !met.contains(&new.item.id))
            {
                met.push(component.item.id);
                open.extend(component.requires.iter().flat_map(|list| list()));
                self = self.with(component);
            }
        }
        self
    }

    pub const fn has_tag(self) -> bool {
        self.has_tag
    }

    #[inline(always)]
    pub const fn is_transient(self) -> bool {
        self.has_tag || self.has_cosmetic && !self.has_other
    }
}
