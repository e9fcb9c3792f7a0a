//! Which archetypes a query or an index is about.

use super::Archetype;
use crate::component::ComponentIdx;

/// A condition on an entity's set of components.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    With(ComponentIdx),
    Without(ComponentIdx),
    /// `With`, and the row passes the query's change filter of this number.
    Noticed(ComponentIdx, usize),
    All(Vec<Shape>),
    Any(Vec<Shape>),
}

impl Shape {
    /// Whether any of the archetype's rows can match.
    pub(crate) fn admits(&self, archetype: &Archetype) -> bool {
        match self {
            Self::With(component) | Self::Noticed(component, _) => archetype.has(*component),
            Self::Without(component) => !archetype.has(*component),
            Self::All(shapes) => shapes.iter().all(|shape| shape.admits(archetype)),
            Self::Any(shapes) => shapes.iter().any(|shape| shape.admits(archetype)),
        }
    }

    /// A required component that the archetype lacks.
    pub(crate) fn lacking(&self, archetype: &Archetype) -> Option<ComponentIdx> {
        match self {
            Self::With(component) => (!archetype.has(*component)).then_some(*component),
            Self::All(shapes) => shapes.iter().find_map(|shape| shape.lacking(archetype)),
            _ => None,
        }
    }
}
