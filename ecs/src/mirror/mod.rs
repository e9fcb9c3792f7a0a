//! What it takes to keep one world in step with another. The package `keyed-ecs-net` is built on it, and
//! a game needs only that.
//!
//! A [`Source`] tells what has changed in the original, and encodes values. A [`Sink`] gives them to a
//! replica, under the same ids. What passes between the two, and how, is the caller's.
//!
//! ```
//! use ecs::mirror::{Sink, Source, Type};
//! use ecs::prelude::*;
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! #[component(replicate)]
//! struct Health(u32);
//!
//! let types = [Type::of::<Health>(), Type::of::<Parent>(), Type::of::<Disabled>()].map(Option::unwrap);
//! let (mut original, mut replica) = (World::new(), World::new());
//! let orc = original.spawn(Health(7));
//!
//! let mut source = Source::new(&types);
//! let changes = source.look(&mut original)?;
//! assert!(changes.written(0).eq([orc]));
//! let (shape, mut data) = source.encode(&changes, orc, 0)?.unwrap();
//!
//! let mut sink = Sink::new(&mut replica, &types, 1000);
//! sink.reset()?;
//! sink.read(0, shape, &mut data)?;
//! sink.replace(orc)?;
//! drop(sink);
//! assert_eq!(replica.get::<Health>(orc)?.0, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod links;
mod message;
mod removal;
mod sink;
mod source;
mod types;

pub use error::MirrorError;
pub use message::{decode, encode};
pub use removal::Departure;
pub use sink::Sink;
pub use source::{Changes, Source};
pub use types::Type;

use crate::entity::Entity;
use crate::storage::Record;

/// What a world keeps for being mirrored, or for being a replica.
#[derive(Default)]
pub(crate) struct Mirroring {
    /// With the serial of the source that it serves.
    record: Option<(u64, Record)>,
    /// By child, the parents that it cannot be given yet.
    waiting_links: std::collections::BTreeMap<Entity, Entity>,
}
