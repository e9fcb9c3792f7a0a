//! After `restore`, the same calls give the same results.

mod blocks;
mod cost;
mod model;
mod picture;
mod relations;
mod simulation;
mod transient;

use crate::common::*;
use ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[component(clone, save)]
#[index(unique)]
struct Unit(u32);

#[derive(Resource, Clone, Default)]
#[resource(transient)]
struct Seen(Vec<u32>);

#[schedule(transient)]
struct Draw;

fn watched() -> World {
    let mut world = World::new();
    world.insert_resource(Seen::default());
    world
}

fn seen(world: &World) -> Vec<u32> {
    std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0)
}

fn file(world: &World) -> Result<Vec<u8>, SaveError> {
    let mut file = Vec::new();
    world.save_as(Format::Binary, &mut file).map(|()| file)
}

fn load(world: &mut World, file: &[u8]) {
    world.load_as(Format::Binary, file).unwrap();
}

/// It is not `Clone`.
struct Hit(u32);

fn read_hits(mut hits: EventReader<Hit>, mut seen: ResMut<Seen>) {
    seen.0.extend(hits.read().map(|hit| hit.0));
}

#[test]
fn an_event_that_is_read_a_tick_late_is_read_again() {
    let mut world = watched();
    world.add_systems((read_hits, |mut sent: Local<u32>, mut hits: EventWriter<Hit>| {
        *sent += 1;
        hits.send(Hit(*sent));
    }));
    world.tick().unwrap();
    let snapshot = world.snapshot().unwrap();
    for _ in 0..3 {
        (0..2).for_each(|_| world.tick().unwrap());
        assert_eq!(seen(&world), [1, 2]);
        world.restore(&snapshot).unwrap();
    }
}

#[test]
fn a_reader_that_waits_through_many_rollbacks_has_each_event_once() {
    let mut world = watched();
    world.add_systems(read_hits);
    for number in 0..3000 {
        world.send(Hit(number));
        let snapshot = world.snapshot().unwrap();
        world.send(Hit(u32::MAX));
        if number % 7 == 0 {
            world.tick().unwrap();
        }
        world.restore(&snapshot).unwrap();
    }
    seen(&world);
    world.tick().unwrap();
    assert_eq!(seen(&world), list(0..3000));
}

#[test]
fn an_event_lives_as_long_as_a_reader_or_a_snapshot_needs_it() {
    let (mut world, drops) = (World::new(), Drops::default());
    world.add_systems(|mut tokens: EventReader<DropToken>| _ = tokens.read().count());
    world.send(drops.token());
    let snapshot = world.snapshot().unwrap();
    world.tick().unwrap();
    world.restore(&snapshot).unwrap();
    drop(snapshot);
    assert_eq!(drops.count(), 0);
    world.tick().unwrap();
    assert_eq!(drops.count(), 1);
}

#[test]
fn the_events_that_a_reader_has_missed_are_counted_again() {
    let mut world = watched();
    world.run(read_hits).unwrap();
    (0..70_000).for_each(|number| world.send(Hit(number)));
    (0..60).for_each(|_| world.run(()).unwrap());
    let snapshot = world.snapshot().unwrap();
    for (idle_runs, lost) in [(9, 70_000 - 65_536), (0, 0), (9, 70_000 - 65_536)] {
        (0..idle_runs).for_each(|_| world.run(()).unwrap());
        assert_eq!(world.run(read_hits).is_err(), lost > 0);
        assert_eq!(seen(&world), list(lost..70_000));
        world.restore(&snapshot).unwrap();
    }
}

#[test]
fn a_system_that_the_snapshot_does_not_know_starts_afresh() {
    fn count(mut runs: Local<u32>, new: Query<(), Added<Unit>>, mut seen: ResMut<Seen>) {
        *runs += 1;
        seen.0.extend([*runs, new.len() as u32]);
    }
    let mut source = World::new();
    source.spawn(Unit(0));
    let mut world = watched();
    world.restore(&source.snapshot().unwrap()).unwrap();
    for snapshot in [world.snapshot().unwrap(), source.snapshot().unwrap()] {
        for _ in 0..2 {
            world.run((count, read_hits)).unwrap();
            assert_eq!(seen(&world), [1, 1]);
            world.restore(&snapshot).unwrap();
            // `run` has not met the reader yet.
            world.send(Hit(9));
        }
    }
}

#[test]
fn a_scratch_is_not_rewound() {
    #[derive(Default)]
    struct Runs(u32);
    let mut world = watched();
    world.add_systems(|mut runs: Scratch<Runs>, mut seen: ResMut<Seen>| {
        runs.0 += 1;
        seen.0.push(runs.0);
    });
    let snapshot = world.snapshot().unwrap();
    world.tick().unwrap();
    world.restore(&snapshot).unwrap();
    world.tick().unwrap();
    assert_eq!(seen(&world), [1, 2]);
}

