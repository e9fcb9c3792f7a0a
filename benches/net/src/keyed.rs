//! keyed-ecs-net, on one thread. Its views come from a spatial index.

use crate::work::{Cost, Ticker, Work, digest, timed};
use ecs::prelude::*;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(replicate)]
struct Pos([f32; 2]);
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(replicate)]
struct Health(u32);
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(replicate)]
struct Look(u32);

#[index(key = Pos, spatial)]
struct Near;

fn ids(work: &Work) -> impl Iterator<Item = ClientId> + use<> {
    (0..work.clients as u64).map(ClientId)
}

/// Passes the packets to the clients, lets each take its turn, and passes its answers back.
fn exchange(world: &mut World, replicas: &mut [World], cost: &mut Cost) {
    let mut server = world.resource_mut::<Server>().unwrap();
    let mut packets = server.drain().peekable();
    for (id, replica) in (0..).map(ClientId).zip(replicas) {
        while let Some((_, packet)) = packets.next_if(|(to, _)| *to == id) {
            cost.bytes += packet.bytes().len();
            timed(&mut cost.clients, || {
                replica.resource_mut::<Client>().unwrap().push(packet.bytes())
            });
        }
        timed(&mut cost.clients, || replica.tick().unwrap());
        for packet in replica.resource_mut::<Client>().unwrap().drain() {
            timed(&mut cost.server, || server.push(id, packet.bytes()));
        }
        for (place, health) in &replica.query::<(&Pos, &Health)>() {
            cost.checksum = cost.checksum.wrapping_add(digest(place.0, health.0));
        }
    }
    for (id, packet) in packets {
        cost.bytes += packet.bytes().len();
        receipt(packet.bytes())
            .iter()
            .for_each(|receipt| timed(&mut cost.server, || server.push(id, receipt)));
    }
}

/// Confirms a packet of values, as its client would.
fn receipt(packet: &[u8]) -> Option<Vec<u8>> {
    let mut numbers = packet.strip_prefix(&[3])?.split_inclusive(|&byte| byte < 0x80);
    let bytes = [&[4], numbers.next()?, numbers.nth(1)?].concat();
    Some([&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat())
}

/// Only the first so many clients have `worlds`. The others just confirm their packets, as a thousand worlds with
/// a million ids each would not fit in memory.
pub fn ticker(work: Work, worlds: usize) -> Ticker {
    let protocol = Protocol::new("race");
    let (mut world, mut server) = (World::new(), Server::new(&protocol));
    for id in ids(&work) {
        server.connect(id);
        if id.0 >= worlds as u64 {
            let mut client = World::new();
            client.insert_resource(Client::new(&protocol));
            client.run(client::send).unwrap();
            client
                .resource_mut::<Client>()
                .unwrap()
                .drain()
                .for_each(|greeting| server.push(id, greeting.bytes()));
        }
        // The peer has no budget.
        server.set_budget(id, usize::MAX);
    }
    world.set_threads(1);
    world.insert_resource(server);
    world.add_systems(server::receive);
    let mut replicas = Vec::from_iter((0..worlds).map(|_| {
        let mut replica = World::new();
        replica.set_threads(1);
        replica.insert_resource(Client::new(&protocol));
        replica.add_systems((client::receive, client::send));
        replica
    }));
    exchange(&mut world, &mut replicas, &mut Cost::default());
    let all = world
        .spawn_batch((0..work.entities).map(|i| (Pos(work.start(i)), Health(i as u32), Look(7))));
    let all = all.to_vec();

    Box::new(move |tick| {
        let mut cost = Cost::default();
        let moves = Vec::from_iter(work.moves(tick));
        timed(&mut cost.server, || {
            world.tick().unwrap();
            let mut places = world.query::<&mut Pos>();
            moves.iter().for_each(|&(entity, to)| places.get_mut(all[entity]).unwrap().0 = to);
            drop(places);
            let mut server = world.resource_mut::<Server>().unwrap();
            match work.sight.map(|sight| (sight, world.lookup::<Near, Entity>())) {
                None => ids(&work).for_each(|id| server.show_all(id)),
                Some((sight, near)) => ids(&work).for_each(|id| {
                    server.show(id, near.near(&Pos(work.eye(id.0 as usize, tick)), sight))
                }),
            }
        });
        timed(&mut cost.sending, || server::send(&mut world).unwrap());
        cost.server += cost.sending;
        exchange(&mut world, &mut replicas, &mut cost);
        cost
    })
}
