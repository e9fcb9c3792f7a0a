//! One function without its type, and the lists of them that a world runs.

#![allow(unsafe_code, reason = "declares the call that rests on a state's claims")]

use super::{Failure, Needs, Source};
use crate::rules::{Access, Role};
use std::any::TypeId;

/// What is known of a function from its type.
pub(super) struct Info {
    pub id: TypeId,
    pub name: fn() -> &'static str,
    pub role: Role,
    /// A hook's option of that name.
    pub replaced: bool,
    pub exclusive: bool,
    pub access: &'static Access,
    pub declare: fn(&mut Needs<'_>),
}

/// A condition's answer (a system's is `true`), or an error's text.
pub(super) type Verdict = Result<bool, String>;

impl Info {
    /// Covers one call.
    #[cfg(feature = "tracing")]
    pub fn span(&self) -> tracing::span::EnteredSpan {
        tracing::info_span!("system", name = (self.name)()).entered()
    }

    #[inline]
    pub fn record(&self, verdict: Verdict, failures: &mut Vec<Failure>) -> bool {
        verdict.unwrap_or_else(|error| {
            failures.push(Failure::System { name: (self.name)(), error });
            false
        })
    }
}

pub(super) trait Body: Send {
    /// # Safety
    /// The source is of a state that this function's `Info` declared, with its claims standing.
    unsafe fn call(&mut self, source: &mut Source<'_>) -> Verdict;
}

/// One function, and once a world has met it, the position of its state.
pub struct Step {
    pub(super) info: &'static Info,
    pub(super) body: Box<dyn Body>,
    /// Tells function pointers of one type apart. Zero for anything else.
    pub(super) address: usize,
    pub(super) state: usize,
    pub(super) conditions: Vec<Step>,
}

impl Step {
    pub(super) fn new(info: &'static Info, address: usize, body: Box<dyn Body>) -> Self {
        Self { info, body, address, state: usize::MAX, conditions: Vec::new() }
    }

    /// Those of its conditions, and its own.
    pub(super) fn states(&self) -> impl Iterator<Item = usize> {
        self.conditions.iter().map(|condition| condition.state).chain([self.state])
    }
}

pub enum Entry {
    System(Step),
    SyncPoint,
}

impl Entry {
    pub(super) fn step(&self) -> Option<&Step> {
        if let Self::System(step) = self { Some(step) } else { None }
    }

    #[inline]
    pub(super) fn step_mut(&mut self) -> Option<&mut Step> {
        if let Self::System(step) = self { Some(step) } else { None }
    }
}
