//! A log's readers, and how much each is owed.

use super::shared_events::SharedEvents;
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
///
/// A log is never rewound. A restore moves the reader to the log's end, and gives it the events that
/// it had yet to read, which take the numbers before that.
pub(crate) struct ReadPosition {
    pub(super) numbers: Rc<Numbers>,
    /// Those before `joined`.
    pub(super) restored: SharedEvents,
}

pub(super) struct Numbers {
    /// Of the next event that it will see.
    pub next: Cell<u64>,
    /// Of the first that it takes from the log.
    pub joined: Cell<u64>,
    /// How many it has missed, and not been told of.
    pub lost: Cell<u64>,
    /// How many are kept for it beyond those of the recent runs.
    allowance: u64,
}

impl ReadPosition {
    /// The number of the next event that it will see.
    #[inline]
    pub fn next(&self) -> u64 {
        self.numbers.next.get()
    }

    /// It never goes back.
    #[inline]
    pub fn advance_to(&self, number: u64) {
        self.numbers.next.update(|next| next.max(number));
    }

    /// Drops the restored events that it is past.
    #[inline]
    pub fn drop_read(&mut self) {
        let Numbers { next, joined, .. } = &*self.numbers;
        self.restored.keep_last(joined.get().saturating_sub(next.get()) as usize);
    }

    /// Nothing is kept for it until it is given a [`Waiting`].
    pub fn suspend(&mut self) {
        self.numbers.next.set(u64::MAX);
        self.drop_read();
    }
}

/// What one reader had yet to read.
#[derive(Clone, Default)]
pub(crate) struct Waiting {
    events: SharedEvents,
    lost: u64,
    /// For each recent run: how long ago it was, and how many events have been sent since it began.
    recent: Vec<(u64, u64)>,
}

impl Waiting {
    /// For a reader that gets these back later, when the log's recent runs are others.
    pub fn timeless(self) -> Self {
        Self { recent: Vec::new(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.events.len() == 0
    }
}

/// The part of a log that does not depend on the type of its events.
pub(crate) struct Readers {
    /// The number of the next event to be sent.
    pub end: u64,
    all: Vec<Rc<Numbers>>,
    /// Each recent run in which something was sent, with the number of its first event.
    recent: VecDeque<(u64, u64)>,
}

impl Default for Readers {
    fn default() -> Self {
        // It leaves numbers for restored events.
        Self { end: 1 << 62, all: Vec::new(), recent: VecDeque::new() }
    }
}

impl Readers {
    /// Whether any reader would get a new event.
    #[inline]
    pub(super) fn is_heard(&self) -> bool {
        self.all.iter().any(|reader| reader.next.get() != u64::MAX)
    }

    pub fn subscribe(&mut self, subscription: Subscription) -> ReadPosition {
        let allowance = if subscription == Subscription::Added { 1 << 22 } else { 1 << 16 };
        let (next, joined, lost) = (self.end.into(), self.end.into(), 0.into());
        let numbers = Rc::new(Numbers { next, joined, lost, allowance });
        self.all.push(numbers.clone());
        ReadPosition { numbers, restored: SharedEvents::default() }
    }

    #[inline]
    pub fn unread(&self, reader: &ReadPosition) -> usize {
        self.count_from(reader.next())
    }

    /// How many events have this number or a later one.
    #[inline]
    pub fn count_from(&self, number: u64) -> usize {
        self.end.saturating_sub(number) as usize
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.all.shrink_to_fit();
    }

    /// Before events are sent. It gives whether they are the first of their run.
    #[inline]
    pub(super) fn note_run(&mut self, backlog: Backlog) -> bool {
        let starts_run = self.recent.back().is_none_or(|&(run, _)| run != backlog.runs);
        if starts_run {
            self.recent.push_back((backlog.runs, self.end));
        }
        starts_run
    }

    /// Moves a reader past the events that it is no longer owed.
    fn skip(&self, reader: &Numbers, backlog: Backlog) {
        let oldest_owed = match backlog.cap {
            Some(cap) => self.end.saturating_sub(cap as u64),
            None => self.recent.front().map_or(self.end, |run| run.1) - reader.allowance,
        };
        let lost = oldest_owed.saturating_sub(reader.next.get());
        reader.next.update(|next| next + lost);
        reader.lost.update(|before| before + lost);
    }

    fn forget_old_runs(&mut self, backlog: Backlog) {
        let is_old = |run: &mut (u64, u64)| run.0 + Backlog::RECENT_RUNS < backlog.runs;
        while self.recent.pop_front_if(is_old).is_some() {}
    }

    /// How many events a reader has missed since it was last told.
    pub fn take_lost(&mut self, reader: &ReadPosition, backlog: Backlog) -> u64 {
        self.forget_old_runs(backlog);
        self.skip(&reader.numbers, backlog);
        reader.numbers.lost.take()
    }

    /// How many of the log's last events some reader is owed.
    pub(super) fn owed(&mut self, backlog: Backlog) -> usize {
        self.all.retain(|reader| Rc::strong_count(reader) > 1);
        self.forget_old_runs(backlog);
        self.all.iter().for_each(|reader| self.skip(reader, backlog));
        let firsts = self.all.iter().map(|reader| reader.next.get().max(reader.joined.get()));
        (self.end - firsts.fold(self.end, u64::min)) as usize
    }

    /// `log` gives all the log's events.
    pub(super) fn waiting(
        &self,
        reader: &ReadPosition,
        backlog: Backlog,
        log: &dyn Fn() -> SharedEvents,
    ) -> Waiting {
        let mut waiting = Waiting { lost: reader.numbers.lost.get(), ..Waiting::default() };
        if self.unread(reader) > 0 {
            let mut later = log();
            later.keep_last((self.end - reader.numbers.joined.get()) as usize);
            waiting.events = reader.restored.clone();
            waiting.events.append(later);
            waiting.events.keep_last(self.unread(reader));
            let relative = |&(run, first): &(u64, u64)| (backlog.runs - run, self.end - first);
            waiting.recent = self.recent.iter().map(relative).collect();
        }
        waiting
    }

    /// Makes these the only events that a reader has yet to read.
    pub fn set_waiting(&mut self, reader: &mut ReadPosition, waiting: Waiting, backlog: Backlog) {
        let Waiting { events, lost, recent } = waiting;
        if !recent.is_empty() {
            let absolute = |(ago, sent)| (backlog.runs - ago, self.end - sent);
            self.recent = recent.into_iter().map(absolute).collect();
        }
        reader.numbers.next.set(self.end - events.len() as u64);
        reader.numbers.joined.set(self.end);
        reader.numbers.lost.set(lost);
        reader.restored = events;
    }
}
