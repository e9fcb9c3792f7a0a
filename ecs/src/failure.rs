//! What a run reports.

use crate::entity::{Entity, EntityError};
use std::fmt;

/// One thing that went wrong in a run, which went on all the same.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Failure {
    /// Two members of a unique index share a key. It is reported once while it stands.
    #[error(
        "unique index `{index}` has the key {key} twice: entity {kept} is kept, and entity {hidden} \
         is hidden until one of them leaves or changes its key"
    )]
    Duplicate { index: String, key: String, kept: Entity, hidden: Entity },
    /// A system or a finalizer returned an error. Of a row system's errors, it is the first.
    #[error("system `{name}` failed: {error}")]
    System { name: &'static str, error: String },
    /// A system was skipped for want of a resource.
    #[error(
        "system `{system}` needs the resource `{resource}`: insert it first, or take an `Option`"
    )]
    MissingResource { system: &'static str, resource: String },
    /// A command was refused.
    #[error("a command was refused: {error}")]
    Command { error: EntityError },
    /// A system was skipped, as its [`Single`](crate::Single) has no row, or several.
    #[error(
        "system `{system}` needs exactly one row of `{row}`, and found {found}: take an `Option` \
         of its `Single`, or a `Query`"
    )]
    NotSingle { system: &'static str, row: String, found: usize },
    /// A run did nothing, because it would have started again what is running already, or runs
    /// were nested 64 deep.
    #[error(
        "a nested run was refused, as it is running already: put the systems that should repeat in \
         a schedule of their own, and run that in a loop"
    )]
    NestedRun,
    /// Hooks or observers kept causing each other through their commands, or changes of state did.
    #[error(
        "an endless chain of hooks and their commands was cut, and {discarded} commands were \
         discarded: look for a hook, an observer or an `on_enter` whose commands cause it again"
    )]
    EndlessChain { discarded: usize },
    /// A reader fell so far behind that its oldest notices are gone.
    #[error(
        "system `{system}` missed {lost} notices of `{notice}`: run it more often, or raise `set_backlog`"
    )]
    Overflow { system: &'static str, notice: String, lost: u64 },
    /// The world was swapped for another through `&mut World`, so the rest of the run was skipped.
    #[error("the world was replaced during a run: replace it between runs, or use `clear`")]
    WorldReplaced,
}

/// All that went wrong in a run or a tick.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Resource)] struct Map;
///
/// let error = World::new().run(|_: Res<Map>| {}).unwrap_err();
/// assert!(matches!(error.failures(), [Failure::MissingResource { .. }]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunError {
    failures: Box<[Failure]>,
    /// What it prints, if labels make that differ from the failures.
    labelled: Option<Box<str>>,
}

impl RunError {
    /// `labelled` adds the entities' labels to a text.
    #[cold]
    pub(crate) fn new(failures: Vec<Failure>, labelled: &dyn Fn(&str) -> String) -> Self {
        let mut error = Self { failures: failures.into(), labelled: None };
        let plain = error.to_string();
        error.labelled = Some(labelled(&plain)).filter(|text| *text != plain).map(Box::from);
        error
    }

    /// At least one, in system order. Those from before the run come first.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }
}

/// A line for each of the first twenty failures, with the entities' labels.
impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        if let Some(text) = &self.labelled {
            return f.write_str(text);
        }
        for (at, failure) in self.failures.iter().take(SHOWN).enumerate() {
            write!(f, "{}{failure}", if at == 0 { "" } else { "\n" })?;
        }
        if self.failures.len() > SHOWN {
            write!(f, "\nand {} more failures", self.failures.len() - SHOWN)?;
        }
        Ok(())
    }
}

impl std::error::Error for RunError {}
