//! Holding a user's panic back until the world is consistent again.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The panics caught during one change. The first resumes when the change is complete.
#[derive(Default)]
#[must_use = "call `resume` once the change is complete"]
pub(crate) struct Panics(Vec<Box<dyn Any + Send>>);

impl Panics {
    #[inline]
    pub fn catch<R>(&mut self, user_code: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(user_code)).map_err(|payload| self.0.push(payload)).ok()
    }

    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn resume(self) {
        #[cold]
        fn resume_first(mut payloads: Vec<Box<dyn Any + Send>>) -> ! {
            payloads.truncate(1);
            resume_unwind(payloads.remove(0))
        }
        if !self.0.is_empty() {
            resume_first(self.0);
        }
    }

    /// [`Self::resume`] for a `Drop`, where a second panic would abort the process.
    pub fn resume_unless_unwinding(self) {
        if !std::thread::panicking() {
            self.resume();
        }
    }
}
