//! The rows of one archetype that one watcher has yet to look at.

use crate::support::BitSet;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Says that some [`DirtyRows`] of a group are not empty, so that a watcher skips the other groups.
/// Systems that run side by side may raise the same one.
#[derive(Default)]
pub(super) struct DirtyFlag {
    raised: AtomicBool,
    /// The watcher's own, above its groups'.
    above: Option<Rc<DirtyFlag>>,
}

impl DirtyFlag {
    pub fn below(above: &Rc<Self>) -> Rc<Self> {
        Rc::new(Self { raised: false.into(), above: Some(above.clone()) })
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.raised.load(Relaxed)
    }

    #[inline]
    fn raise(&self) {
        if !self.is_raised() {
            self.raised.store(true, Relaxed);
            if let Some(above) = &self.above {
                above.raised.store(true, Relaxed);
            }
        }
    }

    /// Whether it was raised.
    #[inline]
    pub fn lower(&self) -> bool {
        let raised = self.is_raised();
        self.raised.store(false, Relaxed);
        raised
    }
}

/// A set of rows. It takes a bit for each, however long it goes unread.
pub(super) struct DirtyRows {
    /// The latest marks, which become bits together. It spares a mark half its instructions.
    recent: [Cell<u32>; RECENT],
    recent_count: Cell<usize>,
    /// Whether there may be bits, or a tail.
    has_more: Cell<bool>,
    rows: RefCell<BitSet>,
    /// Every row from this one on is dirty too.
    tail: Cell<u32>,
    flag: Rc<DirtyFlag>,
}

const RECENT: usize = 16;
pub(super) const NO_TAIL: u32 = u32::MAX;

impl DirtyRows {
    pub fn new(flag: &Rc<DirtyFlag>) -> Rc<Self> {
        let (recent, recent_count, has_more, rows) = Default::default();
        Rc::new(Self {
            recent,
            recent_count,
            has_more,
            rows,
            tail: Cell::new(NO_TAIL),
            flag: flag.clone(),
        })
    }

    /// Zero if it is known to be empty, and one if it is known to have one row.
    #[inline]
    pub fn rough_count(&self) -> usize {
        self.recent_count.get() + 2 * usize::from(self.has_more.get())
    }

    #[inline]
    pub fn may_have_rows(&self) -> bool {
        self.rough_count() != 0
    }

    /// Takes the row out, where `rough_count` is one.
    #[inline]
    pub fn take_only(&self) -> u32 {
        self.recent_count.set(0);
        self.recent[0].get()
    }

    /// The rows besides those of the tail, which may be among them too.
    #[inline]
    pub fn rows(&self) -> RefMut<'_, BitSet> {
        if self.recent_count.get() != 0 {
            self.store_recent();
        }
        self.rows.borrow_mut()
    }

    #[inline]
    pub fn tail(&self) -> u32 {
        self.tail.get()
    }

    #[inline(never)]
    fn store_recent(&self) {
        let (mut rows, tail) = (self.rows.borrow_mut(), self.tail.get());
        let recent = self.recent[..self.recent_count.take()].iter().map(Cell::get);
        recent.filter(|&row| row < tail).for_each(|row| rows.insert(row));
        self.has_more.set(true);
    }

    /// It gives whether there is room for no more, and then `store_recent` is due.
    #[inline]
    fn note(&self, row: u32) -> bool {
        let count = self.recent_count.get();
        self.recent[count % RECENT].set(row);
        self.recent_count.set(count + 1);
        self.flag.raise();
        count + 1 == RECENT
    }

    #[inline]
    pub fn mark(&self, row: u32) {
        if self.note(row) {
            self.store_recent();
        }
    }

    fn mark_range(&self, range: Range<u32>) {
        self.rows().insert_range(range);
        self.has_more.set(true);
        self.flag.raise();
    }

    #[inline]
    pub fn mark_from(&self, first: u32) {
        self.tail.set(self.tail.get().min(first));
        self.has_more.set(true);
        self.flag.raise();
    }

    /// The last row has taken the place of this one.
    #[inline]
    pub fn mark_gap(&self, row: u32, last: u32) {
        self.tail.set(self.tail.get().min(last));
        self.has_more.set(true);
        self.mark(row);
    }

    /// All of them as bits, in an archetype of this length.
    pub fn without_tail(&self, len: u32) -> RefMut<'_, BitSet> {
        let mut rows = self.rows();
        rows.insert_range(self.tail.replace(NO_TAIL)..len);
        rows
    }

    /// Whether it is of the watcher that has this flag.
    pub fn is_under(&self, flag: &Rc<DirtyFlag>) -> bool {
        self.flag.above.as_ref().is_some_and(|above| Rc::ptr_eq(above, flag))
    }

    pub fn clear(&self) {
        *self.drain().0 = BitSet::default();
    }

    /// The rows, which the caller takes out, and the tail.
    #[inline]
    pub fn drain(&self) -> (RefMut<'_, BitSet>, u32) {
        let rows = self.rows();
        self.has_more.set(false);
        (rows, self.tail.replace(NO_TAIL))
    }

    /// Takes the rows out, as stretches. The tail has no end.
    pub fn take_stretches(&self) -> Vec<Range<usize>> {
        let (mut rows, tail) = self.drain();
        let mut taken = Vec::<Range<usize>>::new();
        for Range { start, end } in rows.stretches().take_while(|rows| rows.start < tail) {
            match taken.last_mut() {
                Some(last) if last.end == start as usize => last.end = end as usize,
                _ => taken.push(start as usize..end as usize),
            }
        }
        rows.clear();
        taken.extend((tail != NO_TAIL).then_some(tail as usize..usize::MAX));
        taken
    }

    /// Follows the last row into the place of `row`, and gives whether `row` was dirty.
    #[inline]
    pub fn swap_remove(&self, row: u32, last: u32) -> bool {
        let tail = self.tail.get();
        let was_dirty = self.rows().swap_remove(row, last) || row >= tail;
        if last >= tail && row != last {
            self.mark(row);
        }
        self.tail.set(if tail >= last { NO_TAIL } else { tail });
        was_dirty
    }

    /// Follows a row that is appended, and was dirty or not where it came from.
    #[inline]
    pub fn push(&self, row: u32, dirty: bool) {
        if dirty {
            self.mark(row);
        } else if self.tail.get() <= row {
            self.rows().insert_range(self.tail.replace(NO_TAIL)..row);
        }
    }
}

