//! The queue behind events and removals.

use super::shared_events::{SharedEvents, start_of_last};
use super::subscription::{Backlog, ReadPosition, Readers, Waiting};
use std::collections::VecDeque;
use std::sync::Arc;

/// Events that are kept until every reader has seen them.
pub(crate) struct EventLog<T> {
    readers: Readers,
    /// Those that a snapshot has held.
    older: SharedEvents,
    /// If a snapshot holds these too, they join `older` before the next change.
    newer: Arc<VecDeque<T>>,
}

/// A log, without the type of its events.
pub(crate) trait AnyLog {
    fn readers(&self) -> &Readers;
    fn readers_mut(&mut self) -> &mut Readers;
    fn waiting(&self, reader: &ReadPosition, backlog: Backlog) -> Waiting;
    /// Drops what no reader is owed.
    fn trim(&mut self, backlog: Backlog);
    fn shrink_to_fit(&mut self);
}

impl<T> Default for EventLog<T> {
    fn default() -> Self {
        let (readers, older, newer) = Default::default();
        Self { readers, older, newer }
    }
}

impl<T: Send + Sync + 'static> EventLog<T> {
    #[inline]
    fn newer_mut(&mut self) -> &mut VecDeque<T> {
        if Arc::strong_count(&self.newer) > 1 {
            self.older.push(std::mem::take(&mut self.newer));
        }
        Arc::get_mut(&mut self.newer).expect("only this log shares it out")
    }

    #[inline]
    pub fn extend(&mut self, events: impl ExactSizeIterator<Item = T>, backlog: Backlog) {
        if !self.readers.is_heard() || events.len() == 0 {
            return;
        }
        let (starts_run, count) = (self.readers.note_run(backlog), events.len());
        self.newer_mut().extend(events);
        self.readers.end += count as u64;
        if starts_run || backlog.cap.is_some_and(|cap| self.older.len() + self.newer.len() > cap) {
            self.trim(backlog);
        }
    }

    /// The events from the number `next` on. Each moves that, and the reader, as it is yielded.
    pub fn read<'a>(
        &'a self,
        reader: &'a ReadPosition,
        next: &'a mut u64,
    ) -> impl ExactSizeIterator<Item = &'a T> {
        Unread { events: [].iter(), log: self, reader, next }
    }

    /// Some of a reader's events, from the number `next` on, if there are any.
    fn slice_from<'a>(&'a self, reader: &'a ReadPosition, next: u64) -> &'a [T] {
        let restored = reader.numbers.joined.get().saturating_sub(next);
        match self.readers.count_from(next) {
            _ if restored > 0 => reader.restored.start_of_last(restored as usize),
            unread if unread <= self.newer.len() => start_of_last(&self.newer, unread),
            unread => self.older.start_of_last(unread - self.newer.len()),
        }
    }
}

impl<T: Send + Sync + 'static> AnyLog for EventLog<T> {
    #[inline]
    fn readers(&self) -> &Readers {
        &self.readers
    }

    fn readers_mut(&mut self) -> &mut Readers {
        &mut self.readers
    }

    fn waiting(&self, reader: &ReadPosition, backlog: Backlog) -> Waiting {
        self.readers.waiting(reader, backlog, &|| {
            let mut all = self.older.clone();
            all.push(self.newer.clone());
            all
        })
    }

    fn trim(&mut self, backlog: Backlog) {
        let owed = self.readers.owed(backlog);
        if owed < self.newer.len() {
            self.older.keep_last(0);
            let newer = self.newer_mut();
            newer.drain(..newer.len().saturating_sub(owed));
        }
        self.older.keep_last(owed - self.newer.len());
    }

    fn shrink_to_fit(&mut self) {
        self.newer_mut().shrink_to_fit();
        self.readers.shrink_to_fit();
    }
}

/// It has no shortcuts, so that `count`, `last` and `nth` move the reader too.
struct Unread<'a, T> {
    events: std::slice::Iter<'a, T>,
    log: &'a EventLog<T>,
    reader: &'a ReadPosition,
    next: &'a mut u64,
}

impl<'a, T: Send + Sync + 'static> Iterator for Unread<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        if self.events.len() == 0 {
            self.events = self.log.slice_from(self.reader, *self.next).iter();
        }
        let event = self.events.next()?;
        *self.next += 1;
        self.reader.advance_to(*self.next);
        Some(event)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let unread = self.log.readers.count_from(*self.next);
        (unread, Some(unread))
    }
}

impl<T: Send + Sync + 'static> ExactSizeIterator for Unread<'_, T> {}
