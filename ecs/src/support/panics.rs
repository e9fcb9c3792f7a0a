//! Holding a user's panic back until the world is consistent again.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The panics caught during one change. The first resumes when the change is complete.
#[derive(Default)]
#[must_use = "call `resume` once the change is complete"]
#[allow(
    clippy::box_collection,
    reason = "one word, which is nearly always null, stays in a register"
)]
pub(crate) struct Panics(Option<Box<Vec<Payload>>>);

type Payload = Box<dyn Any + Send>;

impl Panics {
    #[inline]
    pub fn catch<R>(&mut self, user_code: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(user_code))
            .map_err(|payload| *self = std::mem::take(self).with(payload))
            .ok()
    }

    #[cold]
    fn with(mut self, payload: Payload) -> Self {
        self.0.get_or_insert_default().push(payload);
        self
    }

    #[inline]
    pub fn append(&mut self, later: Self) {
        let Some(later) = later.0 else { return };
        *self = later.into_iter().fold(std::mem::take(self), Self::with);
    }

    #[inline]
    pub fn resume(self) {
        #[cold]
        fn resume_first(mut payloads: Vec<Payload>) -> ! {
            payloads.truncate(1);
            resume_unwind(payloads.remove(0))
        }
        if let Some(payloads) = self.0 {
            resume_first(*payloads);
        }
    }

    /// [`Self::resume`] for a `Drop`, where a second panic would abort the process.
    pub fn resume_unless_unwinding(self) {
        if !std::thread::panicking() {
            self.resume();
        }
    }
}
