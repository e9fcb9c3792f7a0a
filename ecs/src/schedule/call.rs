//! A run's calls, with its schedules spelled out.

use std::cell::Cell;
use std::ops::Range;

/// What an item of a schedule is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ItemKind {
    /// A system.
    System,
    /// The condition of a `run_if`.
    Condition,
    /// A [`SyncPoint`](crate::SyncPoint).
    SyncPoint,
}

pub(crate) struct Call {
    pub kind: ItemKind,
    /// The position of its state and its body. A sync point has neither.
    pub state: usize,
    /// The position of the innermost condition that it is under.
    pub guard: Option<usize>,
    /// For a condition: whether it was asked in this run, and held.
    pub held: Cell<bool>,
}

impl Call {
    #[inline]
    pub fn is_due(&self, all: &[Self]) -> bool {
        self.guard.is_none_or(|guard| all[guard].held.get())
    }
}

/// Consecutive calls between which no row moves.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    /// The whole run's.
    pub all: &'a [Call],
    pub start: usize,
    end: usize,
}

impl<'a> Segment<'a> {
    pub fn new(all: &'a [Call], Range { start, end }: Range<usize>) -> Self {
        Self { all, start, end }
    }

    /// Each with its position in the run.
    #[inline]
    pub fn calls(self) -> impl ExactSizeIterator<Item = (usize, &'a Call)> {
        (self.start..self.end).zip(&self.all[self.start..self.end])
    }
}
