//! A request, matched against the archetypes. A world keeps each plan for good, and extends it when
//! archetypes have been added.

use super::Span;
use super::batches::Batches;
use super::column_table::{ColumnTable, ColumnTableRef};
use super::narrow::narrow;
use super::request::{Extent, Request, Term};
use crate::borrow::{ClaimSet, Ledger, SetIdx, Wants};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location, OrdinarySlots};
use crate::storage::{RowFilter, Storage};
use crate::support::{prefetch, recycle};
use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) struct Plan {
    request: Request,
    /// The storage's version, that of its layout and its count of reallocations, when it was last
    /// brought up to date.
    version: u64,
    layout: usize,
    reallocations: u64,
    /// Rises whenever it may claim more.
    pub revision: usize,
    sparse: Option<Box<SparseRows>>,
    /// Of the archetypes that match.
    columns: ColumnTable,
    /// For errors, since a worker cannot ask the registry.
    names: Vec<(ComponentIdx, &'static str)>,
    /// Those that match, in the order of iteration, each as a span without an end. Where it names a
    /// sparse component, not all their rows match.
    pub(super) whole: Vec<Span>,
    /// The index's archetypes that do not match, ascending.
    pub skipped: Vec<ArchetypeIdx>,
    pub filter: RowFilter,
    pub set: SetIdx,
    /// The name and thread of each pinned component that it claims.
    pub pinned: Vec<(Arc<str>, Arc<str>)>,
}

/// What a plan that names sparse components needs besides.
struct SparseRows {
    /// What a row must pass.
    filter: RowFilter,
    /// The same for one row. Each of these components, whose columns follow the terms', is there or not,
    /// and the row passes the rest.
    checks: Vec<(ComponentIdx, bool)>,
    rest: Option<RowFilter>,
    terms: Vec<ComponentIdx>,
    /// Those of `filter` and `terms`, and the sum of their versions when `rows` was emptied.
    named: Vec<ComponentIdx>,
    versions: u64,
    /// All rows that match, once they are asked for.
    rows: OnceLock<Vec<Span>>,
    /// The same, once a loop goes through them all.
    batches: OnceLock<Batches>,
    /// The memory of the last `rows` and `batches`.
    spare: Mutex<(Vec<Span>, Batches)>,
}

impl SparseRows {
    fn of(request: &Request, filter: &RowFilter) -> Option<Box<Self>> {
        let terms = request.terms.iter().map(|term| term.component);
        let terms: Vec<_> = terms.filter(|term| term.is_sparse()).collect();
        let named = [filter.sparse(), terms.clone()].concat();
        let filter = filter.per_row().unwrap_or(RowFilter::All(Vec::new()));
        let (mut checks, mut rest) = (Vec::new(), Vec::new());
        let mut open = vec![&filter];
        while let Some(part) = open.pop() {
            match part {
                RowFilter::With(own) | RowFilter::Changed(own, _) => checks.push((*own, true)),
                RowFilter::Without(own) => checks.push((*own, false)),
                RowFilter::Allow(_) => {}
                RowFilter::All(parts) => open.extend(parts),
                RowFilter::Any(_) => rest.push(part.clone()),
            }
        }
        let rest = (!rest.is_empty()).then_some(RowFilter::All(rest));
        let (versions, rows, batches, spare) = Default::default();
        let all = Self { filter, checks, rest, terms, named, versions, rows, batches, spare };
        (!all.named.is_empty()).then(|| Box::new(all))
    }

    fn spare(&self) -> MutexGuard<'_, (Vec<Span>, Batches)> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&mut self, storage: &Storage, layout_changed: bool) {
        let versions = self.named.iter().map(|&own| storage.presence_version(own)).sum();
        if (std::mem::replace(&mut self.versions, versions) != versions || layout_changed)
            && let Some(rows) = self.rows.take()
        {
            let batches = self.batches.take().unwrap_or_else(|| take(&mut self.spare().1));
            self.spare = (rows, batches).into();
        }
    }
}