#[test]
fn duplicates_belong_to_their_timeline() {
    let mut world = World::new();
    world.add_systems(|_: Lookup<Unit>| {});
    world.spawn(Unit(1));
    let clean = world.snapshot().unwrap();
    world.spawn(Unit(1));
    world.lookup::<Unit, Entity>();
    let unreported = world.snapshot().unwrap();
    world.restore(&clean).unwrap();
    assert_eq!(world.tick(), Ok(()));
    for _ in 0..3 {
        world.restore(&clean).unwrap();
        world.spawn(Unit(1));
        assert_eq!(failures(world.tick()).len(), 1);
    }
    let (reported, saved) = (world.snapshot().unwrap(), file(&world).unwrap());
    for _ in 0..2 {
        load(&mut world, &saved);
        assert_eq!(failures(world.tick()).len(), 1);
        world.restore(&unreported).unwrap();
        assert_eq!(failures(world.tick()).len(), 1);
        world.restore(&reported).unwrap();
        assert_eq!(world.tick(), Ok(()));
    }
}

#[test]
fn a_restore_costs_an_index_a_comparison_and_no_rebuild() {
    let mut world = World::new();
    let first = world.spawn_batch((0..1000).map(Unit))[0];
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Unit>(first).unwrap().0 = 5000;
    world.lookup::<Unit, Entity>();
    let before = world.index_stats::<Unit>().unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.lookup::<Unit, Entity>().get(Unit(0)), Some(first));
    let after = world.index_stats::<Unit>().unwrap();
    assert_eq!((after.rebuilds, after.rows_examined), (1, before.rows_examined + 1000));
}

#[test]
fn a_snapshot_is_refused_inside_a_run() {
    let mut world = World::new();
    let snapshot = world.snapshot().unwrap();
    let refused = move |world: &mut World| {
        assert_eq!(world.snapshot().unwrap_err(), SaveError::InsideRun);
        assert_eq!(world.restore(&snapshot), Err(SaveError::InsideRun));
        world.spawn(Unit(0));
    };
    world.run(refused.clone()).unwrap();
    world.run(move |mut commands: Commands| commands.queue(refused.clone())).unwrap();
    assert_eq!(world.len(), 2);
}

#[test]
fn a_file_is_refused_while_an_added_system_has_unread_events() {
    let mut world = watched();
    world.run(read_hits).unwrap();
    world.add_systems_to(Draw, read_hits);
    world.send(Hit(0));
    file(&world).unwrap();
    world.add_systems(read_hits);
    world.send(Hit(1));
    assert_mentions(file(&world).unwrap_err(), &["`Hit`", "read_hits`", "mark_transient::<Hit>"]);

    world.mark_transient::<Hit>();
    let (snapshot, saved) = (world.snapshot().unwrap(), file(&world).unwrap());
    load(&mut world, &saved);
    world.tick().unwrap();
    assert!(seen(&world).is_empty());
    world.restore(&snapshot).unwrap();
    world.tick().unwrap();
    assert_eq!(seen(&world), [1]);
}

#[test]
fn a_load_is_a_new_start_for_systems() {
    let mut world = watched();
    world.add_systems(
        |new: Query<(), Added<Unit>>, gone: Removed<Unit>, mut seen: ResMut<Seen>| {
            seen.0.extend([new.len(), gone.len()].map(|count| count as u32));
        },
    );
    let first = world.spawn_batch([0, 1, 2].map(Unit))[0];
    world.tick().unwrap();
    world.despawn(first).unwrap();
    let saved = file(&world).unwrap();
    load(&mut world, &saved);
    world.tick().unwrap();
    assert_eq!(seen(&world), [3, 0, 2, 0]);
}

#[test]
fn a_local_that_panics_when_cloned_leaves_the_world_as_it_was() {
    #[derive(Default)]
    struct Fragile(u32);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(self.0 == 0, "a clone of a clone");
            Self(1)
        }
    }
    let mut world = World::new();
    world.run(|_: Local<Fragile>| {}).unwrap();
    let snapshot = world.snapshot().unwrap();
    let late = world.spawn(Unit(0));
    assert_eq!(panic_message(|| _ = world.restore(&snapshot)), "a clone of a clone");
    assert!(world.contains(late));
}

#[test]
fn a_reader_that_lags_beside_snapshots_keeps_only_the_events_that_it_is_owed() {
    const TICKS: usize = 20_000;
    for behind in [1, 30, 1000] {
        let (mut world, drops) = (World::new(), Drops::default());
        let sender = drops.clone();
        world.add_systems((
            move |mut jobs: EventWriter<DropToken>| (0..3).for_each(|_| jobs.send(sender.token())),
            |mut jobs: EventReader<DropToken>| assert_eq!(jobs.read().take(3).count(), 3),
        ));
        (0..behind).for_each(|_| world.send(drops.token()));
        let mut last = world.snapshot().unwrap();
        for tick in 0..TICKS {
            if tick % 100 == 0 {
                world.restore(&last).unwrap();
            }
            world.tick().unwrap();
            last = world.snapshot().unwrap();
        }
        let alive = behind + 3 * TICKS - drops.count();
        assert!((behind..behind + 10).contains(&alive), "{alive} events for a lag of {behind}");
    }
}
