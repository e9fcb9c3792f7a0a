//! What a system is called with.

use super::Cause;
use super::piece::Piece;
use super::slot::{Need, Slot};
use crate::query::{PlanRef, Span};
use crate::world::{Shared, World};

/// Where a system's parameters come from, one slot after another.
pub struct Source<'a> {
    pub(super) shared: Option<&'a Shared>,
    pub(super) exclusive: Option<&'a mut World>,
    pub(super) slots: std::slice::Iter<'a, Slot>,
    /// Takes the commands and events, where a `parallel` system's rows are split.
    pub(super) piece: Option<&'a Piece>,
    pub(super) rows: Option<(PlanRef, Option<&'a [Span]>)>,
    pub(super) cause: Option<Cause>,
}

impl<'a> Source<'a> {
    /// The slots that are left, for one piece of the rows.
    pub(super) fn for_piece<'p>(&self, piece: &'p Piece) -> Source<'p>
    where
        'a: 'p,
    {
        Source { exclusive: None, slots: self.slots.clone(), piece: Some(piece), ..*self }
    }

    #[inline]
    pub(super) fn next(&mut self) -> (&'a Shared, &'a Need) {
        let (world, slot) =
            self.shared.zip(self.slots.next()).expect("each parameter declared its slot");
        (world, &slot.need)
    }
}
