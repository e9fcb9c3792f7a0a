//! One function without its type, and the lists of them that a world runs.

#![allow(unsafe_code, reason = "declares the call that rests on a state's claims")]

use super::label::ScheduleInfo;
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
    /// Whether it takes the whole world.
    pub exclusive: bool,
    pub access: &'static Access,
    pub declare: fn(&mut Needs<'_>),
}

/// A condition's answer (a system's is `true`), or an error's text.
pub(super) type Verdict = Result<bool, String>;

impl Info {
    /// Without module paths.
    pub fn short_name(&self) -> String {
        let path = (self.name)();
        match path.strip_suffix("::{{closure}}") {
            Some(function) => format!("closure in {}", disqualified::ShortName(function)),
            None => disqualified::ShortName(path).to_string(),
        }
    }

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
}

impl Step {
    pub(super) fn new(info: &'static Info, address: usize, body: Box<dyn Body>) -> Self {
        Self { info, body, address, state: usize::MAX }
    }
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.info.short_name())
    }
}

/// One item of a list of systems. `F` stands for a function, and `S` for a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry<F = Step, S = ScheduleInfo> {
    System(F),
    SyncPoint,
    Schedule(S),
    /// A condition, for the entries up to its `EndIf`.
    If(F),
    EndIf,
}

/// An entry that a world has met: it has the positions of the state, and of the schedule.
pub(super) type KnownEntry = Entry<usize, usize>;

impl KnownEntry {
    pub(super) fn state(&self) -> Option<usize> {
        if let Self::System(state) | Self::If(state) = *self { Some(state) } else { None }
    }
}
