//! A client's resource, and its two systems.

mod receiver;
mod replicas;

use crate::wire::{Arrivals, Frame, Kind, Outbox, Packet, put};
use crate::{ClientId, Left, Message, NetError, Protocol, limits};
use ecs::prelude::*;
use receiver::Receiver;
use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

/// The resource of a world that mirrors a server's. Put [`receive`] before the game's systems, and [`send`]
/// after them.
///
/// Its replicas have the server's ids. So from the moment that it is inserted, whatever the world spawns
/// itself has a transient id. To connect again, insert a new one: the old replicas stay until that has joined.
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs_net::*;
/// # use serde::{Deserialize, Serialize};
/// #[derive(Component, Serialize, Deserialize)] #[component(replicate)] struct Pos(f32);
/// #[derive(Serialize, Deserialize)] struct Step(f32);
///
/// fn steer(mut client: ResMut<Client>) {
///     client.send(Step(1.0));
/// }
///
/// #[system(with = Predicted)]
/// fn predict(player: Entity, pos: &mut Pos, client: Res<Client>) {
///     client.unconfirmed::<Step>(player).for_each(|step| pos.0 += step.0);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Client::new(&Protocol::new("my game").to_server::<Step>()));
/// world.add_systems((client::receive, steer, predict, client::send));
/// world.tick()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Resource)]
#[resource(transient, replica)]
pub struct Client {
    protocol: Arc<Protocol>,
    id: Option<ClientId>,
    /// Why the connection has ended, and whether the game has had that as an event.
    end: Option<(NetError, bool)>,
    arrivals: Arrivals,
    /// `None` during a `receive`, so that hooks can use the rest.
    receiver: Option<Box<Receiver>>,
    outbox: Outbox,
    outgoing: Vec<Packet>,
    /// The messages that some replica may not reflect, and how many came before those.
    unconfirmed: VecDeque<Box<dyn Any + Send + Sync>>,
    confirmed: u64,
    /// How much of the server's stream it has said that it has.
    progress: u64,
    /// For how many ticks the server has sent nothing, and the client nothing reliable.
    silent: u64,
    quiet: u64,
}

impl Client {
    /// Begins a connection. Its first [`send`] greets the server, and [`Joined`](crate::Joined) or [`Left`]
    /// follows.
    pub fn new(protocol: &Protocol) -> Self {
        let (id, end, arrivals, outgoing, unconfirmed, confirmed, progress, silent, quiet) =
            Default::default();
        let (mut outbox, receiver) = (Outbox::default(), Some(Box::new(Receiver::new(protocol))));
        outbox.frame(Frame::Greeting, &[&protocol.greeting()]);
        let protocol = Arc::new(protocol.clone());
        Self {
            protocol,
            id,
            end,
            arrivals,
            receiver,
            outbox,
            outgoing,
            unconfirmed,
            confirmed,
            progress,
            silent,
            quiet,
        }
    }

    /// What the server calls it, once it has joined.
    pub fn id(&self) -> Option<ClientId> {
        self.id
    }

    /// Whether it has joined, and the connection has not ended.
    pub fn is_connected(&self) -> bool {
        self.id.is_some() && self.end.is_none()
    }

    /// Why the connection has ended, if it has.
    pub fn error(&self) -> Option<&NetError> {
        self.end.as_ref().map(|end| &end.0)
    }

    /// Ends the connection. The server is told so, after the messages that it was sent, and [`Left`] follows.
    /// The replicas stay.
    pub fn disconnect(&mut self) {
        self.end(NetError::Disconnected);
    }

    /// [`disconnect`](Self::disconnect) with another cause, such as a transport's.
    pub fn end(&mut self, cause: NetError) {
        if self.end.is_none() {
            if cause == NetError::Disconnected {
                self.outbox.cut(usize::MAX, |packet| self.outgoing.push(packet));
            }
            self.outgoing.push(Packet::goodbye(&cause));
            (self.arrivals, self.outbox, self.unconfirmed) = Default::default();
            self.end = Some((cause, false));
        }
    }

    /// Takes a packet from either channel, for the next [`receive`].
    pub fn push(&mut self, packet: &[u8]) {
        if self.end.is_none() {
            self.arrivals.push(packet, (limits::SERVER_PACKETS, limits::SERVER_BYTES));
        }
    }

    /// Gives the packets that [`send`] has written, for the transport to deliver.
    pub fn drain(&mut self) -> std::vec::IntoIter<Packet> {
        std::mem::take(&mut self.outgoing).into_iter()
    }

