//! The server: it takes orders, plays a step, and shows each player what its colony sees.

use super::seats::{News, Seats, hand_over, seat, unseat};
use super::{March, Report, Standing, protocol, sees};
use crate::Result;
use crate::rules::combat::Hit;
use crate::rules::economy::Stock;
use crate::rules::map::{Pos, Team};
use crate::rules::movement::{Order, Speed};
use crate::rules::units::Armies;
use ecs::Tick;
use ecs::prelude::*;
use ecs_net::prelude::*;
use ecs_net::renet::ServerTransport;

#[schedule(transient)]
struct Listen;

#[schedule(transient)]
struct Tell;

/// A game that players can join.
pub struct Host {
    /// The game.
    pub world: World,
    /// While it is set the game stands still, and players still come, go and give orders.
    pub is_paused: bool,
}

impl Host {
    /// Serves a world that has the rules.
    pub fn new(mut world: World, transport: ServerTransport) -> Self {
        world.insert_resource(Server::new(&protocol()));
        world.insert_resource(transport);
        world.init_resource::<Seats>();
        world.init_resource::<News>();
        world.add_systems_to(
            Listen,
            (ServerTransport::receive, server::receive, unseat, seat, command),
        );
        world.add_systems_to(
            Tell,
            (hand_over, SyncPoint, look, report, server::send, ServerTransport::send),
        );
        Self { world, is_paused: false }
    }

    /// One step.
    pub fn step(&mut self) -> Result {
        self.world.run(Listen)?;
        if !self.is_paused {
            self.world.tick()?;
        }
        Ok(self.world.run(Tell)?)
    }

    /// What has happened since the last call, in words, and the clients that have come or gone.
    pub fn news(&mut self) -> (Vec<String>, Vec<ClientId>) {
        let news = self.world.resource_mut::<News>().map(|mut news| std::mem::take(&mut *news));
        news.map_or_else(Default::default, |News { lines, met }| (lines, met))
    }
}

/// A player may send anything, so an order counts only for its own units, and only if it names a place.
#[system]
fn command(
    mut orders: EventReader<FromClient<March>>,
    units: Query<(&Pos, &Owner), With<Speed>>,
    mut commands: Commands,
) {
    for FromClient { client, message } in orders.read().filter(|order| order.message.to.is_finite())
    {
        let if_owned = |&unit: &Entity| {
            let (pos, owner) = units.get(unit).ok()?;
            (owner.0 == *client).then_some((unit, pos.0))
        };
        let owned = Vec::from_iter(message.units.iter().filter_map(if_owned));
        Order::for_all(&owned, message.to).for_each(|(unit, order)| commands.insert(unit, order));
    }
}

/// Each stranger asks whether anyone is near it, which ends at the first find. If each unit showed all that is
/// near it, a crowd would show the same entities hundreds of times.
#[system]
fn look(
    all: Query<(Entity, &Pos, Option<&Team>)>,
    armies: Lookup<Armies>,
    seats: Res<Seats>,
    mut server: ResMut<Server>,
) {
    for (team, client) in seats.taken() {
        let strangers = all.iter().filter(|(_, _, side)| *side != Some(&team));
        let seen = strangers.filter(|(_, pos, _)| sees(&armies, team, pos.0));
        server.show(client, seen.map(|(entity, ..)| entity));
    }
}

/// Both colonies see every hit, as one has dealt it and the other has taken it.
#[system]
fn report(
    mut hits: EventReader<Hit>,
    stock: Res<Stock>,
    clock: Res<Tick>,
    seats: Res<Seats>,
    mut server: ResMut<Server>,
) {
    let hits = Vec::from_iter(hits.read().copied());
    for (team, client) in seats.taken() {
        let standing = Standing { team, step: *clock, crystals: stock.0[team as usize] };
        server.send(client, Report { standing, hits: hits.clone() });
    }
}
