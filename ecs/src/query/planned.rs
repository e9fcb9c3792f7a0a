//! The holder of a plan that was put together at run time.

#![allow(unsafe_code, reason = "hands out values against tickets")]

use super::columns::HandedOut;
use super::{Columns, Finder, Matched, PlainFilter, PlanBuilder, Row, Ticket, View};
use crate::borrow::Hold;
use crate::entity::{Entity, EntityError, Location};
use std::fmt;

impl<'w> PlanBuilder<'w> {
    /// Asks for the columns of `Q`, and leaves out the entities that do not match it.
    pub fn ask<Q: Row>(&mut self) -> Ticket<Q> {
        // A part of `Q` may panic, as past the limit of component types. Then none of it is asked.
        let mut own = Self::new(self.data);
        Q::plan(&mut own);
        let ticket = self.next_ticket();
        self.request.terms.extend(own.request.terms);
        self.request.filters.extend(own.request.filters);
        ticket
    }

    /// Leaves out the entities that do not pass `F`. It claims nothing.
    pub fn filter<F: PlainFilter>(&mut self) -> &mut Self {
        let filter = F::filter(self);
        self.require(filter);
        self
    }

    /// Claims all that was asked for, in the world that gave this builder.
    ///
    /// # Panics
    /// On a conflict with another holder, or if a component was asked for twice, once for writing.
    #[track_caller]
    pub fn claim(mut self) -> Planned<'w> {
        self.skip_unnamed();
        let plan = self.data.plan_for(self.request);
        let hold = self.data.claim(plan, plan.wants());
        Planned { view: View::new(self.data, plan, None), builder: self.serial, _hold: hold }
    }
}

/// A query whose columns were chosen at run time. See [`PlanBuilder`].
pub struct Planned<'w> {
    view: View<'w>,
    builder: u64,
    _hold: Hold<'w>,
}

impl Planned<'_> {
    /// The rows.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = PlannedRow<'_>> {
        let (finder, builder) = (self.view.finder, self.builder);
        self.view.spans().flat_map(move |span| {
            let at = move |row| span.rows(row..row + 1).first();
            (span.start..span.end).map(move |row| PlannedRow { finder, builder, at: at(row) })
        })
    }

    /// One entity's row.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<PlannedRow<'_>, EntityError> {
        Ok(PlannedRow {
            at: self.view.locate(entity, |finder, row| finder.passes(row))?,
            finder: self.view.finder,
            builder: self.builder,
        })
    }

    /// Leaves only the rows that the scope of `root` sees.
    pub fn within(self, root: Entity) -> Self {
        Self { view: self.view.within(root), ..self }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.view.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// One row of a [`Planned`] query. No other value stands for the same row.
pub struct PlannedRow<'a> {
    finder: Finder<'a>,
    builder: u64,
    at: Matched,
}

impl PlannedRow<'_> {
    /// Whose row it is.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.finder.storage.entity_at(self.at.at)
    }

    /// What the ticket stands for, read-only.
    ///
    /// # Panics
    /// If the ticket is of another builder.
    #[inline]
    #[track_caller]
    pub fn get<Q: Row>(&self, ticket: Ticket<Q>) -> <Q::ReadOnly as Row>::Item<'_> {
        // SAFETY: `Q::ReadOnly` has `Q`'s terms, and only reads while `self` is borrowed.
        unsafe { self.redeem::<Q, Q::ReadOnly>(ticket) }
    }

    /// What the ticket stands for.
    ///
    /// # Panics
    /// If the ticket is of another builder.
    #[inline]
    #[track_caller]
    pub fn get_mut<Q: Row>(&mut self, ticket: Ticket<Q>) -> Q::Item<'_> {
        // SAFETY: `self` is borrowed exclusively.
        unsafe { self.redeem::<Q, Q>(ticket) }
    }

    /// # Safety
    /// `R` has `Q`'s terms, and if it writes, the row is not otherwise handed out.
    #[inline]
    #[track_caller]
    unsafe fn redeem<Q, R: Row>(&self, ticket: Ticket<Q>) -> R::Item<'_> {
        assert!(
            ticket.builder == self.builder,
            "this ticket is of another `PlanBuilder`: a row gives only what its own plan asked for"
        );
        let Matched { at: Location { archetype, row }, columns } = self.at;

        let mut columns = Columns::new(&self.finder, (archetype, columns), HandedOut::Row(row));
        columns.skip(ticket.first_term);
        // SAFETY: the ticket says where `Q`'s terms are in this plan, which is claimed and matches
        // the row.
        unsafe { R::item(R::enter(&mut columns), row as usize) }
    }
}

impl fmt::Debug for Planned<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Planned").field("rows", &self.len()).finish()
    }
}

impl fmt::Debug for PlannedRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PlannedRow").field(&self.entity()).finish()
    }
}
