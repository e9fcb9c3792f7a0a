//! Effects that last a while. They are sparse, so that they come and go without moving a unit's row.

use super::map::Clock;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// For how many steps an effect lasts.
pub const DURATION: u32 = 45;

/// What a hit leaves behind.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// See [`Burning`].
    Fire,
    /// See [`Chilled`].
    Frost,
}

/// It loses health in every step.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, sparse)]
pub struct Burning {
    /// The step at which it ends.
    pub until: u32,
}

/// It walks slowly.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, sparse)]
pub struct Chilled {
    /// The step at which it ends.
    pub until: u32,
}

impl Chilled {
    /// The share of its speed that is left.
    pub const PACE: f32 = 0.3;
}

impl Effect {
    pub(super) fn afflict(self, victim: Entity, clock: Clock, commands: &mut Commands) {
        let until = clock.0.saturating_add(DURATION);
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

#[system]
fn burn_out(unit: Entity, burning: &Burning, clock: Res<Clock>, mut commands: Commands) {
    if clock.0 >= burning.until {
        commands.remove::<Burning>(unit);
    }
}

#[system]
fn thaw(unit: Entity, chilled: &Chilled, clock: Res<Clock>, mut commands: Commands) {
    if clock.0 >= chilled.until {
        commands.remove::<Chilled>(unit);
    }
}
