//! Which rows a holder visits: whole archetypes, or a list of stretches of rows.

use super::{Core, Plan};
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location};
use crate::storage::{Archetype, Storage, Visibility};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Consecutive rows of one archetype, at least one. Spans order as a plan iterates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    /// The archetype's rank in the plan.
    pub rank: u32,
    pub start: u32,
    pub end: u32,
    pub archetype: ArchetypeIdx,
}

impl Span {
    /// `None` if the plan does not match the archetype, or there are no rows.
    #[inline]
    pub fn new(plan: &Plan, archetype: ArchetypeIdx, rows: Range<u32>) -> Option<Self> {
        let rank = plan.rank(archetype).filter(|_| !rows.is_empty())?;
        Some(Self { rank, start: rows.start, end: rows.end, archetype })
    }

    /// Appends a row that the plan may match, to the last span if it follows that.
    #[inline]
    pub fn add_row(spans: &mut Vec<Self>, plan: &Plan, at: Location) {
        match spans.last_mut() {
            Some(last) if last.archetype == at.archetype && last.end == at.row => last.end += 1,
            _ => spans.extend(Self::new(plan, at.archetype, at.row..at.row + 1)),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// Sorts spans, and joins those that touch.
    pub fn normalize(spans: &mut Vec<Self>) {
        spans.sort_unstable_by_key(|span| u64::from(span.rank) << 32 | u64::from(span.start));
        spans.dedup_by(|next, span| {
            let touches = next.rank == span.rank && next.start <= span.end;
            if touches {
                span.end = span.end.max(next.end);
            }
            touches
        });
    }

    /// The rows that are in both sorted lists. It searches `many` for each of `few`.
    pub fn intersect(few: &[Self], many: &[Self]) -> Vec<Self> {
        let mut both = Vec::new();
        for span in few {
            let first =
                many.partition_point(|other| (other.rank, other.end) <= (span.rank, span.start));
            let overlapping = many[first..]
                .iter()
                .take_while(|other| (other.rank, other.start) < (span.rank, span.end));
            both.extend(overlapping.map(|other| Self {
                start: span.start.max(other.start),
                end: span.end.min(other.end),
                ..*span
            }));
        }
        both
    }
}

/// A plan's rows, or some of them. No row is in it twice.
#[derive(Clone)]
pub(crate) struct View<'w> {
    pub core: &'w Core,
    pub plan: &'w Plan,
    /// `None` for all rows of the plan.
    pub listed: Option<Cow<'w, [Span]>>,
    pub scope: Option<Entity>,
}

impl<'w> View<'w> {
    #[inline(always)]
    pub fn new(core: &'w Core, plan: &'w Plan, listed: Option<&'w [Span]>) -> Self {
        Self { core, plan, listed: listed.map(Cow::Borrowed), scope: None }
    }

    #[inline(always)]
    pub fn storage(&self) -> &'w Storage {
        &self.core.storage
    }

    /// The rows that the scope of `root` sees.
    pub fn within(&self, root: Entity) -> Self {
        let mut spans = Vec::new();
        // The list is mostly in descending order.
        for at in Visibility::new(root).list(self.storage()).into_iter().rev() {
            Span::add_row(&mut spans, self.plan, at);
        }
        Span::normalize(&mut spans);
        if let Some(listed) = &self.listed {
            spans = Span::intersect(&spans, listed);
        }
        Self { listed: Some(spans.into()), scope: Some(root), ..*self }
    }

