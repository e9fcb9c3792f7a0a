//! From an archetype's rows to those that pass conditions on sparse components.

use super::Span;
use crate::component::ComponentIdx;
use crate::storage::{Column, RowFilter, Storage, split};
use smallvec::SmallVec;

/// Appends those of a span's rows that pass `filter`. Within each of the new spans, each of the
/// sparse `terms` has values side by side, or has none.
pub(super) fn narrow(
    span: Span,
    (filter, terms): (&RowFilter, &[ComponentIdx]),
    storage: &Storage,
    narrowed: &mut Vec<Span>,
) {
    let archetype = storage.archetype(span.archetype);
    let terms: SmallVec<[&Column; 4]> =
        terms.iter().filter_map(|&term| archetype.column(term)).map(AsRef::as_ref).collect();
    let mut push = |start, end, joins| match narrowed.last_mut() {
        Some(last) if joins && last.archetype == span.archetype && last.end == start => {
            last.end = end
        }
        _ => narrowed.push(Span { start, end, ..span }),
    };
    // No row past these has a sparse value, so the rest of the span passes whole or not at all.
    let words = archetype.sparse_words();
    for word in span.start as usize / 64..words.min(span.end.div_ceil(64) as usize) {
        let from = |row: u32| u64::MAX.unbounded_shl(row.saturating_sub(64 * word as u32));
        let rows = filter.passes_word(archetype, word) & from(span.start) & !from(span.end);
        if rows != 0 {
            let breaks = terms.iter().fold(0, |breaks, term| breaks | term.breaks(word));
            split(word, rows, breaks).for_each(|(rows, joins)| push(rows.start, rows.end, joins));
        }
    }
    let rest = span.start.max(64 * words as u32);
    if rest < span.end && filter.passes_word(archetype, words) != 0 {
        push(rest, span.end, terms.iter().all(|term| term.breaks(words) & 1 == 0));
    }
}
