//! The server's resource, and its two systems.

mod cache;
mod connection;
mod flight;
mod shapes;
mod view;
mod writer;

use crate::wire::Packet;
use crate::{ClientId, Left, Message, NetError, Protocol, limits};
use cache::Cache;
use connection::Connection;
use ecs::mirror::Source;
use ecs::prelude::*;
use std::borrow::Borrow;
use std::collections::BTreeMap;

/// The resource of a world that clients mirror. Put [`receive`] before the game's systems, and [`send`]
/// after them.
///
/// A client sees the entities of its view, those tagged [`Public`](crate::Public), those whose
/// [`Owner`](crate::Owner) it is, and the resources that are marked `replicate`. A call that names a client
/// which is not connected does nothing.
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs_net::*;
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// #[component(replicate)]
/// #[index(spatial)]
/// struct Pos([f32; 2]);
///
/// #[system]
/// fn look(pos: &Pos, owner: &Owner, near: Lookup<Pos>, mut server: ResMut<Server>) {
///     server.show(owner.0, near.near(pos, 50.0));
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Server::new(&Protocol::new("my game")));
/// world.add_systems((server::receive, look, server::send));
/// world.tick()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Resource)]
#[resource(transient)]
pub struct Server {
    protocol: Protocol,
    source: Source,
    cache: Cache,
    connections: BTreeMap<ClientId, Connection>,
    /// The connections that have ended since the last `receive`.
    ended: Vec<Left>,
    outgoing: Vec<(ClientId, Packet)>,
    /// Whether a `send` is under way, or was cut short by a panic.
    is_sending: bool,
}

impl Server {
    /// One without clients.
    pub fn new(protocol: &Protocol) -> Self {
        let (connections, ended, outgoing, is_sending) = Default::default();
        let (source, cache) = (Source::new(&protocol.types), Cache::new(protocol));
        Self { protocol: protocol.clone(), source, cache, connections, ended, outgoing, is_sending }
    }

    /// Begins a connection, once the transport has made one. [`Joined`](crate::Joined) follows when the
    /// client has shown its protocol. If the id is connected, that connection ends first.
    pub fn connect(&mut self, id: ClientId) {
        self.disconnect(id);
        self.outgoing.retain(|(to, _)| *to != id);
        self.connections.insert(id, Connection::new(id));
    }

    /// Ends a connection. The client is told so, after the messages that it was sent, and [`Left`] follows.
    pub fn disconnect(&mut self, id: ClientId) {
        self.end(id, NetError::Disconnected);
    }

    /// [`disconnect`](Self::disconnect) with another cause, such as a transport's.
    pub fn end(&mut self, id: ClientId, cause: NetError) {
        let Some(mut connection) = self.connections.remove(&id) else { return };
        if cause == NetError::Disconnected {
            connection.flush(|packet| self.outgoing.push((id, packet)));
        }
        connection.view.clear(&mut self.cache);
        self.outgoing.push((id, Packet::goodbye(&cause)));
        self.ended.push(Left(id, cause));
    }

    /// Whether a connection has begun, and has not ended.
    pub fn is_connected(&self, id: ClientId) -> bool {
        self.connections.contains_key(&id)
    }

