//! Workers carry crystals to outposts. Crystals pay for recruits, and for more outposts.

use super::map::{Footprint, Kind, Pos, Roster, SIZE, Team, Tile, Tiles, anywhere, dice_at};
use super::movement::Goal;
use super::prefabs::Prefabs;
use ecs::Tick;
use ecs::prelude::*;
use ecs::when::every;
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A colony recruits up to this many units.
pub const POPULATION: usize = 10_000;
/// In crystals.
pub const RECRUIT_COST: u32 = 12;
/// In crystals.
pub const OUTPOST_COST: u32 = 150;
/// How many crystals a worker carries.
pub const LOAD: u32 = 3;
/// A worker picks one of this many nearest deposits, so that they spread out.
pub const CHOICES: usize = 6;

/// How many crystals are left to take.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, replicate)]
pub struct Deposit(pub u32);

impl Deposit {
    /// A new one.
    pub const FULL: Self = Self(240);
}

/// It takes crystals in, and sends recruits out.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, replicate)]
pub struct Depot;

/// The crystals that a worker has on its back.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, requires = Errand, replicate)]
pub struct Cargo(pub u32);

impl Cargo {
    /// How close the worker must come to the end of its errand.
    pub fn reach(self) -> f32 {
        if self.0 == 0 { 1.2 } else { 3.5 }
    }
}

/// The deposit or the depot that a worker is on the way to. If that goes, this becomes `None`.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(save, clone)]
#[relation]
pub struct Errand(pub Option<Entity>);

/// Each colony's crystals.
#[derive(Resource, Clone, Copy, Default, Serialize, Deserialize)]
#[resource(save, clone)]
pub struct Stock(pub [u32; 2]);

#[index(key = Pos, spatial, with = Deposit)]
pub(super) struct Deposits;

#[index(key = (Team, Pos), spatial, with = Depot)]
pub(super) struct Depots;

#[schedule]
pub(super) struct Economy;

pub(super) fn add_to(world: &mut World) {
    world.register_bundle::<(Deposit, Depot, Cargo, Errand)>();
    world.insert_resource(Stock::default());
    let (recruit, build) = (recruit.run_if(every(RECRUIT_STEPS)), build.run_if(every(BUILD_STEPS)));
    world.add_systems_to(Economy, (find_errand, run_errand, regrow, build, recruit));
}

/// Steps from one round of recruits to the next.
pub const RECRUIT_STEPS: u64 = 2;
/// Steps from one try at a new outpost to the next.
pub const BUILD_STEPS: u64 = 90;

#[system]
fn find_errand(
    pos: &Pos,
    team: &Team,
    cargo: &Cargo,
    errand: &mut Errand,
    clock: Res<Tick>,
    deposits: Lookup<Deposits>,
    depots: Lookup<Depots>,
) {
    if errand.0.is_none() {
        let found = match cargo.0 {
            0 => deposits.nearest(pos, f32::INFINITY).nth(choice(*clock, pos.0)),
            _ => depots.among(team).nearest(pos, f32::INFINITY).next(),
        };
        errand.0 = found.map(|(_, place)| place);
    }
}

/// Which of the nearest deposits a worker picks.
pub fn choice(clock: Tick, at: Vec2) -> usize {
    dice_at(clock, at).u8(..CHOICES as u8).into()
}

#[system]
fn run_errand(
    pos: &Pos,
    team: &Team,
    cargo: &mut Cargo,
    errand: &mut Errand,
    goal: &mut Goal,
    mut places: Query<(&Pos, Option<&mut Deposit>)>,
    mut stock: ResMut<Stock>,
) {
    let Some((place, deposit)) = errand.0.and_then(|place| places.get_mut(place).ok()) else {
        return;
    };
    goal.0 = Some(place.0);
    if pos.0.distance(place.0) <= cargo.reach() {
        errand.0 = None;
        match deposit {
            Some(deposit) => (cargo.0, deposit.0) = (LOAD, deposit.0.saturating_sub(LOAD)),
            None => stock.add(*team, std::mem::take(&mut cargo.0)),
        }
    }
}

