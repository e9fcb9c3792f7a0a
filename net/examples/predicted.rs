//! A player who walks ahead of a slow link, into a door that only the server knows to be shut.
//!
//! Each line is a tick. `@` is where the player sees itself, and `o` is where the server has it.

use ecs::prelude::*;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const PLAYER: ClientId = ClientId(1);
const DOOR: i32 = 12;
/// The ticks that a packet takes, each way.
const DELAY: usize = 3;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(replicate)]
struct Pos(i32);

#[derive(Serialize, Deserialize)]
struct Step(i32);

/// The rule that both sides share. A client may send anything, so it limits the step.
fn walk(pos: &mut Pos, step: &Step) {
    pos.0 += step.0.signum();
}

fn welcome(mut joined: EventReader<Joined>, mut commands: Commands) {
    for Joined(client) in joined.read() {
        commands.spawn((Pos(0), Owner(*client), Predicted));
    }
}

fn obey(mut steps: EventReader<FromClient<Step>>, mut players: Lookup<ByOwner, &mut Pos>) {
    for FromClient { client, message } in steps.read() {
        for pos in players.find_mut(Owner(*client)) {
            walk(pos, message);
            pos.0 = pos.0.min(DOOR);
        }
    }
}

#[index(key = Owner)]
struct ByOwner;

/// Stands for the keyboard: it holds a key for a while, once there is a player to move.
fn steer(players: Query<&Predicted>, mut client: ResMut<Client>, mut pressed: Local<u32>) {
    if !players.is_empty() && *pressed < 16 {
        *pressed += 1;
        client.send(Step(1));
    }
}

#[system(with = Predicted)]
fn predict(player: Entity, pos: &mut Pos, client: Res<Client>) {
    client.unconfirmed::<Step>(player).for_each(|step| walk(pos, step));
}

/// For each tick, where the player is on the server and on the client.
fn play() -> Result<Vec<[Option<i32>; 2]>> {
    let protocol = Protocol::new("predicted").to_server::<Step>();
    let (mut world, mut replica, mut server) = (World::new(), World::new(), Server::new(&protocol));
    server.connect(PLAYER);
    world.insert_resource(server);
    world.add_systems((server::receive, welcome, SyncPoint, obey, server::send));
    replica.insert_resource(Client::new(&protocol));
    replica.add_systems((client::receive, steer, predict, client::send));

    // What each of the last ticks has sent down to the client, and up to the server.
    let mut link = VecDeque::from(vec![<[Vec<Packet>; 2]>::default(); DELAY - 1]);
    let mut places = Vec::new();
    for _ in 0..32 {
        world.tick()?;
        replica.tick()?;
        places.push(
            [&world, &replica].map(|side| side.query::<&Pos>().iter().next().map(|pos| pos.0)),
        );

        let mut server = world.resource_mut::<Server>().ok_or("no server")?;
        let mut client = replica.resource_mut::<Client>().ok_or("no client")?;
        link.push_back([
            server.drain().map(|(_, packet)| packet).collect(),
            client.drain().collect(),
        ]);
        let [down, up] = link.pop_front().unwrap_or_default();
        down.iter().for_each(|packet| client.push(packet.bytes()));
        up.iter().for_each(|packet| server.push(PLAYER, packet.bytes()));
    }
    Ok(places)
}

fn main() -> Result {
    for [server, client] in play()? {
        let mark = |x| match x {
            _ if client == Some(x) => '@',
            _ if server == Some(x) => 'o',
            _ if x == DOOR + 1 => '|',
            _ => '.',
        };
        println!("{}", String::from_iter((0..20).map(mark)));
    }
    Ok(())
}

#[test]
fn the_player_moves_at_once_and_is_corrected_at_the_door() {
    let places = play().unwrap();
    let seen = Vec::from_iter(places.iter().filter_map(|[_, client]| *client));
    assert_eq!(seen[..16], Vec::from_iter(1..=16));
    assert_eq!(places.last(), Some(&[Some(DOOR); 2]));
}
