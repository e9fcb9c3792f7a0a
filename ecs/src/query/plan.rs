//! A request, matched against the archetypes. A world keeps each plan for good, and extends it when
//! archetypes have been added.

use super::Span;
use super::request::{Extent, Request, Term};
use crate::borrow::{ClaimSet, Ledger, SetIdx, Wants};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location};
use crate::storage::{ArchetypeMap, ArchetypeMapRef, Column, RowFilter, Storage};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) struct Plan {
    request: Request,
    /// How many archetypes it has been matched against.
    seen: usize,
    /// For each archetype that matches, the column of each term.
    columns: Vec<Option<Rc<Column>>>,
    /// Where each such archetype's `columns` start.
    matched: ArchetypeMap<u32>,
    /// For errors, since a worker cannot ask the registry.
    names: Vec<(ComponentIdx, &'static str)>,
    /// Those that match, in the order of iteration, each as a span without an end.
    pub whole: Vec<Span>,
    /// The index's archetypes that do not match.
    pub skipped: Vec<ArchetypeIdx>,
    pub filter: RowFilter,
    pub set: SetIdx,
    /// The name and thread of each pinned component that it claims.
    pub pinned: Vec<(Arc<str>, Arc<str>)>,
}

/// A row of an archetype that a plan matches.
#[derive(Clone, Copy)]
pub(crate) struct Matched {
    pub at: Location,
    /// Where the archetype's columns start among the plan's.
    pub(super) columns: u32,
}

/// The way from a location to a plan's columns. A holder keeps it by value, so that a loop of
/// `get`s has it in registers.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    pub storage: &'a Storage,
    matched: ArchetypeMapRef<'a, u32>,
    pub(super) columns: &'a [Option<Rc<Column>>],
}

impl Finder<'_> {
    #[inline]
    pub fn find(&self, at: Location) -> Option<Matched> {
        Some(Matched { at, columns: *self.matched.get(at.archetype)? })
    }
}

impl Matched {
    pub const NONE: Self = Self { at: Location::NONE, columns: 0 };
}

impl Plan {
    #[track_caller]
    pub(super) fn new(request: Request, storage: &Storage, ledger: &Ledger) -> Self {
        request.check_aliasing(&storage.components);
        let info = |component| storage.components.info(component);
        let claims = request.claims().map(|(component, mode, _)| (component, mode));
        let pinned =
            |(component, _)| Some((info(component).name.clone(), info(component).thread.clone()?));
        let name = |term: &Term| (term.component, info(term.component).descriptor.label.name);
        Self {
            seen: 0,
            columns: Vec::new(),
            matched: ArchetypeMap::default(),
            names: request.terms.iter().map(name).collect(),
            whole: Vec::new(),
            skipped: Vec::new(),
            filter: RowFilter::All(request.filters.clone()),
            set: ledger.define(ClaimSet::new(claims.clone())),
            pinned: claims.filter_map(pinned).collect(),
            request,
        }
    }

    #[inline]
    pub(super) fn is_current(&self, storage: &Storage) -> bool {
        self.seen == storage.archetypes().len()
    }

    #[cold]
    pub(super) fn update(&mut self, storage: &Storage, ledger: &Ledger) {
        let mut set = ledger.set_mut(self.set);
        let widest = self.request.keys.as_ref().map_or(&self.filter, |keys| &keys.members);
        let mut new = Vec::new();
        for at in storage.archetypes_passing(widest, self.seen) {
            let archetype = storage.archetype(at);
            let matches = self.filter.admits(archetype);
            for ((component, _, extent), claim) in self.request.claims().zip(&mut set.claims) {
                if (matches || extent == Extent::Members) && archetype.has(component) {
                    claim.archetypes.push(at);
                }
            }
            if matches {
                let columns = u32::try_from(self.columns.len()).expect("a plan is too large");
                let terms = self.request.terms.iter();
                self.columns.extend(terms.map(|term| archetype.column(term.component).cloned()));
                *self.matched.entry(at) = columns;
                new.push(Span { archetype: at, columns, start: 0, end: u32::MAX });
            } else {
                self.skipped.push(at);
            }
        }
        self.seen = storage.archetypes().len();
        Span::merge(&mut self.whole, new, storage);
    }

    #[inline]
    pub fn wants(&self) -> Wants {
        Wants::set(self.set, None)
    }

    pub fn matches(&self, archetype: ArchetypeIdx) -> bool {
        self.matched.get(archetype).is_some()
    }

    #[inline]
    pub fn finder<'a>(&'a self, storage: &'a Storage) -> Finder<'a> {
        Finder { storage, matched: self.matched.as_ref(), columns: &self.columns }
    }

    /// `None` if it does not match the archetype, or there are no rows.
    #[inline]
    pub fn span(&self, archetype: ArchetypeIdx, rows: Range<u32>) -> Option<Span> {
        let columns = *self.matched.get(archetype).filter(|_| !rows.is_empty())?;
        Some(Span { archetype, columns, start: rows.start, end: rows.end })
    }

    /// Appends rows that it may match, to the last span if they follow that.
    #[inline]
    pub fn push_rows(&self, spans: &mut Vec<Span>, archetype: ArchetypeIdx, rows: Range<u32>) {
        match spans.last_mut() {
            Some(last) if last.archetype == archetype && last.end == rows.start => {
                last.end = rows.end;
            }
            _ => spans.extend(self.span(archetype, rows)),
        }
    }

    /// Why an entity has no row.
    #[cold]
    pub fn refusal(&self, storage: &Storage, entity: Entity, at: Location) -> EntityError {
        let lacks = |own: &ComponentIdx| !storage.archetype(at.archetype).has(*own);
        let lacking = self.filter.required().into_iter().find(lacks);
        match self.names.iter().find(|name| Some(name.0) == lacking) {
            Some(&(_, component)) => EntityError::Missing { entity, component },
            None => EntityError::Filtered(entity),
        }
    }
}