/// A row that a plan matches.
#[derive(Clone, Copy)]
pub(crate) struct Matched {
    pub at: Location,
    /// The archetype's position in the plan's table of columns.
    pub(super) columns: usize,
}

/// The way from a location to a plan's columns. A holder keeps it by value, so that a loop of
/// `get`s has it in registers.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    pub storage: &'a Storage,
    slots: OrdinarySlots<'a>,
    pub plan: &'a Plan,
    pub(super) table: ColumnTableRef<'a>,
}

/// Whether a row has what a plan asks of sparse components. It is a constant where the types tell, and
/// inlines.
pub(super) type RowTest = fn(&Finder<'_>, Matched) -> bool;

impl Finder<'_> {
    /// A row of an archetype that the plan matches. It may yet fail a [`RowTest`].
    #[inline(always)]
    pub fn find(&self, at: Location) -> Option<Matched> {
        Some(Matched { at, columns: self.table.position(at.archetype)? })
    }

    /// An entity's row. The usual case has no way on after a miss, which would cost a loop its registers
    /// (`GetRandom`).
    #[inline(always)]
    pub fn find_entity(&self, entity: Entity) -> Option<Matched> {
        let at = match self.table.has_unusual {
            false => self.slots.locate_loosely(entity),
            true => self.storage.entities.locate_loosely(entity),
        };
        self.find(at?)
    }

    /// The [`RowTest`] that suits any plan.
    #[inline]
    pub fn passes(&self, Matched { at, columns }: Matched) -> bool {
        let passes = |sparse: &SparseRows| {
            let has = |check| {
                let column = self.table.column(columns, self.plan.request.terms.len() + check);
                column.is_some_and(|column| column.pages().present().contains(at.row))
            };
            sparse.checks.iter().enumerate().all(|(number, check)| has(number) == check.1)
                && sparse
                    .rest
                    .as_ref()
                    .is_none_or(|rest| rest.passes(self.storage.archetype(at.archetype), at.row))
        };
        self.plan.sparse.as_deref().is_none_or(passes)
    }
}

impl Matched {
    pub const NONE: Self = Self { at: Location::NONE, columns: 0 };
}

impl Plan {
    /// How many spans of one row are loaded before they are visited.
    pub(super) const AHEAD: usize = 8;

    #[track_caller]
    pub(super) fn new(request: Request, storage: &Storage, ledger: &Ledger) -> Self {
        request.check_aliasing(&storage.components);
        let info = |component| storage.components.info(component);
        let filter = RowFilter::All(request.filters.clone());
        let claims =
            request.claims().map(|(component, mode, extent)| match (&request.keys, extent) {
                (Some(keys), Extent::Members) => (component, mode, &keys.members),
                _ => (component, mode, &filter),
            });
        let pinned = |(component, _, _)| {
            Some((info(component).name.clone(), info(component).thread.clone()?))
        };
        let name = |term: &Term| (term.component, info(term.component).descriptor.label.name);
        Self {
            version: 0,
            layout: 0,
            reallocations: storage.reallocations.count(),
            revision: 0,
            sparse: SparseRows::of(&request, &filter),
            columns: ColumnTable::default(),
            names: request.terms.iter().map(name).collect(),
            whole: Vec::new(),
            skipped: Vec::new(),
            set: ledger.define(ClaimSet::new(claims.clone())),
            pinned: claims.filter_map(pinned).collect(),
            filter,
            request,
        }
    }

    #[inline]
    pub(super) fn is_current(&self, storage: &Storage) -> bool {
        self.version == storage.version
    }

