//! The game. It does not know which regions are in memory.

use ecs::{Tick, prelude::*};
use serde::{Deserialize, Serialize};

/// In steps.
const REGION_WIDTH: i32 = 64;

#[derive(Resource, Default, Serialize, Deserialize)]
#[resource(save)]
pub struct Player {
    x: i32,
    y: i32,
}

impl Player {
    pub fn region(&self) -> Region {
        Region(self.x.div_euclid(REGION_WIDTH), self.y.div_euclid(REGION_WIDTH))
    }
}

/// The parent of all that stands in one square of the map.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[index(unique)]
pub struct Region(pub i32, pub i32);

impl Region {
    /// Itself and its eight neighbours.
    pub fn surroundings(self) -> impl Iterator<Item = Region> {
        (-1..=1).flat_map(move |x| (-1..=1).map(move |y| Region(self.0 + x, self.1 + y)))
    }
}

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
pub struct Chest {
    pub ore: u64,
}

/// A belt to another chest. It stays while that is in a file.
#[derive(Component, Serialize, Deserialize)]
#[component(save)]
#[relation]
pub struct Feeds(pub Entity);

/// As a resource, all that was ever generated.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[resource(save)]
pub struct Stock {
    pub chests: u64,
    pub belts: u64,
    pub ore: u64,
}

/// It drifts east, and often turns back.
fn walk(tick: Res<Tick>, mut player: ResMut<Player>) {
    let mut dice = fastrand::Rng::with_seed(tick.0 / 150);
    let (x, y) = [(1, 0), (1, 0), (0, 1), (0, -1), (-1, 0)][dice.u8(..5) as usize];
    (player.x, player.y) = (player.x + x, player.y + y);
}

/// A belt waits while the chest at its end is far away.
fn run_belts(belts: Query<(Entity, &Feeds)>, mut chests: Query<&mut Chest>) {
    for (source, &Feeds(target)) in &belts {
        if let Ok([source, target]) = chests.get_disjoint_mut([source, target])
            && source.ore > 0
        {
            source.ore -= 1;
            target.ore += 1;
        }
    }
}

pub fn new() -> World {
    let mut world = World::new();
    world.init_resource::<Player>();
    world.init_resource::<Stock>();
    world.init_resource::<Tick>();
    world.add_systems((walk, run_belts.run_if(ecs::when::every(8)), Tick::advance));
    world
}

/// Fills a region that has never been seen with a row of chests. Each feeds the one before,
/// and the first a neighbour's last.
pub fn generate(world: &mut World, region: Region) -> Result<(), EntityError> {
    let regions = world.lookup::<Region, Entity>();
    let neighbour = region.surroundings().find_map(|near| regions.get(near));
    drop(regions);
    let mut target = neighbour.and_then(|root| world.children(root).last());
    let (root, mut stock) = (world.spawn(region), made(world));
    let mut dice = fastrand::Rng::with_seed((region.0 as u64) << 32 ^ region.1 as u64);
    for _ in 0..4 {
        let ore = dice.u64(..500);
        let chest = world.spawn_child(root, Chest { ore })?;
        if let Some(target) = target.replace(chest) {
            world.insert(chest, Feeds(target))?;
            stock.belts += 1;
        }
        (stock.chests, stock.ore) = (stock.chests + 1, stock.ore + ore);
    }
    world.insert_resource(stock);
    Ok(())
}

pub fn made(world: &World) -> Stock {
    *world.resource::<Stock>().expect("the game has a stock")
}

/// Adds what is in memory to a count. A belt counts only if it still leads somewhere.
pub fn count(world: &World, stock: &mut Stock) {
    for (chest, belt) in &world.query::<(&Chest, Option<&Feeds>)>() {
        let leads = belt.is_some_and(|&Feeds(to)| world.contains(to) || world.is_unloaded(to));
        stock.chests += 1;
        stock.belts += u64::from(leads);
        stock.ore += chest.ore;
    }
}
