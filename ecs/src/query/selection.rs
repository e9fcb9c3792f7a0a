//! The rows that pass all of a query's change filters, however those are combined.

use super::changes::{ChangeFilter, Passing};
use super::spans::Spans;
use super::{Plan, Span};
use crate::component::ComponentIdx;

use crate::storage::{RowFilter, Storage};

/// A query's change filters, and the rows that pass them in this run.
pub(crate) struct Selection {
    pub filters: Vec<ChangeFilter>,
    pub spans: Vec<Span>,
}

impl Selection {
    /// `None` if there is no change filter.
    pub fn subscribe(asked: Vec<(ComponentIdx, Passing)>, storage: &mut Storage) -> Option<Self> {
        let subscribe = |(component, passing)| ChangeFilter::subscribe(component, passing, storage);
        let filters: Vec<_> = asked.into_iter().map(subscribe).collect();
        (!filters.is_empty()).then_some(Self { filters, spans: Vec::new() })
    }

    pub fn unsubscribe(self, storage: &mut Storage) {
        self.filters.iter().for_each(|filter| filter.unsubscribe(storage));
    }

    /// The components whose writers it must not overtake.
    pub fn observed(&self) -> impl Iterator<Item = ComponentIdx> {
        let of_writes = self.filters.iter().filter(|own| !matches!(own.passing, Passing::Added));
        of_writes.map(|filter| filter.component)
    }

    /// Finds the rows for this run.
    pub fn select(&mut self, storage: &mut Storage, plan: &Plan) {
        let filters = self.filters.iter_mut().enumerate();
        filters.for_each(|(number, filter)| filter.catch_up(number, storage, plan));
        let spans = self.passing(&plan.filter, storage, plan);
        self.spans = spans.unwrap_or_else(|| Self::whole(&plan.filter, storage, plan));
    }

    /// After the run: takes in the system's own writes, so that they are not reported to it.
    pub fn absorb(&mut self, storage: &mut Storage, plan: &Plan) {
        let written = self.filters.iter_mut().enumerate().filter(|(_, filter)| filter.is_dirty());
        written.for_each(|(number, filter)| filter.catch_up(number, storage, plan));
    }

    /// This is the system's thread, if `drop_clones`.
    pub fn shrink_to_fit(&mut self, drop_clones: bool) {
        self.filters.iter_mut().for_each(|filter| filter.shrink_to_fit(drop_clones));
        self.spans = Vec::new();
    }

    fn whole(filter: &RowFilter, storage: &Storage, plan: &Plan) -> Vec<Span> {
        let mut spans = Spans::new(storage, &plan.whole).collect();
        plan.narrow_to(filter, &mut spans, storage);
        spans
    }

    /// The rows that pass `filter`, or `None` if it has no change filter.
    fn passing(&self, filter: &RowFilter, storage: &Storage, plan: &Plan) -> Option<Vec<Span>> {
        match filter {
            RowFilter::With(_) | RowFilter::Without(_) | RowFilter::Allow(_) => None,
            RowFilter::Changed(_, number) => Some(self.filters[*number].spans.clone()),
            RowFilter::All(filters) => {
                let each = filters.iter().filter_map(|filter| self.passing(filter, storage, plan));
                let mut spans = each.reduce(|all, next| Span::intersect(&all, &next, storage))?;
                // The archetypes of all spans pass the plan's whole filter.
                match std::ptr::eq(filter, &plan.filter) {
                    true => plan.narrow(&mut spans, storage),
                    false => plan.narrow_to(filter, &mut spans, storage),
                }
                Some(spans)
            }
            RowFilter::Any(filters) => {
                let each: Vec<_> =
                    filters.iter().map(|filter| self.passing(filter, storage, plan)).collect();
                each.iter().find(|spans| spans.is_some())?;
                let or_whole = |(spans, filter): (Option<_>, _)| {
                    spans.unwrap_or_else(|| Self::whole(filter, storage, plan))
                };
                let mut spans = each.into_iter().zip(filters).flat_map(or_whole).collect();
                Span::normalize(&mut spans, storage);
                Some(spans)
            }
        }
    }
}
