//! The transport of the feature `renet`, on loopback.

use crate::game::*;
use crate::table::{heard, listen};
use ecs::prelude::*;
use ecs_net::prelude::*;
use ecs_net::renet::{ClientTransport, ServerTransport, token};
use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

fn serving(transport: ServerTransport) -> World {
    let mut world = World::new();
    world.insert_resource(Server::new(&protocol()));
    world.insert_resource(transport);
    world.add_systems((
        ServerTransport::receive,
        server::receive,
        server::send,
        ServerTransport::send,
    ));
    listen::<Left>(&mut world);
    listen::<FromClient<Chat>>(&mut world);
    world
}

fn joining(transport: ClientTransport, protocol: &Protocol) -> World {
    let mut world = World::new();
    world.insert_resource(Client::new(protocol));
    world.insert_resource(transport);
    world.add_systems((
        ClientTransport::receive,
        client::receive,
        client::send,
        ClientTransport::send,
    ));
    world
}

/// Plays all the worlds until something holds, for ten seconds at most.
#[track_caller]
fn play_until(worlds: &mut [World], is_done: impl Fn(&[World]) -> bool) {
    for _ in 0..2000 {
        worlds.iter_mut().for_each(|world| world.tick().unwrap());
        if is_done(worlds) {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("it has not happened");
}

#[test]
fn clients_join_talk_and_leave_and_a_stranger_is_told_why_not() {
    let transport = ServerTransport::on_loopback(0, 4).unwrap();
    let port = transport.address().port();
    let join = |id, protocol| {
        joining(ClientTransport::on_loopback(port, ClientId(id)).unwrap(), &protocol)
    };
    let mut worlds = vec![serving(transport), join(1, Protocol::new("other")), join(2, protocol())];
    let hoard = Bag::Note { text: "x".repeat(100_000), signed: None };
    let orc = worlds[0].spawn((Health(1), hoard.clone(), Public));
    play_until(&mut worlds, |worlds| get(&worlds[2], orc).as_ref() == Some(&hoard));
    worlds[0].insert(orc, Health(2)).unwrap();
    play_until(&mut worlds, |worlds| get(&worlds[2], orc) == Some(Health(2)));
    worlds[2].resource_mut::<Client>().unwrap().send(Chat("hi".into()));
    play_until(&mut worlds, |worlds| !heard::<FromClient<Chat>>(&worlds[0]).is_empty());
    play_until(&mut worlds, |worlds| {
        matches!(worlds[1].resource::<Client>().unwrap().error(), Some(NetError::Mismatch(_)))
    });
    worlds.pop();
    play_until(&mut worlds, |worlds| {
        heard::<Left>(&worlds[0]).iter().any(|left| left.0 == ClientId(2))
    });
}

#[test]
fn a_secure_server_admits_only_the_tokens_of_its_key() {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = socket.local_addr().unwrap();
    let join = |key, id| {
        ClientTransport::secure(
            token(&[key; 32], address, ClientId(id), Duration::from_secs(60)).unwrap(),
        )
    };
    let tries = [join(2, 1), ClientTransport::on_loopback(address.port(), ClientId(2)), join(1, 3)];
    let mut worlds = vec![serving(ServerTransport::secure(socket, address, [1; 32], 4).unwrap())];
    worlds.extend(tries.map(|transport| joining(transport.unwrap(), &protocol())));
    let orc = worlds[0].spawn((Health(1), Public));
    play_until(&mut worlds, |worlds| worlds[3].contains(orc));
    let server = worlds[0].resource::<Server>().unwrap();
    assert_eq!([1, 2, 3].map(|id| server.is_connected(ClientId(id))), [false, false, true]);
}
