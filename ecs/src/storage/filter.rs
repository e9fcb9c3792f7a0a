//! Which rows a query or an index is about.

use super::Archetype;
use crate::component::{ComponentIdx, Registry};
use crate::support::stretches;

/// A condition on an entity's set of components.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RowFilter {
    With(ComponentIdx),
    Without(ComponentIdx),
    /// Every row passes. It only names a tag, whose entities would otherwise be skipped.
    Allow(ComponentIdx),
    /// `With`, and the row passes the query's change filter of this number.
    Changed(ComponentIdx, usize),
    All(Vec<RowFilter>),
    Any(Vec<RowFilter>),
}

impl RowFilter {
    /// Judges 64 rows at once. `leaf` gives those that have a component, or with `false`, lack it.
    #[inline]
    fn evaluate(&self, leaf: &impl Fn(ComponentIdx, bool) -> u64) -> u64 {
        match *self {
            Self::With(component) | Self::Changed(component, _) => leaf(component, true),
            Self::Without(component) => leaf(component, false),
            Self::Allow(_) => u64::MAX,
            Self::All(ref all) => all.iter().fold(u64::MAX, |rows, own| rows & own.evaluate(leaf)),
            Self::Any(ref any) => any.iter().fold(0, |rows, own| rows | own.evaluate(leaf)),
        }
    }

    /// Whether any of the archetype's rows can pass, until it gets another sparse column.
    pub(crate) fn admits(&self, archetype: &Archetype) -> bool {
        let may =
            |own: ComponentIdx, has: bool| archetype.has(own) == has || own.is_sparse() && !has;
        self.evaluate(&|component, has| may(component, has).into()) != 0
    }

    /// Whether an entity passes, given which components it has.
    pub(crate) fn holds(&self, has: impl Fn(ComponentIdx) -> bool) -> bool {
        self.evaluate(&|component, wanted| (has(component) == wanted).into()) != 0
    }

    /// Among an archetype's rows from `64 * word` on, a bit for each that passes.
    pub(crate) fn passes_word(&self, archetype: &Archetype, word: usize) -> u64 {
        self.evaluate(&|component, has| {
            let rows = archetype.column(component).map_or(0, |column| column.word(word));
            if has { rows } else { !rows }
        })
    }

    pub(crate) fn passes(&self, archetype: &Archetype, row: u32) -> bool {
        self.passes_word(archetype, row as usize / 64) >> (row % 64) & 1 == 1
    }

    /// An archetype's rows from `first` on that pass, ascending. Where it requires a sparse
    /// component, it visits only the rows that have that.
    pub(crate) fn rows_from(&self, archetype: &Archetype, first: u32) -> Vec<u32> {
        let len = archetype.len() as u32;
        let mut required = self.required().into_iter().filter(|component| component.is_sparse());
        let column = required.find_map(|component| archetype.column(component));
        match column.map(|column| column.pages().present()) {
            Some(rows) => {
                rows.iter_from(first).filter(|&row| self.passes(archetype, row)).collect()
            }
            None => (first / 64..len.div_ceil(64))
                .flat_map(|word| stretches(self.passes_word(archetype, word as usize), 64 * word))
                .flat_map(|rows| rows.start.max(first)..rows.end.min(len))
                .collect(),
        }
    }

    /// Components that every row which passes has.
    pub(crate) fn required(&self) -> Vec<ComponentIdx> {
        match self {
            Self::With(component) | Self::Changed(component, _) => vec![*component],
            Self::All(filters) => filters.iter().flat_map(Self::required).collect(),
            Self::Without(_) | Self::Allow(_) | Self::Any(_) => Vec::new(),
        }
    }

    /// The components that it names.
    pub(crate) fn named(&self) -> Vec<ComponentIdx> {
        match *self {
            Self::With(named)
            | Self::Without(named)
            | Self::Allow(named)
            | Self::Changed(named, _) => {
                vec![named]
            }
            Self::All(ref all) | Self::Any(ref all) => all.iter().flat_map(Self::named).collect(),
        }
    }

    /// The sparse ones among them.
    pub(crate) fn sparse(&self) -> Vec<ComponentIdx> {
        self.named().into_iter().filter(|named| named.is_sparse()).collect()
    }

    /// What keeps disabled entities, and those tagged `Transient`, from whoever has named only these.
    pub(crate) fn skipping(named: &[ComponentIdx], registry: &Registry) -> Vec<Self> {
        let is_transient = |&named: &ComponentIdx| registry.info(named).descriptor.transient;
        let disabled = (!named.contains(&ComponentIdx::DISABLED)).then_some(ComponentIdx::DISABLED);
        let transient = (!named.iter().any(is_transient)).then_some(ComponentIdx::TRANSIENT);
        disabled.into_iter().chain(transient).map(Self::Without).collect()
    }

    /// What a row must pass for the change filter of this number to count: all that stands beside
    /// that, but for its alternatives. `None` if it has no such filter.
    pub(crate) fn around(&self, number: usize) -> Option<Self> {
        match self {
            Self::Changed(component, its) if *its == number => Some(Self::With(*component)),
            Self::Any(any) => any.iter().find_map(|filter| filter.around(number)),
            Self::All(all) => all.iter().enumerate().find_map(|(at, filter)| {
                Some(Self::All([&all[..at], &[filter.around(number)?], &all[at + 1..]].concat()))
            }),
            _ => None,
        }
    }

    /// What is left to ask of a row in an archetype that it admits.
    pub(crate) fn per_row(&self) -> Option<Self> {
        let Self::All(filters) = self else {
            return (!self.sparse().is_empty()).then(|| self.clone());
        };
        let mut left: Vec<_> = filters.iter().filter_map(Self::per_row).collect();
        if left.len() > 1 { Some(Self::All(left)) } else { left.pop() }
    }

    /// Whether `With` against `Without` proves that no row passes both.
    pub(crate) fn is_apart_from(&self, other: &Self) -> bool {
        let excludes = |one: &Self, other: &Self| {
            let allows =
                |own, has| other.evaluate(&|its, wanted| (its != own || wanted == has).into());
            one.evaluate(&allows) == 0
        };
        excludes(self, other) || excludes(other, self)
    }
}
