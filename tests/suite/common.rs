//! Helpers that several topics share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The message of the panic in `f`, or `None` if it returns.
pub fn caught(f: impl FnOnce()) -> Option<String> {
    let payload = catch_unwind(AssertUnwindSafe(f)).err()?;
    Some(match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(other) => other.downcast::<&str>().expect("a message").to_string(),
    })
}

/// The message of the panic that `f` must end in.
#[track_caller]
pub fn panic_message(f: impl FnOnce()) -> String {
    caught(f).expect("the call should have panicked")
}

/// Asserts that a message or an error holds each of `words`.
#[track_caller]
pub fn assert_mentions(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in:\n{message}");
    }
}

/// Counts the drops of the tokens that it hands out.
#[derive(Clone, Default)]
pub struct Drops(Arc<AtomicUsize>);

impl Drops {
    pub fn token(&self) -> DropToken {
        DropToken(self.clone())
    }

    pub fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

/// A field that adds one to its [`Drops`] when it is dropped.
pub struct DropToken(Drops);

impl Drop for DropToken {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Ordering::SeqCst);
    }
}

/// How much random work to do: an environment variable's number, or else the default.
pub fn count_from_env(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |count| count.parse().expect("a whole number"))
}
