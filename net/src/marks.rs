//! The components that say who sees an entity, and the events of a connection.

use crate::NetError;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// What the game calls a client. It chooses these.
#[derive(Key, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u64);

impl std::fmt::Display for ClientId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// The client whose entity this is. That one always sees it, and alone gets its components that are marked
/// `replicate = "owner"`, as this one is.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, clone, replicate = "owner", name = "ecs_net::Owner")]
pub struct Owner(pub ClientId);

/// A tag for entities that every client sees.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, clone, name = "ecs_net::Public")]
pub struct Public;

/// A tag for an entity that its [`Owner`] moves ahead of the server.
///
/// On that client, each [`receive`](crate::client::receive) puts the server's values back on it, and the
/// game applies the [`unconfirmed`](crate::Client::unconfirmed) messages to them again.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, clone, replicate = "owner", name = "ecs_net::Predicted")]
pub struct Predicted;

/// An event, on both sides: a client has shown that it has the server's protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Joined(pub ClientId);

/// An event, on both sides: a connection has ended, whether or not it had come to [`Joined`]. A client that
/// never learnt its id has `ClientId(0)` here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Left(pub ClientId, pub NetError);

/// An event on the server: a client has sent a message. Check it as you would any input from a stranger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FromClient<M> {
    /// Who sent it.
    pub client: ClientId,
    /// What it sent.
    pub message: M,
}
