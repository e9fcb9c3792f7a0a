use crate::entity::Location;
use std::ops::Range;
use std::slice;

/// Members in an order, reached by position.
pub(crate) trait Ranked: Sync {
    /// Consecutive members, and which of them has this rank.
    fn stretch(&self, rank: u32) -> (&[Location], usize);
}

/// The members that answer one question, each once. Skipping takes logarithmic time.
#[derive(Clone, Default)]
pub(crate) struct Found<'a> {
    front: slice::Iter<'a, Location>,
    back: slice::Iter<'a, Location>,
    /// Holds the members between the two ends: `ranks`, then `later`.
    source: Option<&'a dyn Ranked>,
    ranks: Range<u32>,
    /// What is left after the gaps that `ne` makes.
    later: Vec<Range<u32>>,
}

impl<'a> Found<'a> {
    #[inline(always)]
    pub fn listed(members: &'a [Location]) -> Self {
        Self { front: members.iter(), ..Self::default() }
    }

    #[inline(always)]
    pub fn ranked(source: &'a dyn Ranked, ranks: Range<u32>) -> Self {
        Self {
            source: Some(source),
            ranks: ranks.start..ranks.end.max(ranks.start),
            ..Self::default()
        }
    }

    /// Leaves out some ranks, before anything is yielded.
    pub fn without(mut self, gaps: &mut [Range<u32>]) -> Self {
        gaps.sort_unstable_by_key(|gap| gap.start);
        for gap in gaps {
            let last = self.later.last_mut().unwrap_or(&mut self.ranks);
            let inside = |rank: u32| rank.clamp(last.start, last.end);
            let (end, rest) = (inside(gap.start), inside(gap.end)..last.end);
            last.end = end;
            self.later.push(rest);
        }
        self
    }

    /// The first ranks that are left, if any are.
    fn first_ranks(&mut self) -> Option<&mut Range<u32>> {
        std::iter::once(&mut self.ranks)
            .chain(&mut self.later)
            .find(|ranks| ranks.start < ranks.end)
    }

    fn last_ranks(&mut self) -> Option<&mut Range<u32>> {
        std::iter::once(&mut self.ranks)
            .chain(&mut self.later)
            .rfind(|ranks| ranks.start < ranks.end)
    }

    /// All of the next members that lie side by side.
    #[inline(always)]
    pub fn next_stretch(&mut self) -> Option<&'a [Location]> {
        if self.front.len() == 0 {
            self.refill_front(self.source?)?;
        }
        Some(std::mem::take(&mut self.front).as_slice())
    }

    fn refill_front(&mut self, source: &'a dyn Ranked) -> Option<()> {
        let Some(ranks) = self.first_ranks() else {
            self.front = std::mem::take(&mut self.back);
            return (self.front.len() > 0).then_some(());
        };
        let (stretch, at) = source.stretch(ranks.start);
        let taken = &stretch[at..stretch.len().min(at + ranks.len())];
        ranks.start += taken.len() as u32;
        self.front = taken.iter();
        Some(())
    }

    fn refill_back(&mut self, source: &'a dyn Ranked) -> Option<()> {
        let ranks = self.last_ranks()?;
        let (stretch, at) = source.stretch(ranks.end - 1);
        let taken = &stretch[(at + 1).saturating_sub(ranks.len())..=at];
        ranks.end -= taken.len() as u32;
        self.back = taken.iter();
        Some(())
    }
}

impl Iterator for Found<'_> {
    type Item = Location;

    #[inline(always)]
    fn next(&mut self) -> Option<Location> {
        if self.front.len() == 0 {
            self.refill_front(self.source?)?;
        }
        self.front.next().copied()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let later: usize = self.later.iter().map(Range::len).sum();
        let len = self.front.len() + self.ranks.len() + later + self.back.len();
        (len, Some(len))
    }

    fn nth(&mut self, n: usize) -> Option<Location> {
        let Some(mut rest) = n.checked_sub(self.front.len()) else {
            return self.front.nth(n).copied();
        };
        self.front = Default::default();
        while let Some(ranks) = self.first_ranks() {
            if rest < ranks.len() {
                ranks.start += rest as u32;
                return self.next();
            }
            rest -= std::mem::take(ranks).len();
        }
        self.back.nth(rest).copied()
    }
}

impl DoubleEndedIterator for Found<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Location> {
        if self.back.len() == 0 && self.source.and_then(|source| self.refill_back(source)).is_none()
        {
            return self.front.next_back().copied();
        }
        self.back.next_back().copied()
    }

    fn nth_back(&mut self, n: usize) -> Option<Location> {
        let Some(mut rest) = n.checked_sub(self.back.len()) else {
            return self.back.nth_back(n).copied();
        };
        self.back = Default::default();
        while let Some(ranks) = self.last_ranks() {
            if rest < ranks.len() {
                ranks.end -= rest as u32;
                return self.next_back();
            }
            rest -= std::mem::take(ranks).len();
        }
        self.front.nth_back(rest).copied()
    }
}

impl ExactSizeIterator for Found<'_> {}
