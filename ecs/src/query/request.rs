//! Everything that was asked of a builder.

use crate::component::{ComponentIdx, Registry};
use crate::rules::Mode;
use crate::storage::RowFilter;

/// One column that a plan reaches. Without a mode, only its presence is asked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub component: ComponentIdx,
    pub mode: Option<Mode>,
}

/// An index's members, whose key components are claimed even where the rows do not match.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Keys {
    pub members: RowFilter,
    pub components: Vec<ComponentIdx>,
    pub mode: Mode,
}

/// Where a component is claimed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Rows,
    Members,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub(super) terms: Vec<Term>,
    /// The rows pass them all.
    pub(super) filters: Vec<RowFilter>,
    /// Read to filter the rows, and never handed out.
    pub(super) compared: Vec<ComponentIdx>,
    pub(super) keys: Option<Keys>,
}

impl Request {
    pub(super) fn claims(&self) -> impl Iterator<Item = (ComponentIdx, Mode, Extent)> + Clone {
        let terms = self.terms.iter().filter_map(|term| Some((term.component, term.mode?)));
        let compared = self.compared.iter().map(|&component| (component, Mode::Read));
        let keys = self.keys.iter().flat_map(|keys| {
            keys.components.iter().map(|&component| (component, keys.mode, Extent::Members))
        });
        terms.chain(compared).map(|(component, mode)| (component, mode, Extent::Rows)).chain(keys)
    }

    /// Panics if one row could reach a value twice, once writing.
    #[track_caller]
    pub(super) fn check_aliasing(&self, registry: &Registry) {
        let claims = self.terms.iter().filter_map(|term| Some((term.component, term.mode?)));
        for (written, _) in claims.clone().filter(|claim| claim.1.writes()) {
            let name = &registry.info(written).name;
            assert!(
                claims.clone().filter(|claim| claim.0 == written).count() == 1,
                "the query reaches `{name}` twice, and writes it: take it once, as `&mut`"
            );
            assert!(
                self.keys.iter().all(|keys| !keys.components.contains(&written)),
                "the lookup writes `{name}`, which is a key part of its index: take it as `&` in a `Rekey`, and call `set`"
            );
        }
    }
}
