//! The game over UDP, on loopback: in this process, and as the programs that players run.

mod programs;
mod session;

use colony::Result;
use colony::online::{VISION, digest};
use colony::rules::combat::Target;
use colony::rules::economy::{Deposit, Stock};
use colony::rules::empty_world;
use colony::rules::map::{Kind, Pos, Team};
use colony::rules::movement::{Order, Speed};
use colony::rules::prefabs::Prefabs;
use colony::rules::units::Health;
use ecs::prelude::*;
use glam::vec2;
use std::time::Duration;

/// How long a test waits for anything. Only one that fails takes so long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A fight in the middle, and far from it each colony's outpost, where workers gather and recruits appear.
fn skirmish() -> Result<World> {
    let mut world = empty_world()?;
    let prefabs = world.resource::<Prefabs>().unwrap().clone();
    world.insert_resource(Stock([200, 100]));
    for team in Team::BOTH {
        let mut place = |kind, x, y| prefabs.order(kind, team, team.home(vec2(x, y)))(&mut world);
        place(Kind::Outpost, 20.5, 20.5);
        (0..5).for_each(|at| place(Kind::Worker, 24.0, 18.0 + at as f32));
        let kinds = [Kind::Spearman, Kind::Archer, Kind::Bomber, Kind::Frostmage];
        (0..40).for_each(|at| {
            place(kinds[at % 4], 124.0 - (at / 8 * 4) as f32, 92.0 + (at % 8) as f32)
        });
        world.spawn_batch(
            (0..8).map(|at| (Pos(team.home(vec2(28.0, 16.0 + at as f32))), Deposit::FULL)),
        );
    }
    Ok(world)
}

/// The digest of what a colony's player should have of a server's world, found by a plain scan.
fn digest_of_view(server: &World, team: Team) -> Result<u64> {
    let (mut file, mut world) = (Vec::new(), empty_world()?);
    server.save_as(Format::Binary, &mut file)?;
    world.load_as(Format::Binary, &file[..])?;
    let all = world.query::<(Entity, &Pos, Option<&Team>, Has<Health>)>();
    let eyes =
        Vec::from_iter(all.iter().filter(|row| row.2 == Some(&team) && row.3).map(|row| row.1.0));
    let (mut seen, mut strangers) = (Vec::new(), Vec::new());
    for (entity, pos, side, _) in &all {
        if side == Some(&team) {
            seen.push(entity);
        } else if eyes.iter().any(|eye| eye.distance_squared(pos.0) <= VISION * VISION) {
            strangers.push(entity);
        }
    }
    drop(all);
    assert!(!strangers.is_empty() && seen.len() + strangers.len() < world.len());
    for &stranger in &strangers {
        world.run_once(move |mut commands: Commands| {
            commands.remove::<(Speed, Order, Target)>(stranger)
        })?;
    }
    seen.extend(strangers);
    Ok(digest(&world, seen))
}