/// For each deposit that is used up, another appears close by.
#[system]
fn regrow(spent: Entity, pos: &Pos, deposit: &Deposit, clock: Res<Tick>, mut commands: Commands) {
    if deposit.0 == 0 {
        commands.despawn(spent);
        commands.spawn((Pos(close_by(*clock, pos.0)), Deposit::FULL));
    }
}

/// A place on the map within a few tiles.
pub fn close_by(clock: Tick, at: Vec2) -> Vec2 {
    anywhere(&mut dice_at(clock, at), (at - 4.0).max(Vec2::ONE), (at + 4.0).min(SIZE - 1.0))
}

#[system]
fn build(
    tiles: Lookup<Tiles>,
    depots: Lookup<Depots>,
    clock: Res<Tick>,
    mut stock: ResMut<Stock>,
    prefabs: Res<Prefabs>,
    mut commands: Commands,
) {
    for team in Team::BOTH {
        let site = building_site(*clock, team);
        let is_free =
            (&Footprint(Tile::at(site).0)).into_iter().all(|tile| tiles.get(tile).is_none());
        let is_held = depots.among(team).near(site, BUILD_RANGE).next().is_some();
        if is_free && is_held && stock.pay(team, OUTPOST_COST) {
            commands.queue(prefabs.order(Kind::Outpost, team, site));
        }
    }
}

/// A colony builds only this close to an outpost of its own.
pub const BUILD_RANGE: f32 = 30.0;

/// Where a colony would like to build now: the middle of a tile in its own half.
pub fn building_site(clock: Tick, team: Team) -> Vec2 {
    let far_corner = Vec2::new(SIZE.x / 2.0, SIZE.y) - 6.0;
    team.home(anywhere(&mut dice_at(clock, team.home(Vec2::ZERO)), Vec2::splat(6.0), far_corner))
        .floor()
        + 0.5
}

/// Each outpost sends out one recruit, if the colony has room for them all and can pay.
#[system]
fn recruit(
    roster: Lookup<Roster>,
    depots: Lookup<Depots, &Pos>,
    clock: Res<Tick>,
    mut stock: ResMut<Stock>,
    prefabs: Res<Prefabs>,
    mut commands: Commands,
) {
    for team in Team::BOTH {
        let units = roster.find((team, ..Kind::Outpost)).count();
        let outposts = roster.find((team, Kind::Outpost)).count();
        if units + outposts <= POPULATION && stock.pay(team, outposts as u32 * RECRUIT_COST) {
            let workers = roster.find((team, Kind::Worker)).count();
            for outpost in depots.among(team).in_box(Vec2::ZERO, SIZE) {
                let kind = needed(&mut dice_at(*clock, outpost.0), workers);
                commands.queue(prefabs.order(kind, team, close_by(*clock, outpost.0)));
            }
        }
    }
}

/// What a colony with this many workers recruits.
pub fn needed(dice: &mut fastrand::Rng, workers: usize) -> Kind {
    match dice.u8(..100) {
        _ if workers < POPULATION / 4 && dice.bool() => Kind::Worker,
        0..62 => Kind::Spearman,
        62..94 => Kind::Archer,
        94..97 => Kind::Bomber,
        _ => Kind::Frostmage,
    }
}

impl Stock {
    /// Puts crystals in.
    pub fn add(&mut self, team: Team, crystals: u32) {
        self.0[team as usize] = self.0[team as usize].saturating_add(crystals);
    }

    /// Takes crystals out, if there are enough.
    pub fn pay(&mut self, team: Team, cost: u32) -> bool {
        let left = self.0[team as usize].checked_sub(cost);
        left.inspect(|&left| self.0[team as usize] = left).is_some()
    }
}
