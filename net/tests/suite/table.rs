//! A server, its clients, and the links between them.

use crate::game::*;
use ecs::prelude::*;
use ecs_net::prelude::*;
use std::collections::{BTreeMap, VecDeque};

pub const ADA: ClientId = ClientId(0);
pub const BOB: ClientId = ClientId(1);

/// The events of one type that a world has had.
#[derive(Resource)]
#[resource(transient)]
struct Heard<E: Send + Sync + 'static>(Vec<E>);

pub fn listen<E: Clone + Send + Sync + 'static>(world: &mut World) {
    world.insert_resource(Heard::<E>(Vec::new()));
    world.add_systems(|mut events: EventReader<E>, mut heard: ResMut<Heard<E>>| {
        heard.0.extend(events.read().cloned())
    });
}

/// Those since the last call.
pub fn heard<E: Send + Sync + 'static>(world: &World) -> Vec<E> {
    std::mem::take(&mut world.resource_mut::<Heard<E>>().unwrap().0)
}

/// One direction of a connection.
#[derive(Default)]
pub struct Link {
    /// Each with the tick in which it arrives.
    reliable: VecDeque<(u64, Packet)>,
    unreliable: Vec<(u64, Packet)>,
    /// Makes it lose, repeat, delay and reorder.
    pub chance: Option<fastrand::Rng>,
    /// All that it was given.
    pub log: Vec<Packet>,
}

impl Link {
    fn carry(&mut self, now: u64, packets: impl Iterator<Item = Packet>) -> Vec<Packet> {
        for packet in packets {
            self.log.push(packet.clone());
            let mut draw = |among: &[u64], sure| {
                self.chance.as_mut().map_or(sure, |rng| *rng.choice(among).unwrap())
            };
            if packet.is_reliable() {
                self.reliable.push_back((now + draw(&[0, 0, 0, 1, 5], 0), packet));
            } else {
                assert!(packet.bytes().len() <= 1200);
                for _ in 0..draw(&[0, 0, 1, 1, 1, 2], 1) {
                    self.unreliable.push((now + draw(&[0, 0, 0, 1, 2, 4, 15], 0), packet.clone()));
                }
            }
        }
        let mut due = Vec::from_iter(self.unreliable.extract_if(.., |one| one.0 <= now));
        self.chance.iter_mut().for_each(|rng| rng.shuffle(&mut due));
        due.extend(std::iter::from_fn(|| self.reliable.pop_front_if(|one| one.0 <= now)));
        due.into_iter().map(|one| one.1).collect()
    }
}

pub struct Seat {
    pub world: World,
    /// What it is shown in each tick. `None` for all.
    pub view: Option<Vec<Entity>>,
    pub down: Link,
    pub up: Link,
}

impl Seat {
    pub fn new(protocol: &Protocol) -> Self {
        let mut world = World::new();
        world.insert_resource(Client::new(protocol));
        world.add_systems((client::receive, client::send));
        listen::<Joined>(&mut world);
        listen::<Left>(&mut world);
        listen::<Chat>(&mut world);
        listen::<Behold>(&mut world);
        Self { world, view: None, down: Link::default(), up: Link::default() }
    }

    pub fn client(&self) -> impl std::ops::DerefMut<Target = Client> {
        self.world.resource_mut::<Client>().unwrap()
    }

    /// Plays a tick in which these have arrived, and gives its answers.
    pub fn take(&mut self, packets: impl IntoIterator<Item = Packet>) -> Vec<Packet> {
        packets.into_iter().for_each(|packet| self.client().push(packet.bytes()));
        self.world.tick().unwrap();
        self.client().drain().collect()
    }

    pub fn replicas(&self) -> BTreeMap<Entity, Values> {
        let all = self.world.entities().filter(|entity| !entity.is_transient());
        all.map(|entity| (entity, Values::of(&self.world, entity))).collect()
    }
}

pub struct Table {
    pub world: World,
    /// By client id.
    pub seats: Vec<Seat>,
}

impl Table {
    /// With so many clients, which have joined.
    pub fn new(clients: u64) -> Self {
        Self::with(&protocol(), clients)
    }

    pub fn with(protocol: &Protocol, clients: u64) -> Self {
        let mut world = World::new();
        world.insert_resource(Server::new(protocol));
        world.add_systems(server::receive);
        listen::<Joined>(&mut world);
        listen::<Left>(&mut world);
        listen::<FromClient<Step>>(&mut world);
        listen::<FromClient<Chat>>(&mut world);
        let mut table = Self { world, seats: (0..clients).map(|_| Seat::new(protocol)).collect() };
        (0..clients).for_each(|id| table.server().connect(ClientId(id)));
        table.play(2);
        assert!(table.seats.iter().all(|seat| seat.client().is_connected()));
        table
    }