    #[cold]
    pub(super) fn update(&mut self, storage: &Storage, ledger: &Ledger) {
        let seen = std::mem::replace(&mut self.reallocations, storage.reallocations.count());
        match storage.reallocations.since(seen).filter(|moved| moved.len() <= self.whole.len()) {
            Some(moved) => moved.iter().for_each(|&at| self.columns.follow(at, storage)),
            None => self.whole.iter().for_each(|span| self.columns.follow(span.archetype, storage)),
        }
        let layout_changed = self.layout != storage.layout_version();
        if layout_changed {
            self.extend(storage, ledger);
        }
        if let Some(sparse) = &mut self.sparse {
            sparse.update(storage, layout_changed);
        }
        (self.version, self.layout) = (storage.version, storage.layout_version());
    }

    /// An archetype that has got a sparse column comes again, and may match now.
    fn extend(&mut self, storage: &Storage, ledger: &Ledger) {
        let mut set = ledger.set_mut(self.set);
        let widest = self.request.keys.as_ref().map_or(&self.filter, |keys| &keys.members);
        let checks = self.sparse.iter().flat_map(|sparse| &sparse.checks).map(|check| check.0);
        let terms: Vec<_> =
            self.request.terms.iter().map(|term| term.component).chain(checks).collect();
        let mut new = Vec::new();
        for at in storage.archetypes_passing(widest, self.layout) {
            let archetype = storage.archetype(at);
            let matches = self.filter.admits(archetype);
            for ((component, _, extent), claim) in self.request.claims().zip(&mut set.claims) {
                if (matches || extent == Extent::Members) && archetype.has(component) {
                    claim.archetypes.insert(at);
                }
            }
            match self.skipped.binary_search(&at) {
                Ok(found) if matches => _ = self.skipped.remove(found),
                Err(place) if !matches => self.skipped.insert(place, at),
                _ => {}
            }
            if self.matches(at) {
                self.columns.list(at, &terms, storage);
            } else if matches {
                let columns = self.columns.list(at, &terms, storage);
                new.push(Span { archetype: at, columns, start: 0, end: u32::MAX });
            }
            self.revision += 1;
        }
        Span::merge(&mut self.whole, new, storage);
    }

    #[inline]
    pub fn wants(&self) -> Wants {
        Wants::set(self.set, None)
    }

    pub fn matches(&self, archetype: ArchetypeIdx) -> bool {
        self.columns.position(archetype).is_some()
    }

    #[inline]
    pub fn finder<'a>(&'a self, storage: &'a Storage) -> Finder<'a> {
        Finder {
            storage,
            slots: storage.entities.ordinary(),
            plan: self,
            table: self.columns.as_ref(),
        }
    }

    /// Whether a row passes what it asks of sparse components.
    #[inline]
    pub fn passes_sparse(&self, storage: &Storage, at: Location) -> bool {
        let passes =
            |sparse: &SparseRows| sparse.filter.passes(storage.archetype(at.archetype), at.row);
        self.sparse.as_deref().is_none_or(passes)
    }

    /// All rows that match, in the order of iteration. A span may reach past its archetype's end.
    #[inline]
    pub fn rows(&self, storage: &Storage) -> &[Span] {
        match &self.sparse {
            Some(sparse) => self.sparse_rows(sparse, storage),
            _ => &self.whole,
        }
    }

