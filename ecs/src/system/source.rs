//! What a system is called with.

use super::Cause;
use super::slot::{Need, Slot};
use crate::query::{PlanRef, Span};
use crate::world::{Shared, World};

/// Where a system's parameters come from, one slot after another.
pub struct Source<'a> {
    pub(super) shared: Option<&'a Shared>,
    pub(super) exclusive: Option<&'a mut World>,
    pub(super) slots: std::slice::IterMut<'a, Slot>,
    pub(super) rows: Option<(PlanRef, Option<&'a [Span]>)>,
    pub(super) cause: Option<Cause>,
}

impl<'a> Source<'a> {
    #[inline]
    pub(super) fn next(&mut self) -> (&'a Shared, &'a mut Need) {
        let (world, slot) =
            self.shared.zip(self.slots.next()).expect("each parameter declared its slot");
        (world, &mut slot.need)
    }
}
