//! Which rows a query or an index is about.

use super::Archetype;
use crate::component::ComponentIdx;

/// A condition on an entity's set of components.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RowFilter {
    With(ComponentIdx),
    Without(ComponentIdx),
    /// `With`, and the row passes the query's change filter of this number.
    Changed(ComponentIdx, usize),
    All(Vec<RowFilter>),
    Any(Vec<RowFilter>),
}

impl RowFilter {
    /// Whether any of the archetype's rows can pass.
    pub(crate) fn admits(&self, archetype: &Archetype) -> bool {
        match self {
            Self::With(component) | Self::Changed(component, _) => archetype.has(*component),
            Self::Without(component) => !archetype.has(*component),
            Self::All(filters) => filters.iter().all(|filter| filter.admits(archetype)),
            Self::Any(filters) => filters.iter().any(|filter| filter.admits(archetype)),
        }
    }

    /// Components that every row which passes has.
    pub(crate) fn required(&self) -> Vec<ComponentIdx> {
        match self {
            Self::With(component) | Self::Changed(component, _) => vec![*component],
            Self::All(filters) => filters.iter().flat_map(Self::required).collect(),
            Self::Without(_) | Self::Any(_) => Vec::new(),
        }
    }
}
