//! The members that a table gives, as an iterator that all three kinds share.

use super::Entry;
use crate::entity::Location;
use crate::support::sort_seldom;
use std::collections::VecDeque;
use std::ops::Range;

/// Members in an order, reached by position.
pub(crate) trait Ranked: Sync {
    /// Consecutive members, and which of them has this rank.
    fn stretch(&self, rank: u32) -> (&[Location], usize);
}

/// The members that answer one question, each once. Skipping takes logarithmic time.
///
/// Its methods are all inlined, and none lends out `self`, so a loop keeps it in registers.
#[derive(Clone, Default)]
pub(crate) struct Found<'a> {
    /// All there is, from a unique hashed table.
    single: Option<Location>,
    front: &'a [Location],
    back: &'a [Location],
    /// Holds the members between the two ends: `ranks`, then `later`.
    source: Option<&'a dyn Ranked>,
    ranks: Range<u32>,
    /// What is left after the gaps that `ne` makes. None of them is empty.
    #[allow(clippy::box_collection, reason = "it is nearly always absent")]
    later: Option<Box<VecDeque<Range<u32>>>>,
}

impl<'a> Found<'a> {
    #[inline]
    pub fn listed(members: &'a [Location]) -> Self {
        Self { single: None, front: members, back: &[], source: None, ranks: 0..0, later: None }
    }

    #[inline]
    pub fn single(member: Location) -> Self {
        Self { single: Some(member), ..Self::listed(&[]) }
    }

    #[inline]
    pub fn ranked(source: &'a dyn Ranked, ranks: Range<u32>) -> Self {
        Self { source: Some(source), ranks, ..Self::listed(&[]) }
    }

    pub fn with_gaps(
        source: &'a dyn Ranked,
        mut ranks: Range<u32>,
        mut gaps: Vec<Range<u32>>,
    ) -> Self {
        sort_seldom(&mut gaps, |one, other| one.start.cmp(&other.start));
        let mut pieces = VecDeque::new();
        gaps.push(ranks.end..ranks.end);
        for gap in gaps {
            if ranks.start < gap.start.min(ranks.end) {
                pieces.push_back(ranks.start..gap.start.min(ranks.end));
            }
            ranks.start = ranks.start.max(gap.end);
        }
        Self { later: Some(Box::new(pieces)), ..Self::ranked(source, 0..0) }
    }

    /// The ranks of what is left, in a sorted table. Nothing was taken yet.
    pub fn ranks(&self) -> impl Iterator<Item = Range<u32>> {
        let later = self.later.iter().flat_map(|later| later.iter());
        [&self.ranks].into_iter().chain(later).filter(|ranks| !ranks.is_empty()).cloned()
    }

    /// Keeps only the given members. `rank` tells that of each that has one. Nothing was taken yet.
    pub fn keep_only(&mut self, members: &[Entry], rank: impl Fn(Entry) -> Option<u32>) {
        let Some(source) = self.source else { return };
        let mut kept = Vec::new();
        for &member in members {
            if let Some(rank) = rank(member)
                && self.ranks().any(|ranks| ranks.contains(&rank))
                && let (stretch, at) = source.stretch(rank)
                && stretch[at] == member.0
            {
                kept.push(rank);
            }
        }
        kept.sort_unstable();
        let mut later = VecDeque::with_capacity(kept.len());
        for rank in kept {
            later.push_back(rank..rank + 1);
        }
        (self.ranks, self.later) = (0..0, Some(Box::new(later)));
    }

    /// Takes up to `most` of the first ranks that are left, at least one, if any is.
    #[inline]
    fn take_first(&mut self, most: impl FnOnce(u32) -> usize) -> Option<usize> {
        if self.ranks.is_empty() {
            self.ranks = self.later.as_mut()?.pop_front()?;
        }
        let taken = most(self.ranks.start).min(self.ranks.len());
        self.ranks.start += taken as u32;
        Some(taken)
    }

