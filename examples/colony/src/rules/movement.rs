//! Walking to a goal, through a crowd and around buildings.

use super::map::{Pos, SIZE, Team, Tile, Tiles};
use super::status::Chilled;
use super::units::Armies;
use ecs::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

/// Friends that are closer than this push each other away.
pub const ELBOW_ROOM: f32 = 0.8;

/// How many tiles a unit walks in a step.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, requires = (Goal, Push), replicate = "owner")]
pub struct Speed(pub f32);

/// Where a unit wants to be.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Goal(pub Option<Vec2>);

/// Where the player has sent a unit. It comes before its own goal.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, sparse, replicate = "owner")]
pub struct Order(pub Vec2);

impl Order {
    /// Sends units to a place in the formation that they have, as far as the map has room.
    pub fn for_all(units: &[(Entity, Vec2)], place: Vec2) -> impl Iterator<Item = (Entity, Self)> {
        let middle = units.iter().map(|unit| unit.1).sum::<Vec2>() / units.len() as f32;
        let order = move |at: Vec2| Self((place + (at - middle)).clamp(Vec2::ZERO, SIZE));
        units.iter().map(move |&(unit, at)| (unit, order(at)))
    }
}

/// How hard the crowd pushes. Whole numbers add up to the same in any order.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Push(pub IVec2);

impl Push {
    const PER_TILE: f32 = 4096.0;

    /// On a unit, from a friend beside it.
    pub fn between(unit: Vec2, friend: Vec2) -> IVec2 {
        let apart = unit - friend;
        let overlap = 1.0 - apart.length_squared() / (ELBOW_ROOM * ELBOW_ROOM);
        (apart * (overlap * 0.5 * Self::PER_TILE)).as_ivec2()
    }

    /// Uses it up.
    pub fn take(&mut self) -> Vec2 {
        std::mem::take(&mut self.0).as_vec2() / Self::PER_TILE
    }
}

#[schedule]
pub(super) struct Movement;

pub(super) fn add_to(world: &mut World) {
    world.register_bundle::<(Speed, Goal, Order, Push)>();
    world.add_systems_to(Movement, (jostle, obey, walk));
}

#[system]
fn jostle(mut armies: Lookup<Armies, (&Pos, &mut Push)>) {
    for team in Team::BOTH {
        armies.among_mut(team).for_each_pair_mut(ELBOW_ROOM, |(one, on_one), (other, on_other)| {
            let push = Push::between(one.0, other.0);
            on_one.0 += push;
            on_other.0 -= push;
        });
    }
}

/// An order ends when the unit is there, or at the wall of a building that stands there.
#[system]
fn obey(
    unit: Entity,
    pos: &Pos,
    order: &Order,
    goal: &mut Goal,
    push: &mut Push,
    tiles: Lookup<Tiles>,
    mut commands: Commands,
) {
    goal.0 = Some(order.0);
    let reach = if tiles.get(Tile::at(order.0)).is_some() { 3.0 } else { 0.25 };
    let distance = pos.0.distance(order.0);
    if distance < reach {
        commands.remove::<Order>(unit);
    } else if distance < reach + 2.0 * ELBOW_ROOM {
        // Otherwise those who are sent to one place would keep each other from it.
        *push = Push::default();
    }
}

#[system(parallel)]
fn walk(
    pos: &mut Pos,
    speed: &Speed,
    goal: &mut Goal,
    push: &mut Push,
    chilled: Option<&Chilled>,
    tiles: Lookup<Tiles>,
) {
    let speed = if chilled.is_some() { speed.0 * Chilled::PACE } else { speed.0 };
    pos.0 = advance(pos.0, speed, goal, push.take(), |tile| tiles.get(tile).is_some());
}

/// Where a unit gets to in one step. A goal that it reaches is forgotten.
pub fn advance(
    from: Vec2,
    speed: f32,
    goal: &mut Goal,
    push: Vec2,
    is_built: impl Fn(Tile) -> bool,
) -> Vec2 {
    let way = goal.0.map_or(Vec2::ZERO, |goal| goal - from);
    goal.0.take_if(|_| way.length_squared() < 1.0);
    let stride = way.clamp_length_max(speed) + push;
    // It turns aside at a wall, but may leave a building that was put on top of it.
    let blocked = is_built(Tile::at(from + stride)) && !is_built(Tile::at(from));
    let to = from + if blocked { stride.perp() } else { stride };
    to.max(Vec2::ZERO).min(SIZE)
}
