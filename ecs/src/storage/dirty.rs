//! The rows of one archetype that one watcher has yet to look at.

use crate::support::BitSet;
use std::cell::{Cell, Ref, RefCell};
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
    pub rows: RefCell<BitSet>,
    /// Every row from this one on is dirty too.
    pub tail: Cell<u32>,
    flag: Rc<DirtyFlag>,
}

pub(super) const NO_TAIL: u32 = u32::MAX;

impl DirtyRows {
    pub fn new(flag: &Rc<DirtyFlag>) -> Rc<Self> {
        Rc::new(Self { rows: RefCell::default(), tail: Cell::new(NO_TAIL), flag: flag.clone() })
    }

    #[inline]
    pub fn may_have_rows(&self) -> bool {
        self.tail.get() != NO_TAIL || self.rows.borrow().may_have_members()
    }

    #[inline(always)]
    pub fn mark(&self, row: u32) {
        if row < self.tail.get() {
            self.rows.borrow_mut().insert(row);
            self.flag.raise();
        }
    }

    #[inline]
    pub fn mark_from(&self, first: u32) {
        self.tail.set(self.tail.get().min(first));
        self.flag.raise();
    }

    pub fn replace(&self, rows: BitSet, tail: u32) {
        self.rows.replace(rows);
        self.tail.set(tail);
        self.flag.raise();
    }

    pub fn clear(&self) {
        self.rows.take();
        self.tail.set(NO_TAIL);
    }

    /// Follows the last row into the place of `row`, and gives whether `row` was dirty.
    #[inline]
    pub fn swap_remove(&self, row: u32, last: u32) -> bool {
        let tail = self.tail.get();
        let was_dirty = self.rows.borrow_mut().swap_remove(row, last) || row >= tail;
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
            self.rows.borrow_mut().insert_range(self.tail.replace(NO_TAIL)..row);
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
            followers.all().iter().for_each(|rows| rows.mark(row));
        }
        if !self.is_empty() {
            mark(self, row);
        }
    }

    /// For a sparse column, which has no tail: a row has lost its value.
    #[inline]
    pub(super) fn unmark(&self, row: u32) {
        if !self.is_empty() {
            self.all().iter().for_each(|rows| _ = rows.rows.borrow_mut().remove(row));
        }
    }

    /// For sparse columns: a value has moved to a row of `target`.
    pub(super) fn carry(&self, from: u32, target: &Self, to: u32) {
        for (source, target) in self.all().iter().zip(target.all().iter()) {
            let was_dirty = source.rows.borrow_mut().remove(from);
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
                rows.flag.raise();
                rows.rows.borrow_mut().insert_range(range.clone());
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