    /// The same from the end. `most` is given the last rank.
    #[inline]
    fn take_last(&mut self, most: impl FnOnce(u32) -> usize) -> Option<usize> {
        let later = self.later.as_mut().and_then(|later| later.pop_back());
        let mut ranks =
            later.clone().or(Some(self.ranks.clone())).filter(|ranks| !ranks.is_empty())?;
        let taken = most(ranks.end - 1).min(ranks.len());
        ranks.end -= taken as u32;
        match self.later.as_mut().filter(|_| later.is_some()) {
            Some(later) => later.extend(Some(ranks).filter(|ranks| !ranks.is_empty())),
            None => self.ranks = ranks,
        }
        Some(taken)
    }

    /// All of the next members that lie side by side, at least one, as places in the table's mirror.
    #[inline(always)]
    pub fn next_stretch(&mut self) -> Option<&'a [Location]> {
        if !self.front.is_empty() {
            return Some(std::mem::take(&mut self.front));
        }
        let (source, mut rest) = (self.source?, &[][..]);
        let taken = self.take_first(|rank| {
            let (stretch, at) = source.stretch(rank);
            rest = &stretch[at..];
            rest.len()
        });
        let back = || Some(std::mem::take(&mut self.back)).filter(|back| !back.is_empty());
        taken.map(|taken| &rest[..taken]).or_else(back)
    }

    #[inline]
    fn refill_back(&mut self) -> Option<()> {
        let (source, mut rest) = (self.source?, &[][..]);
        let taken = self.take_last(|rank| {
            let (stretch, at) = source.stretch(rank);
            rest = &stretch[..=at];
            rest.len()
        })?;
        self.back = &rest[rest.len() - taken..];
        Some(())
    }
}

impl Iterator for Found<'_> {
    type Item = Entry;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry> {
        if self.front.is_empty() {
            let Some(stretch) = self.next_stretch() else { return self.single.take().map(Entry) };
            self.front = stretch;
        }
        self.front.split_off_first().copied().map(Entry)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Entry) -> B>(mut self, mut folded: B, mut body: F) -> B {
        let single = self.single;
        let front = std::mem::take(&mut self.front);
        let mut stretch = if single.is_some() { single.as_slice() } else { front };
        loop {
            for &member in stretch {
                folded = body(folded, Entry(member));
            }
            let Some(next) = self.next_stretch() else { return folded };
            stretch = next;
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let later = self.later.as_ref().map_or(0, |later| later.iter().map(Range::len).sum());
        let len = usize::from(self.single.is_some())
            + self.front.len()
            + self.ranks.len()
            + later
            + self.back.len();
        (len, Some(len))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Entry> {
        self.single.take_if(|_| n > 0);
        let mut rest = skip_first(&mut self.front, n);
        while rest > 0
            && let Some(skipped) = self.take_first(|_| rest)
        {
            rest -= skipped;
        }
        skip_first(&mut self.back, rest);
        self.next()
    }
}

impl DoubleEndedIterator for Found<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entry> {
        if self.back.is_empty() && self.refill_back().is_none() {
            return self
                .front
                .split_off_last()
                .copied()
                .map(Entry)
                .or(self.single.take().map(Entry));
        }
        self.back.split_off_last().copied().map(Entry)
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<Entry> {
        self.single.take_if(|_| n > 0);
        let mut rest = skip_last(&mut self.back, n);
        while rest > 0
            && let Some(skipped) = self.take_last(|_| rest)
        {
            rest -= skipped;
        }
        skip_last(&mut self.front, rest);
        self.next_back()
    }
}

impl ExactSizeIterator for Found<'_> {}

/// It gives how many of `count` are left to skip.
#[inline]
fn skip_first(members: &mut &[Location], count: usize) -> usize {
    count - members.split_off(..count.min(members.len())).map_or(0, <[_]>::len)
}

#[inline]
fn skip_last(members: &mut &[Location], count: usize) -> usize {
    count - members.split_off(members.len().saturating_sub(count)..).map_or(0, <[_]>::len)
}