    /// Sends a message, reliably and in order. It arrives as the event [`FromClient<M>`](crate::FromClient).
    /// If it cannot be written or is too large, the connection ends.
    ///
    /// # Panics
    /// Unless the protocol has it [`to_server`](Protocol::to_server).
    #[track_caller]
    pub fn send<M: Message>(&mut self, message: M) {
        match self.protocol.to_server.encode(&message, "to_server", limits::CLIENT_MESSAGE) {
            _ if self.end.is_some() => {}
            _ if self.unconfirmed.len() == limits::UNCONFIRMED => {
                self.end(NetError::TooSlow { what: "messages", most: limits::UNCONFIRMED });
            }
            Ok(frame) => {
                self.outbox.frame(Frame::Message, &[&frame]);
                self.unconfirmed.push_back(Box::new(message));
            }
            Err(cause) => self.end(cause),
        }
    }

    /// The [tick](crate::Server::tick) of the server that a replica's values are from. `None` for any other
    /// entity, and in the hooks that [`receive`] calls.
    pub fn tick_of(&self, entity: Entity) -> Option<u64> {
        Some(self.receiver.as_ref()?.replicas.get(entity)?.tick)
    }

    /// The messages of one type that the values of a [`Predicted`](crate::Predicted) replica do not reflect
    /// yet, oldest first.
    pub fn unconfirmed<M: Message>(
        &self,
        entity: Entity,
    ) -> impl DoubleEndedIterator<Item = &M> + Clone {
        let replica = self.receiver.as_ref().and_then(|receiver| receiver.replicas.get(entity));
        let reflected =
            replica.map_or(u64::MAX, |replica| replica.messages.saturating_sub(self.confirmed));
        let first = reflected.min(self.unconfirmed.len() as u64) as usize;
        self.unconfirmed.range(first..).filter_map(|message| message.downcast_ref())
    }

    fn forget_confirmed(&mut self, confirmed: u64) {
        let count = confirmed.saturating_sub(self.confirmed).min(self.unconfirmed.len() as u64);
        self.unconfirmed.drain(..count as usize);
        self.confirmed += count;
    }

    fn send_packets(&mut self) {
        let silence = self.protocol.silence.saturating_mul(4);
        self.silent += 1;
        if self.silent > silence {
            self.end(NetError::Silent(silence));
        }
        let Some(receiver) = self.receiver.as_mut().filter(|_| self.end.is_none()) else { return };
        // No number has more than ten bytes.
        for receipts in
            std::mem::take(&mut receiver.receipts).chunks(limits::UNRELIABLE_PACKET / 21)
        {
            let mut bytes = Kind::Receipts.open(4 * receipts.len());
            receipts.as_flattened().iter().for_each(|&number| put(&mut bytes, number));
            self.outgoing.push(Packet::seal(bytes));
        }
        let received = receiver.received();
        if self.id.is_some()
            && (self.quiet >= limits::KEEP_ALIVE || received - self.progress > 1 << 16)
        {
            self.outbox.number(Frame::Progress, received);
            self.progress = received;
        }
        self.quiet = if self.outbox.len() == 0 { self.quiet + 1 } else { 0 };
        self.outbox.cut(usize::MAX, |packet| self.outgoing.push(packet));
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("id", &self.id)
            .field("error", &self.error())
            .finish_non_exhaustive()
    }
}

const MISSING: NetError = NetError::MissingResource("Client");

/// A system that takes in the packets that were [pushed](Client::push): it changes the replicas, and sends
/// the server's messages as events, as well as [`Joined`](crate::Joined) and [`Left`].
///
/// # Errors
/// If the world has no [`Client`]. The server's fault only ends the connection.
pub fn receive(world: &mut World) -> Result<(), NetError> {
    let mut client = world.resource_mut::<Client>().ok_or(MISSING)?;
    if client.receiver.is_none() {
        client.end(NetError::Interrupted);
    }
    if client.end.is_none() {
        let (protocol, arrivals) = (client.protocol.clone(), std::mem::take(&mut client.arrivals));
        let mut receiver = client.receiver.take().expect("the connection would have ended");
        if !arrivals.is_empty() {
            client.silent = 0;
        }
        drop(client);
        let outcome = receiver.receive(&protocol, arrivals, world);
        // A hook may have removed the resource, or have put another in its place.
        let same = world
            .resource_mut::<Client>()
            .filter(|client| Arc::ptr_eq(&client.protocol, &protocol));
        let Some(same) = same else { return Ok(()) };
        client = same;
        client.forget_confirmed(receiver.replicas.reflected_by_all());
        client.receiver = Some(receiver);
        outcome.unwrap_or_else(|cause| client.end(cause));
    }
    let id = client.id.unwrap_or(ClientId(0));
    let untold = client.end.as_mut().filter(|(_, is_told)| !is_told);
    let left = untold.map(|(cause, is_told)| {
        *is_told = true;
        Left(id, cause.clone())
    });
    drop(client);
    left.into_iter().for_each(|left| world.send(left));
    Ok(())
}

/// A system that writes the client's packets, for [`drain`](Client::drain).
pub fn send(mut client: ResMut<Client>) {
    client.send_packets();
}
