//! Entities that leave the world for a while, and keep their ids.

mod chunk;
mod reload;
mod unload;

pub use chunk::Unloaded;
pub use reload::ReloadError;
