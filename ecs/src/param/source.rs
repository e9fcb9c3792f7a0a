//! What a system is called with.

#![allow(unsafe_code, reason = "lends the plans that the world keeps")]

use super::cause::Cause;
use super::parallel_output::PieceOutput;
use super::shared::Shared;
use super::state::{ParamSlot, ParamState};
use crate::entity::Entity;
use crate::query::{Plan, PlanRef, Span};
use crate::storage::Storage;
use crate::world::World;
use std::ptr::NonNull;

/// Where a system's parameters come from, one slot after another.
pub struct Source<'a> {
    pub(crate) shared: Option<&'a Shared>,
    pub(crate) exclusive: Option<&'a mut World>,
    pub(crate) slots: std::slice::Iter<'a, ParamSlot>,
    /// Takes the commands and events, where a `parallel` system's rows are split.
    pub(crate) piece: Option<&'a PieceOutput>,
    /// A row system's plan, and its rows if they are not all of the plan's.
    pub(crate) rows: Option<(PlanRef, Option<&'a [Span]>)>,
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
        let data = &self.world().data;
        let Some((plan, listed)) = self.rows else {
            let (plan, row) = self.hook_row();
            return (&data.storage, plan, std::slice::from_ref(row));
        };
        // SAFETY: the plan is this world's, and was brought up to date before the call.
        let plan = unsafe { plan.get(data) };
        (&data.storage, plan, listed.unwrap_or_else(|| plan.rows(&data.storage)))
    }

    #[inline]
    pub(crate) fn hook_row(&self) -> (&'a Plan, &'a Span) {
        let (plan, row) =
            self.hook.and_then(|hook| hook.row.as_ref()).expect("a hook is given its row");
        // SAFETY: the world keeps its plans, and stays borrowed.
        (unsafe { plan.as_ref() }, row)
    }

    #[inline]
    pub(crate) fn next(&mut self) -> (&'a Shared, &'a ParamState) {
        let (world, slot) =
            self.shared.zip(self.slots.next()).expect("each parameter declared its slot");
        (world, &slot.need)
    }
}