/// The [`DirtyRows`] of all who follow one thing, in the order in which they came.
#[derive(Default)]
pub(crate) struct Followers {
    all: RefCell<Vec<Rc<DirtyRows>>>,
    /// Spares every unwatched write the borrow of `all`.
    any: Cell<bool>,
}

impl Followers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any.get()
    }

    #[inline]
    pub(super) fn may_have_rows(&self) -> bool {
        !self.is_empty() && self.all().iter().any(|rows| rows.may_have_rows())
    }

    #[inline]
    pub(super) fn all(&self) -> Ref<'_, Vec<Rc<DirtyRows>>> {
        self.all.borrow()
    }

    pub(super) fn add(&self, rows: &Rc<DirtyRows>) {
        self.all.borrow_mut().push(rows.clone());
        self.any.set(true);
    }

    pub(super) fn remove(&self, rows: &Rc<DirtyRows>) {
        self.all.borrow_mut().retain(|own| !Rc::ptr_eq(own, rows));
        self.any.set(!self.all().is_empty());
    }

    #[inline(always)]
    pub fn mark(&self, row: u32) {
        #[inline(never)]
        fn mark(followers: &Followers, row: u32) {
            if followers.all().iter().fold(false, |is_full, rows| is_full | rows.note(row)) {
                store_recent(followers);
            }
        }
        #[inline(never)]
        fn store_recent(followers: &Followers) {
            followers.all().iter().for_each(|rows| rows.store_recent());
        }
        if !self.is_empty() {
            mark(self, row);
        }
    }

    #[inline(never)]
    pub fn mark_each(&self, rows: &[u32]) {
        self.all().iter().for_each(|dirty| rows.iter().for_each(|&row| dirty.mark(row)));
    }

    /// For a sparse column, which has no tail: a row has lost its value.
    #[inline]
    pub(super) fn unmark(&self, row: u32) {
        if !self.is_empty() {
            self.all().iter().for_each(|rows| _ = rows.rows().remove(row));
        }
    }

    /// A row has gone to the end of `target`'s column, and the last has taken its place.
    #[inline(never)]
    pub(super) fn carry_row(&self, (from, last): (u32, u32), target: &Self, to: u32) {
        for (source, target) in self.all().iter().zip(target.all().iter()) {
            target.push(to, source.swap_remove(from, last));
        }
    }

    /// For sparse columns: a value has moved to a row of `target`.
    pub(super) fn carry_value(&self, from: u32, target: &Self, to: u32) {
        for (source, target) in self.all().iter().zip(target.all().iter()) {
            let was_dirty = source.rows().remove(from);
            if was_dirty {
                target.mark(to);
            }
        }
    }

    /// Marks some rows. With `all`, they are those of a column that has a value in every row.
    #[inline(never)]
    pub fn mark_range(&self, range: Range<u32>, all: bool) {
        for rows in self.all().iter() {
            if all {
                rows.mark_from(0);
            } else {
                rows.mark_range(range.clone());
            }
        }
    }

    /// Marks the rows from `first` on, which are new or gone.
    #[inline]
    pub(super) fn mark_from(&self, first: usize) {
        if !self.is_empty() {
            self.all().iter().for_each(|rows| rows.mark_from(first as u32));
        }
    }
}
