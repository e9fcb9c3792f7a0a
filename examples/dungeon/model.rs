//! What the dungeon is made of, and the indexes that find things in it.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

pub const WIDTH: i32 = 60;
pub const HEIGHT: i32 = 16;
pub const FULL_HEALTH: u8 = 30;

/// Who or what stands where. Rock is a member too, so one lookup says whether a tile is free.
#[index(key = Pos, unique, with = Solid)]
pub struct Standing;

/// What lies where. It is not unique, since items pile up.
#[index(key = Pos, with = Item)]
pub struct Lying;

/// Who acts next. Ties go in entity order, so a seed always plays out the same way.
#[index(key = NextTurn, sorted)]
pub struct Turns;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
pub struct Pos {
    pub x: i32,
    pub y: i32,
}

impl Pos {
    pub fn step(self, dx: i32, dy: i32) -> Self {
        Self { x: self.x + dx, y: self.y + dy }
    }

    pub fn distance(self, other: Self) -> i32 {
        (self.x - other.x).abs() + (self.y - other.y).abs()
    }
}

/// Takes up its tile. A solid that is no creature is rock.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Solid;

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(save, clone, requires = (Solid, NextTurn))]
pub enum Creature {
    Hero,
    Rat,
    Orc,
    Lich,
}

impl Creature {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hero => "hero",
            Self::Rat => "rat",
            Self::Orc => "orc",
            Self::Lich => "lich",
        }
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Fighter {
    /// The most damage that one blow does.
    pub strength: u8,
    /// The time that one action takes.
    pub delay: u64,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Health(pub u8);

/// The time at which a creature next acts.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(save, clone)]
pub struct NextTurn(pub u64);

/// An item has either a `Pos` or a `CarriedBy`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone)]
pub enum Item {
    Amulet,
    Sword,
    Potion,
}

impl Item {
    pub fn name(self) -> &'static str {
        match self {
            Self::Amulet => "amulet",
            Self::Sword => "sword",
            Self::Potion => "potion",
        }
    }
}

/// It finds a carrier's pack. Not `Parent`, because children are despawned with their parent, and loot must outlive it.
#[derive(Component, Serialize, Deserialize)]
#[component(save, sparse)]
#[relation]
pub struct CarriedBy(pub Entity);

#[derive(Resource, Clone, Copy, Serialize, Deserialize)]
#[resource(save)]
pub struct Quest {
    pub seed: u64,
    pub hero: Entity,
    pub stairs: Pos,
}

/// The generator's state is saved, so loading does not change the next roll.
#[derive(Resource, Serialize, Deserialize)]
#[resource(save)]
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: u8) -> u8 {
        let mut rng = fastrand::Rng::with_seed(self.0);
        let roll = rng.u8(1..=sides);
        self.0 = rng.get_seed();
        roll
    }
}

/// What has happened since the player was last told. It is not worth saving.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct News(pub Vec<String>);

pub fn quest(world: &World) -> Quest {
    *world.resource::<Quest>().expect("every game has a quest")
}
