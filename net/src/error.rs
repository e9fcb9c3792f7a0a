//! Why a connection ends.

use ecs::mirror::MirrorError;

/// Why a connection has ended, or why one of this crate's systems could not do its work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum NetError {
    /// One of the two sides has called `disconnect`.
    #[error("the connection was closed")]
    Disconnected,
    /// The two sides' protocols differ.
    #[error(
        "the client and the server have different protocols: {0}; build both from one version of the game"
    )]
    Mismatch(String),
    /// A packet was cut or changed on its way, or is none that this library writes.
    #[error("a packet is not valid: {0}")]
    BadPacket(&'static str),
    /// A packet, a message or an entity is past its [limit](crate::limits).
    #[error("{what} has more than {most} bytes, which is the limit: send it in parts")]
    TooLarge { what: &'static str, most: usize },
    /// The peer has sent more in one tick than the [limits](crate::limits) allow.
    #[error(
        "the peer has sent more than {most} {what} in one tick, which is the limit: send less at a time"
    )]
    TooFast { what: &'static str, most: usize },
    /// The peer does not take messages as fast as they are sent.
    #[error("more than {most} {what} are waiting for the peer, which is the limit: send less")]
    TooSlow { what: &'static str, most: usize },
    /// The peer has sent nothing for too long.
    #[error(
        "the peer has been silent for {0} ticks: check the transport, or raise `Protocol::silence`"
    )]
    Silent(u64),
    /// A value could not be sent, or could not be given to the client's world.
    #[error(transparent)]
    Mirror(#[from] MirrorError),
    /// A hook has panicked while the client was taking a packet in.
    #[error("a panic has left the replicas half changed: insert a new `Client`, and connect again")]
    Interrupted,
    /// The peer has ended the connection, with this cause.
    #[error("the peer has ended the connection: {0}")]
    Peer(String),
    /// The transport has ended it.
    #[error("the transport has ended the connection: {0}")]
    Transport(String),
    /// A system of this crate was run in a world that lacks its resource.
    #[error("the world has no `{0}`: insert that resource first")]
    MissingResource(&'static str),
}
