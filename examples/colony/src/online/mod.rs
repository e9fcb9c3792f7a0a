//! The game over a network. The [`Host`] plays the rules, and each [`Player`] has a replica of what its colony
//! sees. The components that are sent are those that the rules mark `replicate`.

mod host;
mod player;
mod seats;

pub use host::Host;
pub use player::{Player, digest};
pub use seats::client_id;

use crate::rules::combat::{Hit, SIGHT};
use crate::rules::map::Team;
use crate::rules::units::Armies;
use ecs::Tick;
use ecs::prelude::*;
use ecs_net::Protocol;
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// How far a colony sees from its units and outposts. No weapon reaches further, even from a turret.
pub const VISION: f32 = SIGHT + 4.0;

/// Whether a colony sees a place.
pub fn sees(armies: &Lookup<Armies>, team: Team, place: Vec2) -> bool {
    armies.among(team).near(place, VISION).next().is_some()
}

/// A player's order.
#[derive(Serialize, Deserialize)]
pub struct March {
    /// Those that are not the player's to send are passed over.
    pub units: Vec<Entity>,
    /// Where their middle is to be.
    pub to: Vec2,
}

/// What a player is told in each tick, beside its entities.
#[derive(Clone, Serialize, Deserialize)]
struct Report {
    standing: Standing,
    hits: Vec<Hit>,
}

/// How a player's game stands.
#[derive(Resource, Clone, Copy, Serialize, Deserialize)]
#[resource(transient)]
pub struct Standing {
    /// The player's colony.
    pub team: Team,
    /// The game's clock.
    pub step: Tick,
    /// Its own, as the enemy's are a secret.
    pub crystals: u32,
}

/// Why the host sends a player away.
#[derive(Serialize, Deserialize)]
struct Dismissal(String);

fn protocol() -> Protocol {
    Protocol::new("colony 1").to_server::<March>().to_clients::<Report>().to_clients::<Dismissal>()
}
