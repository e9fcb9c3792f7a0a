//! A transport over UDP, from the crates `renet` and `renet_netcode`.
//!
//! Insert a [`ServerTransport`] beside the [`Server`], or a [`ClientTransport`] beside the [`Client`], and
//! put their two systems around that side's own.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs_net::renet::{ClientTransport, ServerTransport};
//! use ecs_net::*;
//!
//! let protocol = Protocol::new("my game");
//! let listening = ServerTransport::on_loopback(0, 16)?;
//! let joining = ClientTransport::on_loopback(listening.address().port(), ClientId(1))?;
//!
//! let mut world = World::new();
//! world.insert_resource(Server::new(&protocol));
//! world.insert_resource(listening);
//! world.add_systems((ServerTransport::receive, server::receive, server::send, ServerTransport::send));
//!
//! let mut replica = World::new();
//! replica.insert_resource(Client::new(&protocol));
//! replica.insert_resource(joining);
//! replica.add_systems((ClientTransport::receive, client::receive, client::send, ClientTransport::send));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use renet_netcode as netcode;

use crate::{Client, ClientId, NetError, Packet, Server};
use ecs::prelude::*;
use netcode::{
    ClientAuthentication, ConnectToken, NetcodeClientTransport, NetcodeServerTransport,
    NetcodeTransportError, ServerAuthentication, ServerConfig,
};
use renet::{
    ConnectionConfig, DefaultChannel, DisconnectReason, RenetClient, RenetServer, ServerEvent,
};
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

/// What netcode calls the protocol. A [`Protocol`](crate::Protocol) is checked later, so that a client is told
/// the difference.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"keyedecs");

/// After so long a silence, netcode ends a connection.
const TIMEOUT_SECONDS: i32 = 15;

const CHANNELS: [DefaultChannel; 2] = [DefaultChannel::ReliableOrdered, DefaultChannel::Unreliable];

fn channel(packet: &Packet) -> DefaultChannel {
    if packet.is_reliable() { DefaultChannel::ReliableOrdered } else { DefaultChannel::Unreliable }
}

/// A client's budget is the only limit on what a tick sends it.
fn config() -> ConnectionConfig {
    ConnectionConfig { available_bytes_per_tick: u64::MAX, ..ConnectionConfig::default() }
}

/// Tokens are dated by it.
fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn lap(last: &mut Instant) -> Duration {
    std::mem::replace(last, Instant::now()).elapsed()
}

/// A token that lets one client join a [secure](ServerTransport::secure) server, within some time. Make it where
/// the key is kept, and give it to that client over a safe way, such as HTTPS. It serves one
/// connection, so a client that starts again needs a new one.
pub fn token(
    key: &[u8; 32],
    server: SocketAddr,
    client: ClientId,
    valid_for: Duration,
) -> io::Result<ConnectToken> {
    let seconds = valid_for.as_secs();
    ConnectToken::generate(
        since_1970(),
        PROTOCOL_ID,
        seconds,
        client.0,
        TIMEOUT_SECONDS,
        vec![server],
        None,
        key,
    )
    .map_err(io::Error::other)
}

/// The resource that connects a [`Server`] to a UDP socket.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct ServerTransport {
    renet: RenetServer,
    socket: NetcodeServerTransport,
    updated: Instant,
    /// The clients that the server has said goodbye to, and when. That is given time to arrive.
    leaving: Vec<(u64, Instant)>,
}

