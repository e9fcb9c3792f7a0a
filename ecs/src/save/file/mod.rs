//! Files, in the layouts that `docs/file-format.md` describes.
//!
//! A save first turns everything into a [`Node`](document::Node), refusing what would not load, and
//! only then writes. A load reads and checks everything, and only then touches the world.

mod blocks;
mod checks;
mod chunk;
mod collection;
mod collector;
mod column;
mod contents;
mod document;
mod field_names;
mod format;
mod ids;
mod layout;
mod listing;
mod load;
mod names;
mod outline;
mod reading;
mod save;
mod scene_layout;
mod scene_outline;
mod summary;
#[cfg_attr(not(any(feature = "json", feature = "ron")), allow(unused, clippy::ptr_arg))]
mod text;
mod trial;
mod version1;

pub(crate) use chunk::{ChunkOutline, ListedChunk};
pub use format::Format;
pub(super) use names::SavedTypes;
pub(crate) use scene_layout::{ListedEntity, ListedScene};
pub(crate) use scene_outline::SceneOutline;

/// The version that is written, and the newest that is read.
const VERSION: u32 = 3;
