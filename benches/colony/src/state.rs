//! The components and resources of bevy's world.

use bevy_ecs::prelude::*;
use colony::rules::combat::Weapon;
use colony::rules::map::{Footprint, Kind, Pos, SIZE, Team, Tile};
use colony::rules::movement::Speed;
use colony::rules::units::Health;

/// One of our components.
#[derive(Component)]
pub struct Of<T: Send + Sync + 'static>(pub T);

impl<T: Send + Sync> std::ops::Deref for Of<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// One of our resources.
#[derive(Resource)]
pub struct Shared<T: Send + Sync + 'static>(pub T);

#[derive(Component)]
pub struct Aim(pub Option<Entity>);

#[derive(Component)]
pub struct Work(pub Option<Entity>);

#[derive(Component, Default)]
pub struct Effects {
    pub burns_until: Option<u64>,
    pub chilled_until: Option<u64>,
}

#[derive(Resource, Default)]
pub struct Census(pub [[usize; 6]; 2]);

impl Census {
    pub fn of(&mut self, team: Team, kind: Kind) -> &mut usize {
        &mut self.0[team as usize][kind as usize]
    }
}

#[derive(Resource)]
pub struct Tiles(Vec<bool>);

impl Default for Tiles {
    fn default() -> Self {
        Self(vec![false; (Self::WIDTH * (SIZE.y as i32 + 1)) as usize])
    }
}

impl Tiles {
    const WIDTH: i32 = 512;

    pub fn is_built(&self, Tile(tile): Tile) -> bool {
        self.0.get((tile.y * Self::WIDTH + tile.x) as usize) == Some(&true)
    }

    pub fn set(&mut self, footprint: &Footprint, built: bool) {
        footprint
            .into_iter()
            .for_each(|Tile(tile)| self.0[(tile.y * Self::WIDTH + tile.x) as usize] = built);
    }
}

pub struct Prefab {
    pub health: Health,
    pub speed: Option<Speed>,
    pub weapon: Option<Weapon>,
    pub turrets: Vec<(Pos, Weapon)>,
}

#[derive(Resource)]
pub struct Prefabs(pub Vec<Prefab>);