impl ServerTransport {
    /// Listens on a port of this machine alone, or with 0 on any that is free. Whoever reaches it joins, under
    /// any id.
    pub fn on_loopback(port: u16, most_clients: usize) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
        Self::new(socket.local_addr()?, socket, ServerAuthentication::Unsecure, most_clients)
    }

    /// Listens on a socket, which clients reach at a `public` address. Joining takes a [`token`] that was made
    /// with the key, and all traffic is encrypted. [`netcode::generate_random_bytes`] makes a key.
    pub fn secure(
        socket: UdpSocket,
        public: SocketAddr,
        key: [u8; 32],
        most_clients: usize,
    ) -> io::Result<Self> {
        Self::new(public, socket, ServerAuthentication::Secure { private_key: key }, most_clients)
    }

    fn new(
        public: SocketAddr,
        socket: UdpSocket,
        authentication: ServerAuthentication,
        max_clients: usize,
    ) -> io::Result<Self> {
        let (current_time, public_addresses) = (since_1970(), vec![public]);
        let settings = ServerConfig {
            current_time,
            max_clients,
            protocol_id: PROTOCOL_ID,
            public_addresses,
            authentication,
        };
        let socket = NetcodeServerTransport::new(settings, socket)?;
        Ok(Self {
            renet: RenetServer::new(config()),
            socket,
            updated: Instant::now(),
            leaving: Vec::new(),
        })
    }

    /// Where clients reach it.
    pub fn address(&self) -> SocketAddr {
        self.socket.addresses()[0]
    }

    /// A system that gives the [`Server`] the connections and packets that have arrived.
    ///
    /// # Errors
    /// If the socket cannot be read.
    pub fn receive(
        mut transport: ResMut<Self>,
        mut server: ResMut<Server>,
    ) -> Result<(), NetcodeTransportError> {
        let Self { renet, socket, updated, leaving } = &mut *transport;
        let time = lap(updated);
        renet.update(time);
        socket.update(time, renet)?;
        while let Some(event) = renet.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    leaving.retain(|&(id, _)| id != client_id);
                    server.connect(ClientId(client_id));
                }
                ServerEvent::ClientDisconnected { client_id, reason } => {
                    let cause = match reason {
                        // netcode does not tell which.
                        DisconnectReason::Transport => {
                            "the client has quit, or has timed out".into()
                        }
                        other => other.to_string(),
                    };
                    server.end(ClientId(client_id), NetError::Transport(cause));
                }
            }
        }
        for (id, channel) in renet
            .clients_id()
            .into_iter()
            .flat_map(|id| CHANNELS.map(|channel| (id, u8::from(channel))))
        {
            while let Some(packet) = renet.receive_message(id, channel) {
                server.push(ClientId(id), &packet);
            }
        }
        Ok(())
    }

    /// A system that sends the [`Server`]'s packets.
    pub fn send(mut transport: ResMut<Self>, mut server: ResMut<Server>) {
        let Self { renet, socket, leaving, .. } = &mut *transport;
        for (ClientId(id), packet) in server.drain() {
            if renet.is_connected(id) {
                renet.send_message(id, channel(&packet), packet.into_bytes());
                if !server.is_connected(ClientId(id)) && leaving.iter().all(|known| known.0 != id) {
                    leaving.push((id, Instant::now()));
                }
            }
        }
        socket.send_packets(renet);
        let has_had_time =
            |(_, since): &mut (u64, Instant)| since.elapsed() > Duration::from_secs(1);
        leaving.extract_if(.., has_had_time).for_each(|(id, _)| renet.disconnect(id));
    }
}

/// The resource that connects a [`Client`] to a UDP socket. Dropping it tells the server.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct ClientTransport {
    renet: RenetClient,
    socket: NetcodeClientTransport,
    updated: Instant,
}

impl ClientTransport {
    /// Joins a server that listens [on loopback](ServerTransport::on_loopback).
    pub fn on_loopback(port: u16, ClientId(client_id): ClientId) -> io::Result<Self> {
        let (server_addr, socket) =
            ((Ipv4Addr::LOCALHOST, port).into(), UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?);
        Self::new(
            ClientAuthentication::Unsecure {
                protocol_id: PROTOCOL_ID,
                client_id,
                server_addr,
                user_data: None,
            },
            socket,
        )
    }

    /// Joins the [secure](ServerTransport::secure) server that a [`token`] names.
    pub fn secure(connect_token: ConnectToken) -> io::Result<Self> {
        let socket = match connect_token.server_addresses[0] {
            Some(server) if server.ip().is_loopback() => UdpSocket::bind((server.ip(), 0)),
            Some(SocketAddr::V6(_)) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
            _ => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
        };
        Self::new(ClientAuthentication::Secure { connect_token }, socket?)
    }

    fn new(authentication: ClientAuthentication, socket: UdpSocket) -> io::Result<Self> {
        let socket = NetcodeClientTransport::new(since_1970(), authentication, socket)
            .map_err(io::Error::other)?;
        Ok(Self { renet: RenetClient::new(config()), socket, updated: Instant::now() })
    }

    /// A system that gives the [`Client`] the packets that have arrived, or ends its connection.
    pub fn receive(mut transport: ResMut<Self>, mut client: ResMut<Client>) {
        let Self { renet, socket, updated } = &mut *transport;
        let time = lap(updated);
        renet.update(time);
        let outcome = socket.update(time, renet);
        for channel in CHANNELS.map(u8::from) {
            while let Some(packet) = renet.receive_message(channel) {
                client.push(&packet);
            }
        }
        outcome.unwrap_or_else(|cause| client.end(NetError::Transport(cause.to_string())));
    }

    /// A system that sends the [`Client`]'s packets, once netcode has connected.
    pub fn send(mut transport: ResMut<Self>, mut client: ResMut<Client>) {
        let Self { renet, socket, .. } = &mut *transport;
        if renet.is_connected() {
            client
                .drain()
                .for_each(|packet| renet.send_message(channel(&packet), packet.into_bytes()));
            socket
                .send_packets(renet)
                .unwrap_or_else(|cause| client.end(NetError::Transport(cause.to_string())));
        }
    }
}

impl Drop for ClientTransport {
    fn drop(&mut self) {
        self.socket.disconnect();
    }
}
