//! Effects that last a while. They are sparse, so that they come and go without moving a unit's row.
//! Each is a timer, and its own index, so that a step visits only those that end.

use ecs::Tick;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// For how many steps an effect lasts.
pub const DURATION: u64 = 45;

/// What a hit leaves behind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// See [`Burning`].
    Fire,
    /// See [`Chilled`].
    Frost,
}

/// It loses health in every step.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, sparse, replicate)]
#[index(sorted)]
pub struct Burning {
    /// The step at which it ends.
    pub until: Tick,
}

/// It walks slowly.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, sparse, replicate)]
#[index(sorted)]
pub struct Chilled {
    /// The step at which it ends.
    pub until: Tick,
}

impl Chilled {
    /// The share of its speed that is left.
    pub const PACE: f32 = 0.3;
}

impl Effect {
    pub(super) fn afflict(self, victim: Entity, clock: Tick, commands: &mut Commands) {
        let until = clock + DURATION;
        match self {
            Self::Fire => commands.insert(victim, Burning { until }),
            Self::Frost => commands.insert(victim, Chilled { until }),
        }
    }
}

#[schedule]
pub(super) struct Recovery;

pub(super) fn add_to(world: &mut World) {
    world.register_bundle::<(Burning, Chilled)>();
    world.add_systems_to(Recovery, (burn_out, thaw));
}

#[system(due = Burning)]
fn burn_out(unit: Entity, mut commands: Commands) {
    commands.remove::<Burning>(unit);
}

#[system(due = Chilled)]
fn thaw(unit: Entity, mut commands: Commands) {
    commands.remove::<Chilled>(unit);
}
