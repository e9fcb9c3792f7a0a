//! All cores against one, and against bevy's multi-threaded executor.

use super::Duel;
use bevy_ecs::schedule::{MultiThreadedExecutor, Schedule};
use bevy_ecs::system::Query as BevyQuery;
use ecs::prelude::*;
use keyed::*;
use peers::data::{id, mix};
use peers::{Step, bevy, writing};

/// About 10 ms for each system.
const ROWS: usize = 500_000;

#[inline(always)]
fn heavy(value: u64) -> u64 {
    (0..32).fold(value, |value, _| mix(value))
}

#[system(parallel)]
fn split(id: &mut Id) {
    id.0 = heavy(id.0);
}

#[system]
fn first(score: &mut Score) {
    score.0 = heavy(score.0.into()) as u32;
}

#[system]
fn second(health: &mut Health) {
    health.0 = heavy(health.0.into()) as u32;
}

fn checksum(rows: impl Iterator<Item = (u64, u32, u32)>) -> u64 {
    rows.map(|(id, score, health)| (id >> 32) + u64::from(score) + u64::from(health)).sum()
}

fn ours(mut world: World, parallel: bool) -> Step {
    world.spawn_batch((0..ROWS).map(|i| (Id(id(i)), Score(1), Health(i as u32))));
    if parallel {
        world.add_systems(split)
    } else {
        world.add_systems((first, second))
    }
    let look = |world: &mut World| {
        checksum(
            world.query::<(&Id, &Score, &Health)>().iter().map(|row| (row.0.0, row.1.0, row.2.0)),
        )
    };
    writing(world, |world| world.tick().unwrap(), look)
}

fn on_bevy(parallel: bool) -> Step {
    bevy_tasks::ComputeTaskPool::get_or_init(bevy_tasks::TaskPool::new);
    let mut world = bevy_ecs::world::World::new();
    let mut schedule = Schedule::default();
    world.spawn_batch((0..ROWS).map(|i| (bevy::Id(id(i)), bevy::Score(1), bevy::Health(i as u32))));
    schedule.set_executor(MultiThreadedExecutor::new());
    if parallel {
        schedule.add_systems(|mut ids: BevyQuery<&mut bevy::Id>| {
            ids.par_iter_mut().for_each(|mut id| id.0 = heavy(id.0))
        });
    } else {
        schedule.add_systems((
            |mut all: BevyQuery<&mut bevy::Score>| {
                all.iter_mut().for_each(|mut own| own.0 = heavy(own.0.into()) as u32)
            },
            |mut all: BevyQuery<&mut bevy::Health>| {
                all.iter_mut().for_each(|mut own| own.0 = heavy(own.0.into()) as u32)
            },
        ));
    }
    let look = |world: &mut bevy_ecs::world::World| {
        let mut rows = world.query::<(&bevy::Id, &bevy::Score, &bevy::Health)>();
        checksum(rows.iter(world).map(|row| (row.0.0, row.1.0, row.2.0)))
    };
    writing(world, move |world| schedule.run(world), look)
}

fn build(new: fn() -> World, sorted: bool) -> Step {
    Box::new(move || {
        let mut world = new();
        world.spawn_batch((0..1_000_000).map(|i| (Id(id(i)), Score(id(i) as u32))));
        (if sorted {
            world.lookup::<ByScore, Entity>().len()
        } else {
            world.lookup::<ById, Entity>().len()
        }) as u64
    })
}

pub fn features() -> Vec<Duel> {
    let heavy = [("a heavy `parallel` system", true), ("two independent heavy systems", false)];
    let mut duels: Vec<_> = heavy
        .into_iter()
        .flat_map(|(name, parallel)| {
            let name = format!("all cores: {name}");
            [
                Duel::new(&name, "one thread", move || {
                    [ours(World::new(), parallel), ours(one_thread(), parallel)]
                }),
                Duel::new(&name, "bevy, all cores", move || {
                    [ours(World::new(), parallel), on_bevy(parallel)]
                }),
            ]
        })
        .collect();
    duels.push(Duel::new("all cores: `TinySystems`", "one thread", || {
        [tiny_systems(World::new()), tiny_systems(one_thread())]
    }));
    duels.extend([("sorted", true), ("hashed", false)].map(|(kind, sorted)| {
        Duel::new(
            format!("all cores: spawn 1M and build a {kind} index"),
            "one thread",
            move || [build(World::new, sorted), build(one_thread, sorted)],
        )
    }));
    duels
}
