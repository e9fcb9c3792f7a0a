//! The thread checks for pinned components.

use crate::component::{ComponentInfo, WORLD_THREAD};
use crate::support::{HAS_THREADS, Panics, Values};
use std::cell::Cell;
use std::thread::{self, ThreadId};

/// The thread on which the first `thread = "world"` value arrived.
#[derive(Clone, Default)]
pub(crate) struct HomeThread(Cell<Option<ThreadId>>);

impl HomeThread {
    pub fn is_here(&self) -> bool {
        self.0.get().is_none_or(|home| home == thread::current().id())
    }

    /// Before a value called `name` arrives, moves or goes.
    #[cold]
    #[track_caller]
    pub fn settle_here(&self, name: &str) {
        self.check_borrow(name, WORLD_THREAD);
        self.0.set(Some(thread::current().id()));
    }

    /// Before the calling thread borrows a value that lives on `thread`.
    #[track_caller]
    pub fn check_borrow(&self, name: &str, thread: &str) {
        let current = thread::current();
        let here = current.name().unwrap_or("<unnamed>");
        assert!(
            thread == WORLD_THREAD || !HAS_THREADS,
            "`{name}` lives on thread `{thread}`, and cannot be borrowed on thread `{here}`: \
             reach it from a system, which the world runs there"
        );
        assert!(
            self.is_here(),
            "`{name}` lives on thread `{WORLD_THREAD}`, the one where the world got its first such \
             value, and cannot be touched on thread `{here}`: move the world back first"
        );
    }

    /// [`Self::settle_here`], if the type never leaves the home thread.
    #[track_caller]
    pub fn admit(&self, info: &ComponentInfo) {
        if info.is_local() {
            self.settle_here(&info.name);
        }
    }

    /// Before a value is read here, or is passed on to its named thread.
    #[track_caller]
    pub fn check(&self, info: &ComponentInfo) {
        if info.is_local() {
            self.check_borrow(&info.name, WORLD_THREAD);
        }
    }

    /// Drops values, or leaks them if they may not be dropped here.
    pub fn dispose(&self, info: &ComponentInfo, mut values: Values, panics: &mut Panics) {
        if info.is_local() && !self.is_here() {
            std::mem::forget(values);
        } else {
            values.clear(panics);
        }
    }
}
