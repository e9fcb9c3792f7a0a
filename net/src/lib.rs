//! Keeps clients' worlds in step with a server's.
//!
//! Mark the components to send with `replicate`, and say each tick what each client sees. The clients get
//! those entities under the same ids, and answer with messages. This crate moves no bytes: a transport
//! does, such as the one of the feature `renet`.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs_net::*;
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! #[component(replicate)]
//! struct Health(u32);
//!
//! let (protocol, ada) = (Protocol::new("my game 1.0"), ClientId(1));
//! let mut world = World::new();
//! world.insert_resource(Server::new(&protocol));
//! world.add_systems((server::receive, server::send));
//! let orc = world.spawn((Health(7), Public));
//!
//! let mut replica = World::new();
//! replica.insert_resource(Client::new(&protocol));
//! replica.add_systems((client::receive, client::send));
//!
//! world.resource_mut::<Server>().unwrap().connect(ada);
//! for _ in 0..3 {
//!     world.tick()?;
//!     replica.tick()?;
//!     let mut server = world.resource_mut::<Server>().unwrap();
//!     let mut client = replica.resource_mut::<Client>().unwrap();
//!     server.drain().for_each(|(_, packet)| client.push(packet.bytes()));
//!     client.drain().for_each(|packet| server.push(ada, packet.bytes()));
//! }
//! assert_eq!(replica.get::<Health>(orc)?.0, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

// Each module uses only those above it.
pub mod limits;

mod error;
mod marks;

mod wire;

mod protocol;

pub mod client;
pub mod server;

#[cfg(feature = "renet")]
pub mod renet;

pub use client::Client;
pub use error::NetError;
pub use marks::{ClientId, FromClient, Joined, Left, Owner, Predicted, Public};
pub use protocol::{Message, Protocol};
pub use server::Server;
pub use wire::Packet;

/// What nearly every networked game uses: `use ecs_net::prelude::*;`.
pub mod prelude {
    pub use crate::{
        Client, ClientId, FromClient, Joined, Left, NetError, Owner, Packet, Predicted, Protocol,
        Public, Server, client, server,
    };
}

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
mod manual {}
