//! The rows that pass all of a query's change filters, however those are combined.

use super::changes::{Notice, NoticeSpec};
use super::spans::Spans;
use super::{Plan, PlanBuilder, Span};
use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::storage::{Shape, Storage};

/// A query's change filters, and the rows that pass them in this run.
pub(crate) struct Selection {
    notices: Vec<Notice>,
    pub spans: Vec<Span>,
}

impl Selection {
    /// Takes the builder's change filters, to be subscribed once the storage is free.
    pub fn specs(builder: &mut PlanBuilder<'_>) -> Vec<NoticeSpec> {
        std::mem::take(&mut builder.notices)
    }

    pub fn subscribe(specs: Vec<NoticeSpec>, storage: &mut Storage) -> Option<Self> {
        let notices: Vec<_> = specs.into_iter().map(|spec| Notice::new(spec, storage)).collect();
        (!notices.is_empty()).then_some(Self { notices, spans: Vec::new() })
    }

    /// The components whose writers it must not overtake.
    pub fn observed(&self) -> impl Iterator<Item = ComponentIdx> {
        self.notices.iter().filter(|notice| notice.writes.is_some()).map(|notice| notice.component)
    }

    /// Finds the rows for this run.
    pub fn select(&mut self, storage: &mut Storage, plan: &Plan) {
        self.notices.iter_mut().for_each(|notice| notice.catch_up(storage, plan));
        let spans = self.passing(&plan.shape, storage, plan);
        self.spans = spans.unwrap_or_else(|| Self::whole(&plan.shape, storage, plan));
    }

    /// After the run: takes in the system's own writes, so that they are not reported to it.
    pub fn absorb(&mut self, storage: &mut Storage, plan: &Plan) {
        let written =
            |notice: &&mut Notice| notice.writes.as_ref().is_some_and(|writes| writes.has_notes());
        self.notices.iter_mut().filter(written).for_each(|notice| notice.catch_up(storage, plan));
    }

    fn whole(shape: &Shape, storage: &Storage, plan: &Plan) -> Vec<Span> {
        let all = Spans::new(storage, &plan.whole);
        all.filter(|span| shape.admits(storage.archetype(span.archetype))).collect()
    }

    /// The rows that pass `shape`, or `None` if it has no change filter.
    fn passing(&self, shape: &Shape, storage: &Storage, plan: &Plan) -> Option<Vec<Span>> {
        match shape {
            Shape::With(_) | Shape::Without(_) => None,
            Shape::Noticed(_, number) => Some(self.notices[*number].spans.clone()),
            Shape::All(shapes) => {
                let each = shapes.iter().filter_map(|shape| self.passing(shape, storage, plan));
                let mut spans = each.reduce(|all, next| Span::intersect(&all, &next))?;
                let mut last = (ArchetypeIdx::NONE, false);
                spans.retain(|span| {
                    if last.0 != span.archetype {
                        last = (span.archetype, shape.admits(storage.archetype(span.archetype)));
                    }
                    last.1
                });
                Some(spans)
            }
            Shape::Any(shapes) => {
                let each: Vec<_> =
                    shapes.iter().map(|shape| self.passing(shape, storage, plan)).collect();
                each.iter().find(|spans| spans.is_some())?;
                let or_whole = |(spans, shape): (Option<_>, _)| {
                    spans.unwrap_or_else(|| Self::whole(shape, storage, plan))
                };
                let mut spans = each.into_iter().zip(shapes).flat_map(or_whole).collect();
                Span::normalize(&mut spans);
                Some(spans)
            }
        }
    }
}
