//! A run's calls, with its schedules spelled out.

use std::cell::Cell;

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
    /// The innermost `run_if` that it is under.
    pub guard: Option<Guard>,
    /// A condition's answer in this run. `None` if it was not asked, or could not run.
    pub answer: Cell<Option<bool>>,
}

impl Call {
    #[inline]
    pub fn is_due(&self, all: &[Self]) -> bool {
        self.guard.as_ref().is_none_or(|guard| guard.answer(all) == Some(true))
    }

    /// The position of the last condition that decides whether it is due.
    pub fn condition(&self) -> Option<usize> {
        self.guard.as_ref().map(Guard::last_condition)
    }
}

/// What the answers of some conditions must be.
#[derive(Clone)]
pub(crate) enum Guard {
    /// The position of its call.
    Condition(usize),
    Not(Box<Self>),
    And(Box<[Self; 2]>),
}

impl Guard {
    fn answer(&self, calls: &[Call]) -> Option<bool> {
        match self {
            &Self::Condition(at) => calls[at].answer.get(),
            Self::Not(guard) => Some(!guard.answer(calls)?),
            Self::And(both) => Some(both[0].answer(calls)? && both[1].answer(calls)?),
        }
    }

    /// In words, given the name of each call.
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        let inner = |guard: &Self| match guard {
            Self::Condition(_) => guard.describe(name),
            _ => format!("({})", guard.describe(name)),
        };
        match self {
            &Self::Condition(at) => name(at),
            Self::Not(guard) => match &**guard {
                Self::And(both) if let [Self::Not(first), Self::Not(second)] = &**both => {
                    format!("{} or {}", inner(first), inner(second))
                }
                guard => format!("not {}", inner(guard)),
            },
            Self::And(both) => format!("{} and {}", inner(&both[0]), inner(&both[1])),
        }
    }

    fn last_condition(&self) -> usize {
        match self {
            &Self::Condition(at) => at,
            Self::Not(guard) => guard.last_condition(),
            Self::And(both) => both[1].last_condition(),
        }
    }
}
