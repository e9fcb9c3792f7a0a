//! Dynamic components in a query, by way of the [`PlanBuilder`].

use super::component::check_value;
use super::{ComponentId, DynamicError, Schema, Value};
use crate::component::Dynamic;
use crate::query::{PlanBuilder, PlannedRow, Ticket};
use crate::rules::Mode;
use crate::storage::RowFilter;
use std::sync::Arc;

/// Proof that a dynamic component was asked for. See [`PlannedRow::value`].
#[derive(Clone, Copy, Debug)]
pub struct ReadTicket(Ticket<&'static Dynamic>);

/// Proof that a dynamic component was asked for, for writing. See [`PlannedRow::set`].
#[derive(Clone, Debug)]
pub struct WriteTicket {
    read: ReadTicket,
    write: Ticket<&'static mut Dynamic>,
    name: Arc<str>,
    schema: Schema,
}

impl WriteTicket {
    /// For reading the same component.
    pub fn read(&self) -> ReadTicket {
        self.read
    }
}

impl PlanBuilder<'_> {
    /// Asks to read a dynamic component, and leaves out the entities that lack it.
    pub fn read_dynamic(&mut self, id: ComponentId) -> Result<ReadTicket, DynamicError> {
        let ticket = self.next_ticket();
        let (component, _) = self.data.resolve_dynamic(id)?;
        self.column(component, Some(Mode::Read));
        Ok(ReadTicket(ticket))
    }

    /// Asks to write a dynamic component, and leaves out the entities that lack it.
    pub fn write_dynamic(&mut self, id: ComponentId) -> Result<WriteTicket, DynamicError> {
        let (component, info) = self.data.resolve_dynamic(id)?;
        let read = ReadTicket(self.next_ticket());
        let write = self.next_ticket();
        self.column(component, Some(Mode::Write));
        Ok(WriteTicket { read, write, name: info.name.clone(), schema: info.schema().clone() })
    }

    /// Leaves out the entities that lack a component, dynamic or not. It claims nothing.
    pub fn with(&mut self, id: ComponentId) -> Result<&mut Self, DynamicError> {
        self.require(RowFilter::With(self.data.resolve(id)?.0));
        Ok(self)
    }

    /// Leaves out the entities that have a component, dynamic or not. It claims nothing.
    pub fn without(&mut self, id: ComponentId) -> Result<&mut Self, DynamicError> {
        self.require(RowFilter::Without(self.data.resolve(id)?.0));
        Ok(self)
    }
}

impl PlannedRow<'_> {
    /// A dynamic component's value.
    ///
    /// # Panics
    /// If the ticket is of another builder.
    #[inline]
    #[track_caller]
    pub fn value(&self, ticket: ReadTicket) -> &Value {
        &self.get(ticket.0).0
    }

    /// Replaces a dynamic component's value, if the new one fits its schema.
    ///
    /// # Panics
    /// If the ticket is of another builder.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, ticket: &WriteTicket, value: Value) -> Result<(), DynamicError> {
        check_value(&ticket.name, &ticket.schema, &value)?;
        self.get_mut(ticket.write).0.assign(value);
        Ok(())
    }
}
