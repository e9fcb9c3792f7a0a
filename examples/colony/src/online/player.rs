//! A client: a world without the rules, which the host keeps up to date.

use super::{Dismissal, March, Report, Standing, protocol};
use crate::Result;
use crate::glide::Glide;
use crate::rules::STEPS_PER_SECOND;
use crate::rules::combat::{Hit, Target};
use crate::rules::economy::{Cargo, Deposit, Depot};
use crate::rules::map::{Kind, Pos, Team};
use crate::rules::movement::{Order, Speed};
use crate::rules::status::{Burning, Chilled};
use crate::rules::units::Health;
use ecs::Tick;
use ecs::prelude::*;
use ecs_net::prelude::*;
use ecs_net::renet::ClientTransport;
use std::hash::{DefaultHasher, Hash, Hasher};

/// One colony's view of a game that is played elsewhere.
pub struct Player {
    /// The replicas.
    pub world: World,
}

/// The steps that this frame lasts.
#[derive(Resource, Default)]
#[resource(transient)]
struct Frame(f32);

/// Why the game is over for this player.
#[derive(Resource, Default)]
#[resource(transient)]
struct End(Option<String>);

impl Player {
    /// Begins to join.
    pub fn new(transport: ClientTransport) -> Self {
        let mut world = World::new();
        world.insert_resource(Client::new(&protocol()));
        world.insert_resource(transport);
        world.init_resource::<Tick>();
        world.init_resource::<End>();
        world.add_systems((ClientTransport::receive, client::receive));
        world.add_systems((take_reports, take_leave, start_gliding, glide));
        world.add_systems((client::send, ClientTransport::send));
        Self { world }
    }

    /// Exchanges packets with the host, and lets so much time pass.
    ///
    /// # Errors
    /// From the moment that the connection has ended, with the cause.
    pub fn frame(&mut self, seconds: f32) -> Result {
        self.world.insert_resource(Frame(seconds * STEPS_PER_SECOND));
        self.world.tick()?;
        let cause = self.world.resource::<End>().and_then(|end| end.0.clone());
        cause.map_or(Ok(()), |cause| Err(cause.into()))
    }

    /// `None` until it has joined, and its view has arrived.
    pub fn standing(&self) -> Option<Standing> {
        self.world.resource().map(|standing| *standing)
    }

    /// Gives an order.
    pub fn send(&mut self, order: March) {
        if let Some(mut client) = self.world.resource_mut::<Client>() {
            client.send(order);
        }
    }
}

#[system]
fn take_reports(
    mut reports: EventReader<Report>,
    mut clock: ResMut<Tick>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    for report in reports.read() {
        *clock = report.standing.step;
        commands.insert_resource(report.standing);
        report.hits.iter().for_each(|&hit| hits.send(hit));
    }
}

#[system]
fn take_leave(
    mut dismissals: EventReader<Dismissal>,
    mut left: EventReader<Left>,
    client: Res<Client>,
    mut end: ResMut<End>,
) {
    let dismissed = dismissals.read().map(|dismissal| dismissal.0.clone());
    let lost = left.read().map(|Left(_, cause)| match cause {
        NetError::Transport(_) if client.id().is_none() => format!(
            "cannot join ({cause}): check that the server runs there, and that any token is new"
        ),
        _ => cause.to_string(),
    });
    end.0 = end.0.take().or(dismissed.chain(lost).next());
}

#[system(with = Kind, not = Glide)]
fn start_gliding(unit: Entity, pos: &Pos, client: Res<Client>, mut commands: Commands) {
    commands.insert(unit, Glide::new(pos.0, client.tick_of(unit).unwrap_or(0)));
}

#[system]
fn glide(unit: Entity, pos: &Pos, glide: &mut Glide, client: Res<Client>, frame: Res<Frame>) {
    glide.follow(pos.0, client.tick_of(unit).unwrap_or(0), frame.0);
}

/// A hash of some entities' ids, and of all their values that a player can be sent. Two programs of one build
/// compare their worlds by it.
pub fn digest(world: &World, entities: impl IntoIterator<Item = Entity>) -> u64 {
    let (mut entities, mut hasher) = (Vec::from_iter(entities), DefaultHasher::new());
    entities.sort();
    for entity in entities {
        macro_rules! values {
            ($($type:ty),*) => {
                [$(world.get::<$type>(entity).ok().map(|value| ecs::mirror::encode(&*value).ok())),*]
            };
        }
        let public = values!(Pos, Team, Kind, Health, Deposit, Depot, Cargo, Burning, Chilled);
        (entity, world.parent(entity), public, values!(Speed, Order, Target)).hash(&mut hasher);
    }
    hasher.finish()
}
