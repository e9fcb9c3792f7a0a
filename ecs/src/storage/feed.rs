//! The queue behind events and removals.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

/// The number of the next notice that one reader will see.
pub(crate) type Position = Rc<Cell<u64>>;

/// Notices that are kept until every reader has seen them.
pub(crate) struct Feed<T> {
    notices: VecDeque<T>,
    /// The number of the oldest one kept.
    first: u64,
    readers: Vec<Position>,
}

impl<T> Default for Feed<T> {
    fn default() -> Self {
        Self { notices: VecDeque::new(), first: 0, readers: Vec::new() }
    }
}

impl<T> Feed<T> {
    fn end(&self) -> u64 {
        self.first + self.notices.len() as u64
    }

    pub fn subscribe(&mut self) -> Position {
        self.readers.push(Rc::new(Cell::new(self.end())));
        self.readers[self.readers.len() - 1].clone()
    }

    #[inline]
    pub fn extend(&mut self, notices: impl IntoIterator<Item = T>, backlog: usize) {
        if !self.readers.is_empty() {
            self.notices.extend(notices);
            self.forget_before(self.end().saturating_sub(backlog as u64));
        }
    }

    /// Moves a reader past the notices that overflowed the backlog, and counts them.
    pub fn skip_lost(&self, reader: &Position) -> u64 {
        self.first.saturating_sub(reader.replace(reader.get().max(self.first)))
    }

    pub fn unread(&self, reader: &Cell<u64>) -> usize {
        (self.end() - reader.get().max(self.first)) as usize
    }

    /// Each notice counts as seen once it is yielded.
    pub fn read<'a>(&'a self, reader: &'a Cell<u64>) -> impl ExactSizeIterator<Item = &'a T> {
        Unread { notices: self.notices.range(self.notices.len() - self.unread(reader)..), reader }
    }

    /// Drops what every reader has seen.
    pub fn trim(&mut self) {
        self.forget_before(self.readers.iter().map(|reader| reader.get()).min().unwrap_or(0));
    }

    /// Drops everything, as if it had been read.
    pub fn clear(&mut self) {
        self.readers.iter().for_each(|reader| reader.set(self.end()));
        self.trim();
    }

    #[inline]
    fn forget_before(&mut self, number: u64) {
        if number > self.first {
            let count = number - std::mem::replace(&mut self.first, number);
            self.notices.drain(..count as usize);
        }
    }
}

/// It has no shortcuts, so that `count`, `last` and `nth` move the reader too.
struct Unread<'a, T> {
    notices: std::collections::vec_deque::Iter<'a, T>,
    reader: &'a Cell<u64>,
}

impl<'a, T> Iterator for Unread<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        self.notices.next().inspect(|_| self.reader.set(self.reader.get() + 1))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.notices.size_hint()
    }
}

impl<T> ExactSizeIterator for Unread<'_, T> {}
