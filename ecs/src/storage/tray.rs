//! Where the journal's notes wait for one watcher.

use super::Storage;
use crate::entity::ArchetypeIdx;
use crate::support::prefetch;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Says that a group of trays has notes, so that a watcher skips the other groups.
#[derive(Default)]
pub(super) struct Bell {
    pub(super) rung: AtomicBool,
    /// The watcher's own, above its groups'.
    pub(super) above: Option<Rc<Bell>>,
}

impl Bell {
    #[inline]
    pub(super) fn ring(&self) {
        if !self.rung.load(Relaxed) {
            self.rung.store(true, Relaxed);
            if let Some(above) = &self.above {
                above.rung.store(true, Relaxed);
            }
        }
    }

    #[inline]
    pub(super) fn answer(&self) -> bool {
        let rung = self.rung.load(Relaxed);
        self.rung.store(false, Relaxed);
        rung
    }
}

/// What one tray has collected.
pub(crate) struct Notes<'a> {
    pub archetype: ArchetypeIdx,
    /// Rows, or in a tray that is on no column, entity indexes. Some may repeat.
    pub listed: &'a [u32],
    /// Every row from this one on is noted too.
    pub tail: u32,
    /// Whether rows moved, and were not just written.
    pub moved: bool,
    /// Where the watcher's copy of row 0 is, and the size of each. A write then prefetches its row.
    pub mirror: &'a Cell<(*const u8, usize)>,
}

pub(super) const NO_TAIL: u32 = u32::MAX;

pub(crate) struct Tray {
    pub(super) archetype: ArchetypeIdx,
    /// Where its rows go, as entity indexes, before they move. Without it, the watcher follows
    /// moves.
    pub(super) keeper: Option<Rc<Tray>>,
    pub(super) of_moves: bool,
    mirror: Cell<(*const u8, usize)>,
    pub(super) listed: RefCell<Vec<u32>>,
    pub(super) tail: Cell<u32>,
    bell: Rc<Bell>,
    next: Trays,
}

impl Tray {
    pub(super) fn new(
        archetype: ArchetypeIdx,
        keeper: Option<Rc<Tray>>,
        of_moves: bool,
        bell: Rc<Bell>,
    ) -> Rc<Self> {
        let (listed, tail) = (RefCell::default(), Cell::new(NO_TAIL));
        Rc::new(Self {
            archetype,
            keeper,
            of_moves,
            mirror: Cell::default(),
            listed,
            tail,
            bell,
            next: Trays::default(),
        })
    }

    /// One that is on no column.
    pub(super) fn of_entities() -> Rc<Self> {
        Self::new(ArchetypeIdx::NONE, None, false, Rc::default())
    }

    #[inline]
    pub(super) fn list(&self, number: u32) {
        while !self.list_if_room(number) {
            self.make_room();
        }
    }

    #[inline(always)]
    fn list_if_room(&self, number: u32) -> bool {
        let mut listed = self.listed.borrow_mut();
        let has_room = listed.len() != listed.capacity();
        if has_room {
            listed.push(number);
            self.bell.ring();
        }
        has_room
    }

    #[cold]
    fn make_room(&self) {
        let listed = &mut *self.listed.borrow_mut();
        listed.sort_unstable();
        listed.dedup();
        listed.reserve(listed.len().max(16));
    }

    #[inline]
    pub(super) fn note_tail(&self, first: u32) {
        self.tail.set(self.tail.get().min(first));
        self.bell.ring();
    }

    #[inline(always)]
    pub(super) fn has_notes(&self) -> bool {
        self.tail.get() != NO_TAIL || !self.listed.borrow().is_empty()
    }

    #[inline]
    pub fn drain(&self, read: impl FnOnce(Notes<'_>)) {
        if self.has_notes() {
            let mut listed = self.listed.borrow_mut();
            let tail = self.tail.replace(NO_TAIL);
            read(Notes {
                archetype: self.archetype,
                listed: &listed,
                tail,
                moved: self.of_moves,
                mirror: &self.mirror,
            });
            listed.clear();
        }
    }
}

/// The trays on one column or archetype, as a list.
#[derive(Default)]
pub(crate) struct Trays(OnceCell<Rc<Tray>>);

impl Trays {
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = &Rc<Tray>> {
        let mut trays = self;
        std::iter::from_fn(move || trays.0.get().inspect(|tray| trays = &tray.next))
    }

    pub(super) fn add(&self, tray: Rc<Tray>) {
        self.iter().last().map_or(self, |last| &last.next).0.get_or_init(|| tray);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    /// Notes a row that is about to be handed out mutably.
    #[inline(never)]
    pub fn note_row(&self, row: u32) {
        // The last thing called, so that the common path saves no registers.
        #[cold]
        #[inline(never)]
        fn make_room_and_note(trays: &Trays, row: u32) {
            trays.iter().filter(|tray| row < tray.tail.get()).for_each(|tray| tray.list(row));
        }

        let mut trays = self;
        while let Some(tray) = trays.0.get() {
            let (start, stride) = tray.mirror.get();
            prefetch(start.wrapping_add(row as usize * stride));
            if row < tray.tail.get() && !tray.list_if_room(row) {
                return make_room_and_note(trays, row);
            }
            trays = &tray.next;
        }
    }

    /// The same for consecutive rows, at least one.
    #[inline(never)]
    pub fn note(&self, storage: &Storage, archetype: ArchetypeIdx, rows: Range<u32>) {
        if rows.len() == storage.archetype(archetype).len() {
            self.iter().for_each(|tray| tray.note_tail(0));
        } else {
            rows.for_each(|row| self.note_row(row));
        }
    }
}

impl Drop for Trays {
    /// A loop, since a long list would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut tray) = self.0.take().and_then(Rc::into_inner) {
            self.0 = std::mem::take(&mut tray.next.0);
        }
    }
}
