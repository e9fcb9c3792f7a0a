//! What every rule speaks of: places, sides, kinds and time.

use ecs::Tick;
use ecs::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

/// The map's size, in tiles.
pub const SIZE: Vec2 = Vec2::new(256.0, 192.0);

/// Where something is, in tiles.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, replicate)]
pub struct Pos(pub Vec2);

/// The colony that something belongs to.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone, replicate)]
pub enum Team {
    /// It lives in the west.
    Amber,
    /// It lives in the east.
    Azure,
}

impl Team {
    /// In the order of `team as usize`.
    pub const BOTH: [Self; 2] = [Self::Amber, Self::Azure];

    /// The other one.
    pub fn enemy(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// A place that is given as if this team lived in the west.
    pub fn home(self, place: Vec2) -> Vec2 {
        if self == Self::Amber { place } else { SIZE - place }
    }
}

impl std::str::FromStr for Team {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_named = |team: &Self| format!("{team:?}").eq_ignore_ascii_case(name);
        Self::BOTH.into_iter().find(is_named).ok_or("the colonies are amber and azure")
    }
}

/// The prefab that something was made from.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(save, clone, replicate)]
#[allow(missing_docs, reason = "prefabs.ron describes them")]
pub enum Kind {
    Worker,
    Spearman,
    Archer,
    Bomber,
    Frostmage,
    Outpost,
    Turret,
}

/// Counts any stretch of a colony's ranks without visiting it.
#[index(key = (Team, Kind), sorted)]
pub struct Roster;

/// One square of the map.
#[derive(Key, Clone, Copy)]
pub struct Tile(pub IVec2);

impl Tile {
    /// The one that a place is in.
    pub fn at(place: Vec2) -> Self {
        Self(place.as_ivec2())
    }
}

/// The nine tiles that a building stands on, by the middle one.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Footprint(pub IVec2);

impl IntoIterator for &Footprint {
    type Item = Tile;
    type IntoIter = std::array::IntoIter<Tile, 9>;

    fn into_iter(self) -> Self::IntoIter {
        let tile = |at: usize| Tile(self.0 + IVec2::new(at as i32 % 3, at as i32 / 3) - 1);
        std::array::from_fn(tile).into_iter()
    }
}

/// The building on a tile. If two ever shared one, the step would fail and name both.
#[index(key = each(Footprint as Tile), unique)]
pub struct Tiles;

/// Chance for what happens at this place and time. It has no state, so systems need not share any.
pub fn dice_at(now: Tick, place: Vec2) -> fastrand::Rng {
    let place = u64::from(place.x.to_bits()) << 32 | u64::from(place.y.to_bits());
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(place).u64(..) ^ now.0)
}

/// Any place between two corners.
pub fn anywhere(dice: &mut fastrand::Rng, min: Vec2, max: Vec2) -> Vec2 {
    min + (max - min) * Vec2::new(dice.f32(), dice.f32())
}
