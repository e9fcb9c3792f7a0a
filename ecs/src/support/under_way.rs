//! Counting the calls that are under way on a world.

use std::sync::Arc;

/// It is no plain count, because user code can swap the whole world out from under such a call,
/// which then cannot reach it to count down.
#[derive(Default)]
pub(crate) struct UnderWay(Arc<()>);

impl UnderWay {
    /// One more is under way until the result is dropped.
    #[inline]
    pub fn begin(&self) -> impl Sized + use<> {
        self.0.clone()
    }

    #[inline]
    pub fn count(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}