    #[inline(always)]
    pub fn spans(&self) -> Spans<'_> {
        Spans::new(self.storage(), self.listed.as_deref().unwrap_or(&self.plan.whole))
    }

    pub fn len(&self) -> usize {
        self.spans().map(|span| span.len()).sum()
    }

    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Result<Location, EntityError> {
        let located = self.storage().entities.locate_loosely(entity);
        match (located.and_then(|at| Some((at, self.plan.rank(at.archetype)?))), &self.listed) {
            (Some((at, _)), None) => Ok(at),
            (Some((at, rank)), Some(listed)) if Self::lists(listed, rank, at.row) => Ok(at),
            _ => Err(self.refusal(entity, self.storage().entities.locate(entity)?)),
        }
    }

    fn lists(listed: &[Span], rank: u32, row: u32) -> bool {
        let next = listed.partition_point(|span| (span.rank, span.end) <= (rank, row));
        listed.get(next).is_some_and(|span| span.rank == rank && span.start <= row)
    }

    #[cold]
    fn refusal(&self, entity: Entity, at: Location) -> EntityError {
        match self.scope {
            _ if entity == Entity::RESOURCES => EntityError::ResourceEntity(entity),
            Some(scope) if !Visibility::new(scope).sees(self.storage(), at) => {
                EntityError::NotVisible { entity, scope }
            }
            _ => self.plan.refusal(self.storage(), entity, at.archetype),
        }
    }
}

/// A list of spans, each cut to the rows that its archetype has.
#[derive(Clone)]
pub(crate) struct Spans<'a> {
    archetypes: &'a [Archetype],
    spans: std::slice::Iter<'a, Span>,
}

impl<'a> Spans<'a> {
    #[inline(always)]
    pub fn new(storage: &'a Storage, spans: &'a [Span]) -> Self {
        Self { archetypes: storage.archetypes(), spans: spans.iter() }
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        for span in &mut self.spans {
            let end = span.end.min(self.archetypes[span.archetype.get()].len() as u32);
            if span.start < end {
                return Some(Span { end, ..*span });
            }
        }
        None
    }
}

/// Deals a view's rows out in pieces, each exactly once.
pub(super) struct Dealer {
    rows: usize,
    dealt: AtomicUsize,
}

impl Dealer {
    /// Waking a thread costs about this much, so less work stays where it is.
    const WORTH_SHARING: Duration = Duration::from_micros(100);
    const PIECES_PER_THREAD: usize = 32;

    pub fn new(view: &View<'_>) -> Self {
        Self { rows: view.len(), dealt: AtomicUsize::new(0) }
    }

    /// Works through growing pieces until it can tell what the rest will cost. If that is worth
    /// sharing, gives the size of the pieces to share.
    pub fn probe(&self, view: &View<'_>, work: &dyn Fn(Span, usize)) -> Option<usize> {
        let (start, threads) = (Instant::now(), view.core.threads.count());
        let sizes = std::iter::from_fn(|| {
            let (elapsed, done) = (start.elapsed(), self.dealt.load(Relaxed));
            let rest = elapsed.mul_f64(self.rows.saturating_sub(done) as f64 / done.max(1) as f64);
            let small =
                done == 0 || elapsed < Self::WORTH_SHARING / 8 || rest < Self::WORTH_SHARING;
            small.then_some(if threads == 1 { self.rows } else { 3 * done + 1 })
        });
        self.take(view, sizes, work);
        let rest = self.rows.saturating_sub(self.dealt.load(Relaxed));
        (rest > 0).then(|| rest.div_ceil(threads * Self::PIECES_PER_THREAD))
    }

    /// Takes pieces of these sizes while there are any. `work` also gets each span's position
    /// among all rows.
    pub fn take(
        &self,
        view: &View<'_>,
        sizes: impl Iterator<Item = usize>,
        work: &dyn Fn(Span, usize),
    ) {
        let (mut spans, mut position) = (view.spans().peekable(), 0);
        for size in sizes {
            let first = self.dealt.fetch_add(size, Relaxed);
            while let Some(&span) = spans.peek() {
                let from = first.clamp(position, position + span.len());
                let to = (first + size).clamp(position, position + span.len());
                if from < to {
                    let row = |at: usize| span.start + (at - position) as u32;
                    work(Span { start: row(from), end: row(to), ..span }, from);
                }
                if to < position + span.len() {
                    break;
                }
                position += span.len();
                spans.next();
            }
            if spans.peek().is_none() {
                return;
            }
        }
    }
}
