//! The row loop, written once for queries, row systems and parallel work.

#![allow(unsafe_code, reason = "hands out the rows of a claimed view")]

use super::batches::Batches;
use super::columns::HandedOut;
use super::spans::Spans;
use super::splitter::RowSplitter;
use super::{Columns, Filter, Finder, Matched, Plan, Row, SliceRow, Span, View};

use crate::storage::Storage;
use crate::support::{AssertShared, with_widest_vectors};
use std::iter::FusedIterator;
use std::mem::MaybeUninit;

impl Finder<'_> {
    /// Whether a row has the sparse components that `Q` requires, which takes the plan's first terms.
    #[inline(always)]
    pub fn has<Q: Row>(&self, Matched { at, columns }: Matched) -> bool {
        if const { !Q::ACCESS.is_sparse() } {
            return true;
        }
        assert!(columns + Q::TERMS * self.table.line < self.table.columns.len());
        // SAFETY: there are so many terms, and it reaches no value.
        unsafe {
            Q::is_in(&mut Columns::new(self, (at.archetype, columns), HandedOut::Row(at.row)))
        }
    }

    /// # Safety
    /// `Q` takes the plan's first terms, and the plan has found the row. That is live and
    /// claimed for `'a`, and if `Q` writes, is not handed out twice.
    #[inline(always)]
    pub unsafe fn row<'a, Q: Row>(&self, row: Matched) -> Q::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe { Q::item(self.cursor::<Q>(row), row.at.row as usize) }
    }

    /// # Safety
    /// As for `row`.
    #[inline(always)]
    pub unsafe fn cursor<Q: Row>(&self, Matched { at, columns }: Matched) -> Q::Cursor {
        debug_assert!((at.row as usize) < self.storage.archetype(at.archetype).len());
        // SAFETY: the caller's promise.
        unsafe {
            Q::enter(&mut Columns::new(self, (at.archetype, columns), HandedOut::Row(at.row)))
        }
    }
}

/// A query's rows. [`for_each`](Iterator::for_each) and [`fold`](Iterator::fold) vectorise, which a
/// `for` loop does not.
pub struct Iter<'a, Q: Row> {
    finder: Finder<'a>,
    spans: Spans<'a>,
    /// Whether rows are marked in the journal as their spans are entered.
    marks: bool,
    /// Set while `row < end`.
    cursor: MaybeUninit<Q::Cursor>,
    row: usize,
    end: usize,
}

