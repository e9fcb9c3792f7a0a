//! What a system is called with.

use super::cause::Cause;
use super::parallel_output::PieceOutput;
use super::shared::Shared;
use super::state::{ParamSlot, ParamState};
use crate::entity::Entity;
use crate::query::{Plan, Span};
use crate::storage::Storage;
use crate::world::World;
use std::any::Any;

/// Where a system's parameters come from, one slot after another.
pub struct Source<'a> {
    pub(crate) shared: Option<&'a Shared>,
    pub(crate) exclusive: Option<&'a mut World>,
    pub(crate) slots: std::slice::Iter<'a, ParamSlot>,
    /// Takes the commands and events, where a `parallel` system's rows are split.
    pub(crate) piece: Option<&'a PieceOutput>,
    pub(crate) rows: Option<(&'a Plan, Option<&'a [Span]>)>,
    pub(crate) hook: Option<&'a HookInput<'a>>,
}

/// What a hook or an observer is called for.
pub(crate) struct HookInput<'a> {
    pub cause: Cause,
    /// An observer's event and target.
    pub trigger: Option<(&'a (dyn Any + Sync), Option<Entity>)>,
}

impl<'a> Source<'a> {
    /// The slots that are left, for one piece of the rows.
    pub(crate) fn for_piece<'p>(&self, piece: &'p PieceOutput) -> Source<'p>
    where
        'a: 'p,
    {
        Source { exclusive: None, slots: self.slots.clone(), piece: Some(piece), ..*self }
    }

    #[inline]
    pub(crate) fn world(&self) -> &'a Shared {
        self.shared.expect("only an exclusive system does not share the world")
    }

    /// A row system's plan, and the rows that it is called for.
    #[inline]
    pub(crate) fn rows(&self) -> (&'a Storage, &'a Plan, &'a [Span]) {
        let (plan, listed) = self.rows.expect("a row system declared its rows");
        let storage = &self.world().data.storage;
        (storage, plan, listed.unwrap_or_else(|| plan.rows(storage)))
    }

    #[inline]
    pub(crate) fn next(&mut self) -> (&'a Shared, &'a ParamState) {
        let (world, slot) =
            self.shared.zip(self.slots.next()).expect("each parameter declared its slot");
        (world, &slot.need)
    }
}
