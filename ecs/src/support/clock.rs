//! The clock that times systems. On the web std's panics, and the feature `web-time` asks JavaScript.

use super::HAS_THREADS;
#[cfg(not(all(feature = "web-time", target_family = "wasm", target_os = "unknown")))]
pub(crate) use std::time::Instant;
#[cfg(all(feature = "web-time", target_family = "wasm", target_os = "unknown"))]
pub(crate) use web_time::Instant;

pub(crate) const HAS_CLOCK: bool = HAS_THREADS || cfg!(feature = "web-time");
