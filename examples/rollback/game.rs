//! The game: players walk around an arena that wraps, and shoot crates and each other.
//!
//! Whatever is marked `clone` is rolled back, and so are events, change filters and `Local`s.
//! Whatever is marked `save` is in the checksum. A type that lacks a mark is refused, so none can be
//! forgotten.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

pub const PLAYERS: usize = 2;
const ARENA_SIZE: i32 = 16;
/// In frames.
const SHOT_LIFE: u32 = 8;
const CRATE_LIFE: u32 = 60;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Direction {
    #[default]
    North,
    East,
    South,
    West,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    direction: Direction,
    fire: bool,
}

impl Input {
    /// What a bot presses. It holds its keys for a few frames, so most guesses are right.
    pub fn of_bot(player: usize, frame: usize) -> Self {
        use Direction::*;
        let mut rng = fastrand::Rng::with_seed((frame / 5 * PLAYERS + player) as u64);
        Input { direction: [North, East, South, West][rng.u8(..4) as usize], fire: rng.bool() }
    }
}

/// Given anew for each frame, so there is nothing to roll back.
#[derive(Resource)]
#[resource(transient)]
struct Inputs([Input; PLAYERS]);

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(clone, save)]
struct Clock(u32);

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(clone, save)]
pub struct Pos(i32, i32);

impl Pos {
    fn step(self, direction: Direction) -> Pos {
        let (dx, dy) = match direction {
            Direction::North => (0, -1),
            Direction::East => (1, 0),
            Direction::South => (0, 1),
            Direction::West => (-1, 0),
        };
        Pos((self.0 + dx).rem_euclid(ARENA_SIZE), (self.1 + dy).rem_euclid(ARENA_SIZE))
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(clone, save)]
struct Player(usize);

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(clone, save)]
pub struct Score(pub u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(clone, save)]
struct Shot {
    shooter: Entity,
    direction: Direction,
}

/// The frame on which a shot or a crate goes.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(clone, save)]
#[index(sorted)]
struct Expiry(u32);

/// A shot has hit something. It is read a frame later, so a snapshot has to hold it.
struct Hit {
    shooter: Entity,
    points: u32,
}

/// Players and crates, one to a tile.
#[index(key = Pos, unique, not = Shot)]
struct Tiles;

#[system]
fn act(
    entity: Entity,
    player: &Player,
    inputs: Res<Inputs>,
    clock: Res<Clock>,
    mut tiles: Rekey<Tiles, &Pos>,
    mut commands: Commands,
) -> Result<(), RekeyError> {
    let Input { direction, fire } = inputs.0[player.0];
    let pos = *tiles.row(entity).ok_or(RekeyError::NotMember)?;
    if fire {
        commands.spawn((pos, Shot { shooter: entity, direction }, Expiry(clock.0 + SHOT_LIFE)));
    } else if tiles.get(pos.step(direction)).is_none() {
        // The index changes at once, so the other player cannot step onto the same tile.
        tiles.set(entity, pos.step(direction))?;
    }
    Ok(())
}

#[system]
fn fly(
    entity: Entity,
    pos: &mut Pos,
    shot: &Shot,
    tiles: Lookup<Tiles, (Entity, Has<Player>)>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    *pos = pos.step(shot.direction);
    if let Some((target, is_player)) = tiles.get(*pos) {
        hits.send(Hit { shooter: shot.shooter, points: if is_player { 10 } else { 1 } });
        commands.despawn(entity);
        if !is_player {
            commands.despawn(target);
        }
    }
}

#[system]
fn score(mut hits: EventReader<Hit>, mut scores: Query<&mut Score>) -> Result<(), EntityError> {
    hits.read().try_for_each(|hit| scores.get_mut(hit.shooter).map(|score| score.0 += hit.points))
}

/// Every fifth time that anyone scores is worth more.
#[system(changed = Score)]
fn pay_bonus(score: &mut Score, mut times: Local<u32>) {
    *times += 1;
    if times.is_multiple_of(5) {
        score.0 += 5;
    }
}

#[system]
fn drop_crate(clock: Res<Clock>, tiles: Lookup<Tiles>, mut commands: Commands) {
    // Seeded by the clock, so that a replayed frame draws the same tile.
    let mut rng = fastrand::Rng::with_seed(clock.0.into());
    let pos = Pos(rng.i32(0..ARENA_SIZE), rng.i32(0..ARENA_SIZE));
    if tiles.get(pos).is_none() {
        commands.spawn((pos, Expiry(clock.0 + CRATE_LIFE)));
    }
}

#[system]
fn pass_time(mut clock: ResMut<Clock>, by_expiry: Lookup<Expiry>, mut commands: Commands) {
    clock.0 += 1;
    for entity in by_expiry.find(..=Expiry(clock.0)) {
        commands.despawn(entity);
    }
}

pub fn new() -> World {
    let mut world = World::new();
    world.insert_resource(Clock(0));
    world.spawn((Player(0), Score(0), Pos(0, 0)));
    world.spawn((Player(1), Score(0), Pos(ARENA_SIZE / 2, ARENA_SIZE / 2)));
    world.add_systems((pay_bonus, score, act, fly, drop_crate, pass_time));
    world
}

/// Plays one frame.
pub fn advance(world: &mut World, inputs: [Input; PLAYERS]) -> Result<(), RunError> {
    world.insert_resource(Inputs(inputs));
    world.tick()
}

pub fn scores(world: &World) -> Vec<u32> {
    world.query::<&Score>().iter().map(|score| score.0).collect()
}

/// A planted fault. A `Scratch` is not rolled back, so game state must not be kept in one.
#[system]
pub fn pay_for_time_played(score: &mut Score, mut calls: Scratch<u32>) {
    *calls += 1;
    score.0 += *calls;
}
