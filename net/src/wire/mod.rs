//! The bytes that pass between a server and a client. `docs/replication-format.md` has their layout.

mod bytes;
mod packet;
mod record;
mod stream;

pub(crate) use bytes::{Indexes, Reader, put, put_text};
pub use packet::Packet;
pub(crate) use packet::{Arrivals, Kind};
pub(crate) use record::{
    Numbered, Operation, SHAPE_BYTES, SHAPES_OF_A_TYPE, Shape, put_record, put_value, take_shape,
};
pub(crate) use stream::{Frame, Inbox, Outbox};

/// Rises whenever the layout changes.
pub(crate) const VERSION: u64 = 1;
