//! How far a peer may go. Past one of these, its connection ends with a [`NetError`](crate::NetError).
//!
//! Time is counted in runs of a side's own `send`, since this crate has no clock.

/// The bytes of an unreliable packet.
pub const UNRELIABLE_PACKET: usize = 1200;

/// The bytes of a reliable packet. Whatever is longer is cut into several.
pub const RELIABLE_PACKET: usize = 16 << 10;

/// The bytes of a client's message.
pub const CLIENT_MESSAGE: usize = 1 << 20;

/// The bytes of a server's message, or of one entity's values.
pub const SERVER_MESSAGE: usize = 64 << 20;

/// The packets that a client sends between two runs of the server's `receive`.
pub const CLIENT_PACKETS: usize = 4096;

/// The bytes of those.
pub const CLIENT_BYTES: usize = 4 << 20;

/// The messages among them.
pub const CLIENT_MESSAGES: usize = 16_384;

/// The packets that a server sends between two runs of a client's `receive`.
pub const SERVER_PACKETS: usize = 65_536;

/// The bytes of those.
pub const SERVER_BYTES: usize = 80 << 20;

/// The bytes of the messages that wait for a client to take them, beside the one that has waited longest.
pub const WAITING_BYTES: usize = 16 << 20;

/// The messages of a client that its server has yet to confirm.
pub const UNCONFIRMED: usize = 1 << 20;

/// For how many of its ticks a server bears a client's silence, unless
/// [`Protocol::silence`](crate::Protocol::silence) says otherwise. A client bears four times as many of its
/// own, as it may draw faster than the server ticks.
pub const SILENCE: u64 = 1800;

/// How many ids a client makes room for, unless [`Protocol::most_ids`](crate::Protocol::most_ids) says
/// otherwise.
pub const IDS: u32 = 1 << 22;

/// A side that has had nothing to say for so many ticks says that it is alive.
pub(crate) const KEEP_ALIVE: u64 = 30;
