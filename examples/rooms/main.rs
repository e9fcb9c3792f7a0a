//! Several treasure hunts in one world, each in a room of its own.
//!
//! A room is an entity, and what is in it are its children. All rooms use the same tiles and the
//! same indexes, and a scope keeps them apart: `within` in a system, `world.scope` outside one.
//! The price list is `Global`, so every room sees it.

#[path = "../cli.rs"]
mod cli;
#[cfg(test)]
mod tests;

use ecs::prelude::*;
use fastrand::Rng;
use std::process::ExitCode;

const HELP: &str = "\
Plays a treasure hunt in each of several rooms of one world, and prints each room's standings.

Usage: cargo run --release --example rooms -- [flags]

  --rooms N   how many. Every second one pays a bonus for gems [default: 4]
  --ticks N   how long they play [default: 40]";

const ROOM_SIZE: i32 = 16;
const TREASURES_PER_ROOM: usize = 60;

#[derive(Component)]
struct Name(String);

#[derive(Component, Clone, Copy)]
struct Pos(i32, i32);

#[derive(Component, Default)]
struct Score(u32);

/// A player's own, so that no room's luck depends on another's.
#[derive(Component)]
#[component(requires = Score)]
struct Dice(Rng);

/// The treasure that a player is after. It goes when anyone collects that.
#[derive(Component)]
#[component(sparse)]
#[relation]
struct Goal(Entity);

#[derive(Component, Clone, Copy)]
enum Treasure {
    Coin,
    Gem,
}

/// Points for finding a kind of treasure. All that a room sees for that kind add up.
#[derive(Component)]
struct Reward(u32);

#[index(key = Treasure, with = Reward)]
struct Rewards;

/// Not `unique`: that would hold across the world, and every room has this tile.
#[index(key = Pos, with = Score)]
struct PlayersAt;

#[index(key = (desc(Score), Name), sorted)]
struct Standings;

/// Whenever a player has no goal, they choose the nearest treasure in their room.
#[initializer(with = Dice, not = Goal)]
fn choose_goal(
    player: Entity,
    pos: &Pos,
    room: &Parent,
    treasures: Query<(Entity, &Pos), With<Treasure>>,
    mut commands: Commands,
) {
    let treasures = treasures.within(room.get());
    let steps_to = |goal: &Pos| (goal.0 - pos.0).abs().max((goal.1 - pos.1).abs());
    // Ties go by place, since the order of rows shifts with what happens in other rooms.
    if let Some((goal, _)) = treasures.iter().min_by_key(|(_, at)| (steps_to(at), at.0, at.1)) {
        commands.insert(player, Goal(goal));
    }
}

#[system(not = Treasure)]
fn hunt(pos: &mut Pos, dice: &mut Dice, goal: &Goal, treasures: Query<&Pos, With<Treasure>>) {
    // Without a stumble now and then, two players who met would never part.
    if dice.0.u8(1..=6) > 1 {
        let goal = treasures.get(goal.0).expect("a relation's target is alive");
        pos.0 += (goal.0 - pos.0).signum();
        pos.1 += (goal.1 - pos.1).signum();
    }
}

/// Each treasure goes to the first player of its room who stands on it.
#[system]
fn collect(
    entity: Entity,
    treasure: &Treasure,
    pos: &Pos,
    room: &Parent,
    mut players: Lookup<PlayersAt, &mut Score>,
    rewards: Lookup<Rewards, &Reward>,
    mut commands: Commands,
) {
    if let Some(score) = players.within(room.get()).find_mut(pos).next() {
        score.0 += rewards.within(room.get()).find(treasure).map(|reward| reward.0).sum::<u32>();
        commands.despawn(entity);
    }
}

/// A world with the price list, and no room yet.
fn lobby() -> World {
    let mut world = World::new();
    world.spawn((Treasure::Coin, Reward(1), Global));
    world.spawn((Treasure::Gem, Reward(5), Global));
    world.add_initializer(choose_goal);
    world.add_systems((hunt, collect));
    world
}

fn spawn_in(world: &mut World, room: Entity, bundle: impl Bundle) -> Result<Entity, EntityError> {
    let entity = world.spawn(bundle);
    world.set_parent(entity, room)?;
    Ok(entity)
}

/// The number decides where everything starts, and whether gems earn a bonus.
fn open_room(world: &mut World, number: u64) -> Result<Entity, EntityError> {
    let mut rng = Rng::with_seed(number);
    let random_tile = |rng: &mut Rng| Pos(rng.i32(0..ROOM_SIZE), rng.i32(0..ROOM_SIZE));

    let room = world.spawn(Name(format!("room {number}")));
    let mix = [Treasure::Coin, Treasure::Coin, Treasure::Gem];
    for treasure in mix.into_iter().cycle().take(TREASURES_PER_ROOM) {
        spawn_in(world, room, (treasure, random_tile(&mut rng)))?;
    }
    for name in ["ada", "brian", "grace"] {
        spawn_in(world, room, (Name(name.into()), Dice(rng.fork()), random_tile(&mut rng)))?;
    }
    if number.is_multiple_of(2) {
        spawn_in(world, room, (Treasure::Gem, Reward(10)))?;
    }
    Ok(room)
}

/// How a room's game stands. Nothing here filters by room: the scope does.
fn report(room: &Scope) -> Result<String, EntityError> {
    let name = room.get::<Name>(room.root())?;
    let gem: u32 = room.lookup::<Rewards, &Reward>().find(Treasure::Gem).map(|r| r.0).sum();
    let left = room.query_filtered::<&Treasure, With<Pos>>().len();
    let standings: Vec<String> = room
        .lookup::<Standings, (&Name, &Score)>()
        .iter()
        .map(|(name, score)| format!("{} {}", name.0, score.0))
        .collect();
    Ok(format!("{} (gems pay {gem}, {left} treasures left): {}", name.0, standings.join(", ")))
}

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let count = flags.value("--rooms")?.unwrap_or(4);
        let ticks: u32 = flags.value("--ticks")?.unwrap_or(40);
        flags.finish()?;

        let mut world = lobby();
        let rooms = (1..=count).map(|number| open_room(&mut world, number));
        let rooms = rooms.collect::<Result<Vec<_>, _>>()?;
        for _ in 0..ticks {
            world.tick()?;
        }
        for room in rooms {
            println!("{}", report(&world.scope(room)?)?);
            // A room takes all that is in it along.
            world.despawn(room)?;
        }
        println!("with every room closed, {} global entities remain", world.len());
        Ok(())
    })
}
