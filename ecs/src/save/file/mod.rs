//! Files, in the layouts that `docs/file-format.md` describes.
//!
//! A save first turns everything into a [`Node`](document::Node), refusing what would not load, and
//! only then writes. A load reads and checks everything, and only then touches the world.

mod blocks;
mod checks;
mod collect;
mod column;
mod contents;
mod document;
mod format;
mod ids;
mod input;
mod layout;
mod listing;
mod load;
mod names;
mod outline;
mod reading;
mod save;
mod scene_layout;
mod scene_outline;
#[cfg(any(feature = "json", feature = "ron"))]
mod text;
mod trial;
mod version1;

pub use format::Format;
pub(crate) use scene_layout::ListedEntity;
pub(crate) use scene_outline::write_scene;

use crate::component::{Codec, ComponentInfo};

/// The version that is written, and the newest that is read.
const VERSION: u32 = 2;

fn codec(info: &ComponentInfo) -> &'static Codec {
    info.descriptor.codec.expect("a file holds only what is marked `save`")
}
