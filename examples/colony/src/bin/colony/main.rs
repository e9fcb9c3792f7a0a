//! The game in a window, without one, or in a browser.

#[cfg_attr(not(target_family = "wasm"), path = "native/mod.rs")]
#[cfg_attr(target_family = "wasm", path = "web.rs")]
mod platform;

pub use platform::main;
