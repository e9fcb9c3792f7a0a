//! What a system is called with.

use super::cause::Cause;
use super::parallel_output::PieceOutput;
use super::shared::Shared;
use super::state::ParamState;
use crate::entity::Entity;
use crate::query::{Plan, Span};
use crate::storage::Storage;
use crate::world::World;
use std::ptr::NonNull;

/// Where a system's parameters come from, one slot after another.
#[derive(Default)]
pub struct Source<'a> {
    pub(crate) shared: Option<&'a Shared>,
    pub(crate) exclusive: Option<&'a mut World>,
    pub(crate) slots: std::slice::Iter<'a, ParamState>,
    /// Takes the commands and events, where a `parallel` system's rows are split.
    pub(crate) piece: Option<&'a PieceOutput>,
    /// The plan of a row system or a hook, and the rows that it is called for.
    pub(crate) rows: Option<(&'a Plan, &'a [Span])>,
    pub(crate) hook: Option<&'a HookInput>,
}

/// What a hook or an observer is called for.
pub(crate) struct HookInput {
    pub cause: Cause,
    /// One row that the hook's plan matches, with that plan, which is up to date.
    pub row: Option<(NonNull<Plan>, Span)>,
    /// An observer's event, which has the type in its `On`, and the target.
    pub trigger: Option<(NonNull<()>, Option<Entity>)>,
}

impl<'a> Source<'a> {
    #[inline]
    pub(crate) fn world(&self) -> &'a Shared {
        self.shared.expect("only an exclusive system does not share the world")
    }

    #[inline]
    pub(crate) fn rows(&self) -> (&'a Storage, &'a Plan, &'a [Span]) {
        let (plan, spans) = self.rows.expect("a function of a row is given some");
        (&self.world().data.storage, plan, spans)
    }

    #[inline]
    pub(crate) fn next(&mut self) -> (&'a Shared, &'a ParamState) {
        self.shared.zip(self.slots.next()).expect("each parameter declared its slot")
    }
}
