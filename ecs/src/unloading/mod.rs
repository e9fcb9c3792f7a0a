//! Entities that leave the world for a while, and keep their ids.

mod chunk;
#[cfg(feature = "serde")]
mod file;
mod reload;
mod unload;

pub use chunk::Unloaded;
pub use reload::ReloadError;
