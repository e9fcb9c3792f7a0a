//! Noticing the handles that cannot be mapped. [`MapEntities`](super::MapEntities) is public and cannot
//! fail, so they are reported beside it.

use super::handle::FORMATTED;
use std::cell::Cell;
use std::fmt::Debug;

/// What a value's `Debug` shows, which is the fullest view of a type that derives nothing of ours.
#[derive(PartialEq)]
pub(crate) struct Portrait {
    /// Sorted, as equal hash maps list their entries in different orders.
    lines: Vec<String>,
    pub handles: u64,
}

impl Portrait {
    pub fn of(value: &dyn Debug) -> Self {
        let before = FORMATTED.get();
        let mut lines = Vec::from_iter(format!("{value:#?}").lines().map(String::from));
        lines.sort_unstable();
        Self { lines, handles: FORMATTED.get() - before }
    }

    /// Otherwise it is one number, text or the like.
    #[cfg(feature = "serde")]
    pub fn has_parts(&self) -> bool {
        self.lines.len() > 1
    }
}

/// A type that may hold handles which no mapping reaches.
#[derive(Clone, Copy)]
pub(crate) struct Unreachable(pub &'static str);

thread_local! {
    /// During a search, what it has found.
    static SEARCH: Cell<Option<Option<Unreachable>>> = const { Cell::new(None) };
}

impl Unreachable {
    /// The first one that a mapping comes across.
    pub fn search(mapping: impl FnOnce()) -> Option<Self> {
        struct Outer(Option<Option<Unreachable>>);
        impl Drop for Outer {
            fn drop(&mut self) {
                SEARCH.set(self.0);
            }
        }
        let _outer = Outer(SEARCH.replace(Some(None)));
        mapping();
        SEARCH.get().flatten()
    }

    /// Asks only during a search.
    pub fn report_if<T: ?Sized>(is_one: impl FnOnce() -> bool) {
        if matches!(SEARCH.get(), Some(None)) && is_one() {
            SEARCH.set(Some(Some(Self(std::any::type_name::<T>()))));
        }
    }
}