impl<'a, Q: Row> Iter<'a, Q> {
    /// # Safety
    /// `Q` takes the terms of the view's plan. Its rows are claimed for `'a`, and if `Q` writes,
    /// nothing else hands them out.
    #[inline]
    pub(crate) unsafe fn new(view: &'a View<'_>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::over(view.storage(), view.plan, view.list()) }
    }

    /// # Safety
    /// As for `new`, of a view that has these parts.
    #[inline]
    pub(crate) unsafe fn over(storage: &'a Storage, plan: &'a Plan, spans: &'a [Span]) -> Self {
        let spans = Spans::new(storage, spans);
        Self {
            finder: plan.finder(storage),
            spans,
            marks: true,
            cursor: MaybeUninit::uninit(),
            row: 0,
            end: 0,
        }
    }

    #[inline(always)]
    fn enter_next(&mut self) -> Option<()> {
        let span = self.spans.next()?;
        let handed_out = if self.marks {
            HandedOut::Rows(span.start, span.end)
        } else {
            HandedOut::MarkedAlready(span.start)
        };
        let mut columns =
            Columns::new(&self.finder, (span.archetype, span.columns as usize), handed_out);
        // SAFETY: the spans are the plan's, and its terms are `Q`'s.
        self.cursor.write(unsafe { Q::enter(&mut columns) });
        (self.row, self.end) = (span.start as usize, span.end as usize);
        Some(())
    }

    #[inline(always)]
    fn fold_spans<B>(&mut self, mut folded: B, body: &mut impl FnMut(B, Q::Item<'a>) -> B) -> B {
        while self.row != self.end || self.enter_next().is_some() {
            // SAFETY: these are the rows of the entered span that were not yet yielded.
            folded = unsafe {
                fold_rows::<Q, B>(self.cursor.assume_init(), self.row..self.end, folded, body)
            };
            self.row = self.end;
        }
        folded
    }

    /// Only where `Q` or the filter `F` names a sparse component is there a second loop, for lists of rows.
    #[inline(always)]
    fn fold_filtered<F: Filter, B>(
        mut self,
        folded: B,
        mut body: impl FnMut(B, Q::Item<'a>) -> B,
    ) -> B {
        if const { Q::ACCESS.is_sparse() || F::ACCESS.is_sparse() } {
            self.fold_batches(folded, &mut body)
        } else {
            self.fold_spans(folded, &mut body)
        }
    }

    #[inline(always)]
    fn fold_batches<B>(&mut self, mut folded: B, body: &mut impl FnMut(B, Q::Item<'a>) -> B) -> B {
        let storage = self.finder.storage;
        let batches = self.finder.plan.batches(self.spans.rest(), storage);
        if batches.is_some() {
            self.spans = Spans::new(storage, &[]);
        }
        let mut batches = batches.unwrap_or(Batches::NONE).iter();
        loop {
            folded = self.fold_spans(folded, body);
            let long = loop {
                let Some((span, mut rows)) = batches.next() else { return folded };
                let Some(&last) = rows.last() else { break span };
                let len = storage.archetype(span.archetype).len() as u32;
                if last >= len {
                    std::hint::cold_path();
                    rows = &rows[..rows.partition_point(|&row| row < len)];
                }
                let (at, handed_out) =
                    ((span.archetype, span.columns as usize), HandedOut::Listed(span.start, rows));
                // SAFETY: the batch is of the plan's spans, whose terms are `Q`'s, and one cursor serves it. Its
                // rows are live, and in no other batch.
                unsafe {
                    let cursor = Q::enter(&mut Columns::new(&self.finder, at, handed_out));
                    for &row in rows {
                        folded = body(folded, Q::item(cursor, row as usize));
                    }
                }
            };
            self.spans = Spans::new(storage, std::slice::from_ref(long));
        }
    }

    /// `fold` of an iterator that is made inside the AVX2 function, and so never has to be in
    /// memory.
    #[inline(always)]
    pub(crate) fn fold_wide<F: Filter, B>(
        rows: impl FnOnce() -> Self,
        first: B,
        body: impl FnMut(B, Q::Item<'a>) -> B,
    ) -> B {
        // A body that writes no row works on its captures, which stay in registers only if the
        // loop is inlined into their function.
        if const { Q::ACCESS.writes() } {
            with_widest_vectors(
                #[inline(always)]
                move || rows().fold_filtered::<F, B>(first, body),
            )
        } else {
            rows().fold_filtered::<F, B>(first, body)
        }
    }

    /// Calls `work` with iterators that together yield every row once, on several threads if that
    /// pays. Each comes with the position of its first row.
    ///
    /// # Safety
    /// As for `new`. The rows may be used on any thread.
    pub(crate) unsafe fn split(view: &'a View<'_>, work: impl Fn(Iter<'_, Q>, usize) + Sync) {
        // SAFETY: the caller's promise. This marks every row, so that the threads need not.
        let mut all = unsafe { Self::new(view) };
        while all.enter_next().is_some() {}

        // SAFETY: the threads only read the view, its plan and the storage's structure.
        let shared = unsafe { AssertShared::new(view) };
        let work = |span: Span, position| {
            let view = *shared.get();
            // SAFETY: the splitter gives each row to one thread.
            let rows =
                unsafe { Iter::over(view.storage(), view.plan, std::slice::from_ref(&span)) };
            work(Iter { marks: false, ..rows }, position);
        };
        let splitter = RowSplitter::new(view);
        if let Some(size) = splitter.probe(view, &work) {
            let drain = || splitter.take(shared.get(), std::iter::repeat(size), &work);
            view.data.threads.share(usize::MAX, &drain, &mut || drain());
        }
    }
}

/// The body's only call site, so that the body is inlined here however large it is. A small loop is
/// then inlined into both the AVX2 and the portable caller, and a large one is compiled once.
///
/// # Safety
/// As for [`Row::item`], for each of the rows.
#[inline]
unsafe fn fold_rows<'a, Q: Row, B>(
    cursor: Q::Cursor,
    rows: std::ops::Range<usize>,
    mut folded: B,
    body: &mut impl FnMut(B, Q::Item<'a>) -> B,
) -> B {
    for row in rows {
        // SAFETY: the caller's promise.
        folded = body(folded, unsafe { Q::item(cursor, row) });
    }
    folded
}

impl<'a, Q: Row> Iterator for Iter<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.row == self.end {
            std::hint::cold_path();
            self.enter_next()?;
        }
        self.row += 1;
        // SAFETY: a span is never empty, so the row is in the one that was entered last.
        Some(unsafe { Q::item(self.cursor.assume_init(), self.row - 1) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.end - self.row + self.spans.clone().map(|span| span.len()).sum::<usize>();
        (len, Some(len))
    }

    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, folded: B, body: F) -> B {
        self.fold_filtered::<(), B>(folded, body)
    }

    #[inline(always)]
    fn for_each<F: FnMut(Self::Item)>(self, mut body: F) {
        Self::fold_wide::<(), _>(move || self, (), move |(), row| body(row));
    }
}

impl<Q: Row> ExactSizeIterator for Iter<'_, Q> {}
impl<Q: Row> FusedIterator for Iter<'_, Q> {}

impl<Q: Row> std::fmt::Debug for Iter<'_, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Iter").field("remaining", &self.len()).finish()
    }
}

/// The rows of an iterator that has yielded none, a span at a time.
pub(super) struct Chunks<'a, Q: Row>(pub Iter<'a, Q>);

impl<'a, Q: SliceRow> Iterator for Chunks<'a, Q> {
    type Item = Q::Slices<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let rows = &mut self.0;
        rows.enter_next()?;
        // SAFETY: a span was just entered, and each is entered once.
        Some(unsafe { Q::slices(rows.cursor.assume_init(), rows.row..rows.end) })
    }

    #[inline]
    fn for_each<F: FnMut(Self::Item)>(self, mut body: F) {
        with_widest_vectors(
            #[inline(always)]
            move || {
                for slices in self {
                    body(slices);
                }
                // This makes the call a hot one, into which a larger body is inlined, and so gets AVX2
                // ("`chunks_mut().for_each`, large body").
                std::hint::cold_path();
            },
        );
    }
}
