//! Reaching values that live on a named thread.
#![allow(unsafe_code, reason = "values cross threads")]

use super::ComponentInfo;
use crate::support::{AssertShared, NamedThreads};

/// Calls `read` on the thread where the values live. `V` is a reference to values of the component,
/// and `R` is plain data, or more of them.
pub(crate) fn on_thread_of<V, R>(
    info: &ComponentInfo,
    threads: &NamedThreads,
    values: V,
    read: impl FnOnce(V) -> R + Send,
) -> R {
    let Some(thread) = info.named_thread() else {
        return read(values);
    };
    // SAFETY: values that live on a named thread are `Send`, and this thread waits.
    let values = unsafe { AssertShared::new(values) };
    // SAFETY: so is what is made of them.
    threads.get(thread).run(|| unsafe { AssertShared::new(read(values.into_inner())) }).into_inner()
}