    pub fn server(&self) -> impl std::ops::DerefMut<Target = Server> {
        self.world.resource_mut::<Server>().unwrap()
    }

    /// The first client's world.
    pub fn ada(&mut self) -> &mut World {
        &mut self.seats[0].world
    }

    pub fn ids(&self) -> impl Iterator<Item = ClientId> + use<> {
        (0..self.seats.len() as u64).map(ClientId)
    }

    /// Plays the server's tick, and gives its packets.
    pub fn serve(&mut self) -> Vec<(ClientId, Packet)> {
        self.world.tick().unwrap();
        for (id, seat) in self.ids().zip(&self.seats) {
            match &seat.view {
                Some(view) => self.server().show(id, view),
                None => self.server().show_all(id),
            }
        }
        server::send(&mut self.world).unwrap();
        self.server().drain().collect()
    }

    /// The same, where there is one client.
    pub fn serve_one(&mut self) -> Vec<Packet> {
        self.serve().into_iter().map(|sent| sent.1).collect()
    }

    /// Gives packets to the first client, and its answers to the server.
    pub fn deliver(&mut self, packets: impl IntoIterator<Item = Packet>) {
        let answers = self.seats[0].take(packets);
        answers.iter().for_each(|answer| self.server().push(ADA, answer.bytes()));
    }

    /// Passes the server's packets over the links, plays the clients' tick, and passes their answers back.
    pub fn exchange(&mut self, packets: &[(ClientId, Packet)]) {
        let now = self.server().tick();
        for (id, seat) in self.ids().zip(&mut self.seats) {
            let arrived = seat
                .down
                .carry(now, packets.iter().filter(|sent| sent.0 == id).map(|sent| sent.1.clone()));
            let answers = seat.take(arrived);
            let mut server = self.world.resource_mut::<Server>().unwrap();
            seat.up
                .carry(now, answers.into_iter())
                .iter()
                .for_each(|answer| server.push(id, answer.bytes()));
        }
    }

    pub fn play(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let packets = self.serve();
            self.exchange(&packets);
        }
    }

    /// With a seed the links are bad, and without one perfect.
    pub fn set_links(&mut self, seed: Option<u64>) {
        let links = self.seats.iter_mut().flat_map(|seat| [&mut seat.down, &mut seat.up]);
        (0..).zip(links).for_each(|(n, link)| {
            link.chance = seed.map(|seed| fastrand::Rng::with_seed(seed * 100 + n))
        });
    }

    /// Begins a new connection for a client that keeps its world.
    pub fn reconnect(&mut self, id: ClientId) {
        self.server().connect(id);
        let seat = &mut self.seats[id.0 as usize];
        seat.world.insert_resource(Client::new(&protocol()));
        for link in [&mut seat.down, &mut seat.up] {
            *link = Link { chance: link.chance.take(), ..Link::default() };
        }
    }

    /// What a client is to have, by a look at every entity.
    pub fn expected(&self, id: ClientId) -> BTreeMap<Entity, Values> {
        let (world, view) = (&self.world, &self.seats[id.0 as usize].view);
        let is_seen = |entity: &Entity| {
            view.as_ref().is_none_or(|view| view.contains(entity))
                || world.has::<Public>(*entity)
                || get(world, *entity) == Some(Owner(id))
        };
        let seen = world.entities().filter(|entity| !entity.is_transient()).filter(is_seen);
        seen.map(|entity| (entity, Values::sent_to(id, world, entity))).collect()
    }

    #[track_caller]
    pub fn assert_equal(&self, id: ClientId) {
        let (seat, expected) = (&self.seats[id.0 as usize], self.expected(id));
        assert_eq!(seat.client().error(), None);
        let replicas = seat.replicas();
        assert_eq!(Vec::from_iter(replicas.keys()), Vec::from_iter(expected.keys()));
        replicas
            .iter()
            .for_each(|(entity, values)| assert_eq!(values, &expected[entity], "{entity}"));
        let weather = |world: &World| world.resource::<Weather>().map(|weather| weather.clone());
        assert_eq!(weather(&seat.world), weather(&self.world));
    }
}

pub fn size(packets: &[Packet]) -> usize {
    packets.iter().map(|packet| packet.bytes().len()).sum()
}
