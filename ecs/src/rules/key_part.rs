//! What the rules know of a key part.

use super::message::each;
use crate::key::Facts;

/// A type or id that a declaration names.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    /// As the user wrote it.
    pub name: &'a str,
    /// Equal for mentions of one component. `None` if it is no component.
    pub id: Option<usize>,
}

/// A component that a key part reads.
#[derive(Clone, Copy)]
pub struct SourceFacts<'a> {
    /// Which it is.
    pub component: Mention<'a>,
    /// Of the whole component.
    pub facts: Facts,
    /// Where it lives.
    pub thread: Option<&'a str>,
}

/// One part of a key.
#[derive(Clone, Copy)]
pub struct PartFacts<'a> {
    /// At least one.
    pub sources: &'a [SourceFacts<'a>],
    /// The whole part as the user wrote it.
    pub name: &'a str,
    /// Equal for parts that have the same type of value. `None` if there is no `as`.
    pub computed: Option<usize>,
    /// It is an `each(..)`.
    pub each: bool,
    /// Of the value, or of one element.
    pub value: Facts,
}

impl PartFacts<'_> {
    /// The first source that is no component, or else any.
    pub(super) const fn first_unregistered(&self) -> Mention<'_> {
        each!(at in 0, self.sources.len() => {
            if self.sources[at].component.id.is_none() {
                return self.sources[at].component;
            }
        });
        self.sources[0].component
    }

    /// Of a source that is shared, or else of any.
    pub(super) const fn source_facts(&self) -> Facts {
        each!(at in 0, self.sources.len() => {
            if self.sources[at].facts.shared {
                return self.sources[at].facts;
            }
        });
        self.sources[0].facts
    }

    pub(super) const fn thread(&self) -> Option<&str> {
        each!(at in 0, self.sources.len() => {
            if self.sources[at].thread.is_some() {
                return self.sources[at].thread;
            }
        });
        None
    }

    pub(super) const fn reads(&self, component: Option<usize>) -> bool {
        each!(at in 0, self.sources.len() => {
            if same(self.sources[at].component.id, component) {
                return true;
            }
        });
        false
    }

    pub(super) const fn is_same(&self, other: &Self) -> bool {
        let mut is_same = same(self.computed, other.computed)
            && self.each == other.each
            && self.sources.len() == other.sources.len();
        each!(at in 0, self.sources.len() => {
            is_same = is_same && same(self.sources[at].component.id, other.sources[at].component.id);
        });
        is_same
    }
}

pub(super) const fn same(first: Option<usize>, second: Option<usize>) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => first == second,
        (first, second) => first.is_none() && second.is_none(),
    }
}
