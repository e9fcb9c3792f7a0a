//! Splitting a view's rows over threads.

use super::{Plan, Span, View};
use crate::support::Threads;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// Hands a view's rows out in pieces, each exactly once.
pub(super) struct RowSplitter {
    rows: usize,
    taken: AtomicUsize,
}

impl RowSplitter {
    const PIECES_PER_THREAD: usize = 32;

    pub fn new(view: &View<'_>) -> Self {
        Self { rows: view.len(), taken: AtomicUsize::new(0) }
    }

    /// Works through growing pieces until it can tell what the rest will cost. If that is worth
    /// sharing, gives the size of the pieces to share.
    pub fn probe(&self, view: &View<'_>, work: &dyn Fn(Span, usize)) -> Option<usize> {
        let threads = view.data.threads.count();
        if threads == 1 {
            self.take(view, std::iter::once(self.rows), work);
            return None;
        }
        let start = Instant::now();
        let sizes = std::iter::from_fn(|| {
            let elapsed = start.elapsed();
            let done = self.taken.load(Relaxed);
            let rest = elapsed.mul_f64(self.rows.saturating_sub(done) as f64 / done.max(1) as f64);
            let small =
                done == 0 || elapsed < Threads::WORTH_SHARING / 8 || rest < Threads::WORTH_SHARING;
            small.then_some(3 * done + 1)
        });
        self.take(view, sizes, work);
        let rest = self.rows.saturating_sub(self.taken.load(Relaxed));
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
        let mut later = view.list().iter().skip(Plan::AHEAD).peekable();
        for size in sizes {
            let first = self.taken.fetch_add(size, Relaxed);
            while let Some(&span) = spans.peek() {
                let from = first.clamp(position, position + span.len());
                let to = (first + size).clamp(position, position + span.len());
                if from < to {
                    later.peek().inspect(|span| view.plan.prefetch(span));
                    let row = |at: usize| span.start + (at - position) as u32;
                    work(Span { start: row(from), end: row(to), ..span }, from);
                }
                if to < position + span.len() {
                    break;
                }
                position += span.len();
                spans.next();
                later.next();
            }
            if spans.peek().is_none() {
                return;
            }
        }
    }
}
