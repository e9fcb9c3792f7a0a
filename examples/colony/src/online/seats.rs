//! Who plays which colony.

use super::Dismissal;
use crate::rules::map::Team;
use ecs::prelude::*;
use ecs_net::prelude::*;
use ecs_net::renet::netcode::generate_random_bytes;

/// A new id for a client that wants this colony, or else any that is free. The wish is part of the id, so a
/// token grants one colony and no other. The rest is random, so a player who is back need not wait for the
/// old connection to time out.
pub fn client_id(wish: Option<Team>) -> ClientId {
    let random = u64::from_le_bytes(generate_random_bytes());
    ClientId(random << 2 | wish.map_or(2, |team| team as u64))
}

fn wish_of(client: ClientId) -> Option<Team> {
    Team::BOTH.get(client.0 as usize % 4).copied()
}

/// Each colony's player. A colony without one plays by itself.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Seats([Option<ClientId>; 2]);

impl Seats {
    pub fn taken(&self) -> impl Iterator<Item = (Team, ClientId)> {
        Team::BOTH.into_iter().zip(self.0).filter_map(|(team, client)| Some((team, client?)))
    }
}

/// What has happened to the seats, for the host to read.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct News {
    pub lines: Vec<String>,
    /// The clients that have come or gone.
    pub met: Vec<ClientId>,
}

#[system]
pub fn unseat(mut left: EventReader<Left>, mut seats: ResMut<Seats>, mut news: ResMut<News>) {
    for Left(client, cause) in left.read() {
        news.met.push(*client);
        for (team, seat) in Team::BOTH.into_iter().zip(&mut seats.0) {
            if seat.take_if(|player| player == client).is_some() {
                news.lines.push(format!("{team:?}'s player has left: {cause}"));
            }
        }
    }
}

#[system]
pub fn seat(
    mut joined: EventReader<Joined>,
    mut seats: ResMut<Seats>,
    mut server: ResMut<Server>,
    mut news: ResMut<News>,
) {
    for &Joined(client) in joined.read() {
        news.met.push(client);
        if !server.is_connected(client) {
            continue;
        }
        let free = Team::BOTH.into_iter().find(|&team| seats.0[team as usize].is_none());
        let Some(team) = wish_of(client).or(free) else {
            dismiss(&mut server, client, "both colonies have a player, and --team takes one over");
            continue;
        };
        if let Some(earlier) = seats.0[team as usize].replace(client) {
            dismiss(&mut server, earlier, "another player has taken the colony over");
        }
        news.lines.push(format!("{team:?} has a new player"));
    }
}

fn dismiss(server: &mut Server, client: ClientId, why: &str) {
    server.send(client, Dismissal(why.into()));
    server.disconnect(client);
}

/// All that a colony has is its player's, who thereby sees it and may give it orders.
#[system]
pub fn hand_over(
    entity: Entity,
    team: &Team,
    owner: Option<&Owner>,
    seats: Res<Seats>,
    mut commands: Commands,
) {
    match seats.0[*team as usize].map(Owner) {
        player if player.as_ref() == owner => {}
        Some(player) => commands.insert(entity, player),
        None => commands.remove::<Owner>(entity),
    }
}
