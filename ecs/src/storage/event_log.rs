//! The queue behind events and removals.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

/// How much is kept for readers that fall behind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Backlog {
    /// What `set_backlog` allows, in place of the other rules.
    pub cap: Option<usize>,
    /// How many runs have begun.
    pub runs: u64,
}

impl Backlog {
    /// Nothing that was sent during so many runs is dropped.
    const RECENT_RUNS: u64 = 64;
}

/// How a world knows a reader, which decides how many older events it keeps for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subscription {
    /// It was added, so it is meant to run again.
    Added,
    /// It was passed to `run`, perhaps only once.
    Passed,
}

/// One reader's place in a log. Dropping it ends the subscription.
pub(crate) struct ReadPosition {
    /// The number of the next event that it will see.
    next: Cell<u64>,
    /// How many events are kept for it beyond those of the recent runs.
    allowance: u64,
}

/// Events that are kept until every reader has seen them.
pub(crate) struct EventLog<T> {
    events: VecDeque<T>,
    /// The number of the oldest one.
    first: u64,
    readers: Vec<Rc<ReadPosition>>,
    /// Each recent run in which something was sent, with the number of its first event.
    recent: VecDeque<(u64, u64)>,
}

impl<T> Default for EventLog<T> {
    fn default() -> Self {
        Self { events: VecDeque::new(), first: 0, readers: Vec::new(), recent: VecDeque::new() }
    }
}

impl<T> EventLog<T> {
    fn end(&self) -> u64 {
        self.first + self.events.len() as u64
    }

    pub fn subscribe(&mut self, subscription: Subscription) -> Rc<ReadPosition> {
        let allowance = if subscription == Subscription::Added { 1 << 22 } else { 1 << 16 };
        let reader = Rc::new(ReadPosition { next: Cell::new(self.end()), allowance });
        self.readers.push(reader.clone());
        reader
    }

    #[inline]
    pub fn extend(&mut self, events: impl IntoIterator<Item = T>, backlog: Backlog) {
        if self.readers.is_empty() {
            return;
        }
        let starts_run = self.recent.back().is_none_or(|&(run, _)| run != backlog.runs);
        if starts_run {
            self.recent.push_back((backlog.runs, self.end()));
        }
        self.events.extend(events);
        if starts_run || backlog.cap.is_some_and(|cap| self.events.len() > cap) {
            self.trim(backlog);
        }
    }

    /// Moves a reader past the events that were dropped before it saw them, and counts those.
    pub fn skip_lost(&self, reader: &ReadPosition) -> u64 {
        self.first.saturating_sub(reader.next.replace(reader.next.get().max(self.first)))
    }

    pub fn unread(&self, reader: &ReadPosition) -> usize {
        (self.end() - reader.next.get().max(self.first)) as usize
    }

    /// Each event counts as seen once it is yielded.
    pub fn read<'a>(&'a self, reader: &'a ReadPosition) -> impl ExactSizeIterator<Item = &'a T> {
        let events = self.events.range(self.events.len() - self.unread(reader)..);
        Unread { events, next: &reader.next }
    }

    /// Drops what no reader is owed.
    pub fn trim(&mut self, backlog: Backlog) {
        self.readers.retain(|reader| Rc::strong_count(reader) > 1);
        while self.recent.pop_front_if(|own| own.0 + Backlog::RECENT_RUNS < backlog.runs).is_some()
        {
        }
        let (end, recent) = (self.end(), self.recent.front().map(|own| own.1));
        let oldest_owed = |reader: &Rc<ReadPosition>| {
            reader.next.get().max(match backlog.cap {
                Some(cap) => end.saturating_sub(cap as u64),
                None => recent.unwrap_or(end).saturating_sub(reader.allowance),
            })
        };
        let first = self.readers.iter().map(oldest_owed).min().unwrap_or(end).max(self.first);
        let count = first - std::mem::replace(&mut self.first, first);
        self.events.drain(..count as usize);
    }

    /// Drops everything, as if it had been read.
    pub fn clear(&mut self) {
        self.first = self.end();
        self.readers.iter().for_each(|reader| reader.next.set(self.first));
        self.events.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        self.events.shrink_to_fit();
    }
}

/// It has no shortcuts, so that `count`, `last` and `nth` move the reader too.
struct Unread<'a, T> {
    events: std::collections::vec_deque::Iter<'a, T>,
    next: &'a Cell<u64>,
}

impl<'a, T> Iterator for Unread<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        self.events.next().inspect(|_| self.next.set(self.next.get() + 1))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.events.size_hint()
    }
}

impl<T> ExactSizeIterator for Unread<'_, T> {}
