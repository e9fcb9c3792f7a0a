//! Whatever can be hurt.

use super::map::{Pos, Team};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// At 0 it dies.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, replicate)]
pub struct Health(pub i32);

impl Health {
    /// Whatever number the inspector has put here, this does not overflow.
    pub fn lose(&mut self, damage: i32) {
        self.0 = self.0.saturating_sub(damage);
    }
}

/// Each colony's units and buildings, by place. No rule has to keep it up to date.
#[index(key = (Team, Pos), spatial, with = Health)]
pub struct Armies;
