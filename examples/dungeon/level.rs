//! Builds a dungeon from a seed.

use crate::{model::*, prefabs::Prefabs};
use ecs::prelude::*;
use fastrand::Rng;

/// The map is a grid of plots with a room in each. Corridors join them in this order.
const ROUTE: [(i32, i32); 8] = [(0, 0), (0, 1), (1, 1), (1, 0), (2, 0), (2, 1), (3, 1), (3, 0)];
const PLOT_WIDTH: i32 = WIDTH / 4;
const PLOT_HEIGHT: i32 = HEIGHT / 2;

pub fn generate(world: &mut World, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    world.spawn_batch(area(Pos { x: 0, y: 0 }, Pos { x: WIDTH - 1, y: HEIGHT - 1 }).map(rock));

    let rooms = ROUTE.map(|plot| dig_room(world, &mut rng, plot));
    for &[from, to] in rooms.array_windows() {
        let bend = Pos { x: to.x, y: from.y };
        dig(world, from, bend);
        dig(world, bend, to);
    }

    let prefabs = Prefabs::new();
    let [stairs, between @ .., lair] = rooms;
    let hero = spawn(world, &prefabs, Creature::Hero, stairs, &[]);
    for (number, centre) in between.into_iter().enumerate() {
        let loot = if number == 2 { Item::Sword } else { Item::Potion };
        spawn(world, &prefabs, Creature::Rat, centre.step(-1, rng.i32(-1..=1)), &[]);
        spawn(world, &prefabs, Creature::Orc, centre.step(1, rng.i32(-1..=1)), &[loot]);
    }
    spawn(world, &prefabs, Creature::Lich, lair, &[Item::Amulet]);
    prefabs.spawn(world, Item::Potion, stairs.step(2, 0));

    world.insert_resource(Quest { seed, hero, stairs });
    world.insert_resource(Dice(rng.u64(..)));
}

pub fn spawn(
    world: &mut World,
    prefabs: &Prefabs,
    creature: Creature,
    pos: Pos,
    pack: &[Item],
) -> Entity {
    let entity = prefabs.spawn(world, creature, pos);
    for &item in pack {
        prefabs.spawn(world, item, CarriedBy(entity));
    }
    entity
}

fn rock(pos: Pos) -> (Pos, Solid) {
    (pos, Solid)
}

/// Gives the room's centre. The sizes leave rock all round the edge of the plot.
fn dig_room(world: &mut World, rng: &mut Rng, (column, row): (i32, i32)) -> Pos {
    let corner = Pos { x: column * PLOT_WIDTH, y: row * PLOT_HEIGHT };
    let centre = corner.step(rng.i32(6..=8), rng.i32(3..=4));
    let (dx, dy) = (rng.i32(3..=5), rng.i32(1..=2));
    dig(world, centre.step(-dx, -dy), centre.step(dx, dy));
    centre
}

fn dig(world: &mut World, from: Pos, to: Pos) {
    let standing = world.lookup::<Standing, Entity>();
    let rocks: Vec<_> = area(from, to).filter_map(|pos| standing.get(pos)).collect();
    drop(standing);
    for rock in rocks {
        world.despawn(rock).expect("an index holds only live entities");
    }
}

/// Every tile of the rectangle with these opposite corners.
pub fn area(a: Pos, b: Pos) -> impl Iterator<Item = Pos> {
    (a.y.min(b.y)..=a.y.max(b.y))
        .flat_map(move |y| (a.x.min(b.x)..=a.x.max(b.x)).map(move |x| Pos { x, y }))
}