    /// The clients that have joined, in the order of their ids.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> + use<> {
        let joined = self.connections.iter().filter(|(_, connection)| connection.has_joined);
        Vec::from_iter(joined.map(|(id, _)| *id)).into_iter()
    }

    /// How often [`send`] has run. [`Client::tick_of`](crate::Client::tick_of) counts in these.
    pub fn tick(&self) -> u64 {
        self.cache.now
    }

    /// Takes a packet from either channel, for the next [`receive`].
    pub fn push(&mut self, id: ClientId, packet: &[u8]) {
        if let Some(connection) = self.connections.get_mut(&id) {
            connection.arrivals.push(packet, (limits::CLIENT_PACKETS, limits::CLIENT_BYTES));
        }
    }

    /// Gives the packets that [`send`] has written, for the transport to deliver.
    pub fn drain(&mut self) -> std::vec::IntoIter<(ClientId, Packet)> {
        std::mem::take(&mut self.outgoing).into_iter()
    }

    /// Adds entities to a client's view for this tick. [`send`] empties it again. Their descendants are not
    /// added, and neither are those that are transient or not alive.
    pub fn show(&mut self, id: ClientId, entities: impl IntoIterator<Item: Borrow<Entity>>) {
        if let Some(Connection { view, .. }) = self.connections.get_mut(&id) {
            entities.into_iter().for_each(|entity| view.shown.push(*entity.borrow()));
        }
    }

    /// Makes every entity part of a client's view for this tick. From one tick to the next that costs in
    /// proportion to what has changed.
    pub fn show_all(&mut self, id: ClientId) {
        if let Some(Connection { view, .. }) = self.connections.get_mut(&id) {
            view.shows_all = true;
        }
    }

    /// Sends a message, reliably and in order. It arrives as the event `M`, once the entities of this tick's
    /// view have arrived or left it. If it cannot be written or is too large, the connection ends.
    ///
    /// # Panics
    /// Unless the protocol has it [`to_clients`](Protocol::to_clients).
    #[track_caller]
    pub fn send<M: Message>(&mut self, id: ClientId, message: M) {
        let frame = self.protocol.to_clients.encode(&message, "to_clients", limits::SERVER_MESSAGE);
        let Some(connection) = self.connections.get_mut(&id) else { return };
        if let Err(cause) = frame.and_then(|frame| connection.queue_message(frame)) {
            self.end(id, cause);
        }
    }

    /// Limits the bytes of state that a client is sent in each tick, to 32 KiB by default and no less than 128.
    /// What has waited longest goes first. Messages do not count.
    pub fn set_budget(&mut self, id: ClientId, bytes: usize) {
        if let Some(connection) = self.connections.get_mut(&id) {
            connection.budget = bytes.max(128);
        }
    }

    fn receive_all(&mut self, world: &mut World) {
        let mut faults = Vec::new();
        for (&id, connection) in &mut self.connections {
            // A client that is back waits a tick, so that the game hears first that it had left.
            if self.ended.iter().all(|left| left.0 != id) {
                faults.extend(
                    connection
                        .receive(&self.protocol, self.cache.now, world)
                        .err()
                        .map(|cause| (id, cause)),
                );
            }
        }
        faults.into_iter().for_each(|(id, cause)| self.end(id, cause));
        self.ended.drain(..).for_each(|left| world.send(left));
    }

    fn send_all(&mut self, world: &mut World) -> Result<(), NetError> {
        let Self { protocol, source, cache, connections, outgoing, is_sending, .. } = self;
        if std::mem::replace(is_sending, true) {
            source.forget();
        }
        let changes = source
            .look(world)
            .inspect_err(|_| connections.values_mut().for_each(|one| one.view.shown.clear()))?;
        if changes.is_afresh() {
            connections.values_mut().for_each(|connection| connection.start_afresh(cache));
        }
        let mut reading = cache.begin_tick(source, &changes);
        reading
            .follow_changes(connections.values().any(|one| one.has_joined && one.view.shows_all));
        connections.values_mut().for_each(|connection| connection.update_view(&mut reading));
        let outcome = reading.end();

        let mut faults = Vec::new();
        for (&id, connection) in connections.iter_mut() {
            let sent =
                connection.send(cache, protocol.silence, &mut |packet| outgoing.push((id, packet)));
            faults.extend(sent.err().map(|cause| (id, cause)));
        }
        faults.into_iter().for_each(|(id, cause)| self.end(id, cause));
        self.cache.forget_unwatched();
        self.is_sending = false;
        Ok(outcome?)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server")
            .field("tick", &self.tick())
            .field("connections", &self.connections.keys())
            .finish()
    }
}

/// A system that takes in the packets that were [pushed](Server::push), and sends the events
/// [`Joined`](crate::Joined), [`FromClient`](crate::FromClient) and [`Left`].
///
/// # Errors
/// If the world has no [`Server`]. A client's fault only ends its connection.
pub fn receive(world: &mut World) -> Result<(), NetError> {
    world
        .resource_scope(|world, server: &mut Server| server.receive_all(world))
        .ok_or(NetError::MissingResource("Server"))
}

/// A system that writes each client's packets, for [`drain`](Server::drain), and empties the views. Commands
/// that are still waiting take effect in the next tick's packets: put a `SyncPoint` before it to spare that.
///
/// # Errors
/// If the world has no [`Server`], or a generic marked type that the protocol lacks. Or if a value cannot be
/// written: clients then go without that one.
pub fn send(world: &mut World) -> Result<(), NetError> {
    let sent = world.resource_scope(|world, server: &mut Server| server.send_all(world));
    sent.unwrap_or(Err(NetError::MissingResource("Server")))
}
