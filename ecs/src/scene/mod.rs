//! Copies of some entities, outside any world.

mod contents;
#[cfg(feature = "serde")]
mod file;
mod gathering;
mod spawning;

pub use contents::Scene;
