//! Keeping the code that drops a world out of its users' crates.

#![allow(unsafe_code, reason = "drops a value through a pointer to its drop glue")]

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

/// A `T` whose drop glue is compiled where it is made. An optimised build would otherwise compile that
/// of a world again in each codegen unit that drops one, which takes about a second.
pub(crate) struct DroppedHere<T>(ManuallyDrop<T>, unsafe fn(&mut ManuallyDrop<T>));

impl<T> From<T> for DroppedHere<T> {
    fn from(value: T) -> Self {
        Self(ManuallyDrop::new(value), ManuallyDrop::drop)
    }
}

impl<T> Drop for DroppedHere<T> {
    fn drop(&mut self) {
        // SAFETY: the value is dropped only here, and is not used again.
        unsafe { self.1(&mut self.0) }
    }
}

impl<T> Deref for DroppedHere<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for DroppedHere<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