    #[cold]
    #[inline(never)]
    fn sparse_rows<'a>(&self, sparse: &'a SparseRows, storage: &Storage) -> &'a [Span] {
        sparse.rows.get_or_init(|| {
            let mut rows = take(&mut sparse.spare().0);
            recycle(&mut rows);
            self.whole.iter().for_each(|&span| {
                narrow(span, (&sparse.filter, &sparse.terms), storage, &mut rows)
            });
            rows
        })
    }

    /// `None` unless the plan names a sparse component, and these are its own [`Self::rows`].
    #[inline(never)]
    pub(super) fn batches(&self, spans: &[Span], storage: &Storage) -> Option<&Batches> {
        let sparse = self.sparse.as_deref()?;
        std::ptr::eq(sparse.rows.get()?.as_slice(), spans).then(|| {
            sparse.batches.get_or_init(|| {
                let mut batches = take(&mut sparse.spare().1);
                batches.fill(spans, &sparse.terms, storage);
                batches
            })
        })
    }

    /// Leaves only the rows that match, of spans that were put together by archetype. No span may be
    /// iterated without this.
    #[inline]
    pub fn narrow(&self, spans: &mut Vec<Span>, storage: &Storage) {
        if let Some(sparse) = &self.sparse {
            self.narrow_to(&sparse.filter, spans, storage);
        }
    }

    /// Leaves only the rows that pass a part of its filter.
    pub(super) fn narrow_to(&self, filter: &RowFilter, spans: &mut Vec<Span>, storage: &Storage) {
        let Some(sparse) = &self.sparse else {
            let mut last = (ArchetypeIdx::NONE, false);
            return spans.retain(|span| {
                if last.0 != span.archetype {
                    last = (span.archetype, filter.admits(storage.archetype(span.archetype)));
                }
                last.1
            });
        };
        let mut narrowed = Vec::with_capacity(spans.len());
        spans
            .iter()
            .for_each(|&span| narrow(span, (filter, &sparse.terms), storage, &mut narrowed));
        *spans = narrowed;
    }

    pub fn claims(&self, component: ComponentIdx) -> bool {
        self.request.claims().any(|claim| claim.0 == component)
    }

    /// Whether it hands the component out.
    pub fn yields(&self, component: ComponentIdx) -> bool {
        self.yielded().any(|own| own == component)
    }

    pub fn yielded(&self) -> impl Iterator<Item = ComponentIdx> {
        self.request.terms.iter().filter_map(|term| term.mode.and(Some(term.component)))
    }

    /// Whether every member of its index has a row.
    pub fn matches_every_member(&self, storage: &Storage) -> bool {
        let members = self.request.keys.as_ref().map(|keys| &keys.members);
        let is_per_row = |filter: &RowFilter| Some(filter) != members && filter.per_row().is_some();
        self.skipped.iter().all(|&at| storage.archetype(at).len() == 0)
            && !(self.sparse.is_some() && self.request.filters.iter().any(is_per_row))
    }

    pub(super) fn shrink_to_fit(&mut self) {
        if let Some(sparse) = &mut self.sparse {
            (sparse.rows, sparse.batches, sparse.spare) = Default::default();
        }
    }

    /// `None` if it does not match the archetype, or there are no rows.
    #[inline]
    pub fn span(&self, archetype: ArchetypeIdx, rows: Range<u32>) -> Option<Span> {
        let columns = self.columns.position(archetype).filter(|_| !rows.is_empty())?;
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

    /// Starts loading the first row of a span.
    #[inline]
    pub(super) fn prefetch(&self, span: &Span) {
        let column = |term| self.columns.as_ref().column(span.columns as usize, term);
        let columns = (0..self.request.terms.len()).filter_map(column);
        for column in columns.filter(|own| !own.component.is_sparse()) {
            prefetch(column.at(span.start));
        }
    }

    /// A few spans at a time, while the next are loaded. It saves `Neighbours` a quarter of its time.
    pub fn prefetching<'a>(&self, spans: &'a [Span]) -> impl Iterator<Item = &'a [Span]> {
        let mut later = spans.chunks(Self::AHEAD).skip(1);
        spans.chunks(Self::AHEAD).inspect(move |_| {
            later.next().into_iter().flatten().for_each(|span| self.prefetch(span))
        })
    }

    /// The name of a component that it yields and requires, and that a row lacks.
    pub fn lacking(&self, storage: &Storage, at: Location) -> Option<&'static str> {
        let lacking = self.filter.required().into_iter().find(|&own| !storage.row_has(at, own))?;
        Some(self.names.iter().find(|name| name.0 == lacking)?.1)
    }
}
