//! What would use other threads, on a platform with only one. `.ci/web` runs it there, and
//! elsewhere the world is held to one thread.

use crate::common::*;
use ecs::prelude::*;
use std::sync::Mutex;

/// Enough for an index to share its building.
const ROWS: u32 = 70_000;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(thread = "render", clone)]
#[index(sorted)]
struct Mesh(u32);

#[derive(Resource, Clone)]
#[resource(thread = "audio", clone)]
struct Volume(u32);

fn world() -> World {
    let mut world = World::new();
    world.set_threads(if cfg!(target_family = "wasm") { 4 } else { 1 });
    assert_eq!(world.threads(), 1);
    world
}

#[test]
fn par_for_each_goes_through_the_rows_in_order() {
    let (mut world, seen) = (world(), Mutex::new(Vec::new()));
    world.query::<&A>().par_for_each(|_| unreachable!());
    world.spawn_batch((0..ROWS).map(A));
    world.spawn((A(ROWS), Tag));
    world.query::<&mut A>().par_for_each(|a| seen.lock().unwrap().push(a.0));
    assert_eq!(seen.into_inner().unwrap(), list(world.query::<&A>().iter().map(|a| a.0)));
}

#[test]
fn parallel_and_independent_systems_run_and_indexes_follow() {
    #[system(parallel)]
    fn double(a: &mut A) {
        a.0 *= 2;
    }

    let mut world = world();
    world.spawn_batch((0..ROWS).map(|i| (A(i), B(0))));
    world.add_systems((double, |b: &mut B| b.0 += 1));
    (0..2).for_each(|_| world.tick().unwrap());
    assert_eq!(world.lookup::<UniqueA, &B>().get(A(4 * (ROWS - 1))).unwrap(), &B(2));
    assert!(world.lookup::<SortedA, &A>().iter().map(|a| a.0).eq((0..ROWS).map(|i| 4 * i)));
}

#[test]
fn systems_upkeep_finalizers_and_snapshots_reach_named_threads() {
    let mut world = world();
    let [first, _] = [2, 1].map(|number| world.spawn(Mesh(number)));
    world.insert_resource(Volume(7));
    world.add_systems((
        |mesh: &mut Mesh| mesh.0 *= 10,
        |volume: Res<Volume>, mut log: ResMut<Log>| log.note(volume.0),
        |meshes: Lookup<Mesh, &Mesh>, mut log: ResMut<Log>| {
            meshes.iter().for_each(|mesh| log.note(mesh.0))
        },
    ));
    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot).unwrap();
    let log = Log::of(&mut world);
    world.tick().unwrap();
    world.add_finalizer(|mesh: &Mesh, mut log: ResMut<Log>| log.note(mesh.0));
    world.despawn(first).unwrap();
    assert_eq!(log.take(), ["7", "10", "20", "20"]);
}

#[cfg(target_family = "wasm")]
#[test]
fn a_named_threads_value_is_borrowed_directly() {
    let (world, [entity]) = world_of([Mesh(1)]);
    world.get_mut::<Mesh>(entity).unwrap().0 = 5;
    assert_eq!(list(&world.query::<&Mesh>()), [&Mesh(5)]);
    assert_eq!(list(world.lookup::<Mesh, Entity>().find(Mesh(5))), [entity]);
}
