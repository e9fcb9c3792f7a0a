//! The same outcome at every thread count, and in every process.

use super::{in_new_process, spin};
use crate::common::*;
use ecs::prelude::*;
use fastrand::Rng;

const SEEDS: std::ops::Range<u64> = 0..12;

/// Few enough that entities often share one.
const KEYS: u32 = 200;

#[index(key = B, sorted, unique, not = Tag)]
struct Ladder;

struct Ping(u32);

fn mix(value: &mut u32, with: u32) {
    *value = (*value * 31 + with + 7) % KEYS;
}

#[system(parallel)]
fn stir(c: &mut C, a: &A, by_a: Lookup<HashedA>) -> Result<(), u32> {
    if a.0.is_multiple_of(8) {
        spin();
    }
    mix(&mut c.0, by_a.find(a).map(Entity::index).sum());
    if c.0.is_multiple_of(20) { Err(a.0) } else { Ok(()) }
}

#[system(order = Ladder)]
fn climb(b: &mut B, mut carried: Local<u32>) {
    mix(&mut carried, b.0);
    b.0 = *carried;
}

#[finalizer(with = Tag)]
fn bequeath(c: &C, mut commands: Commands) {
    commands.spawn(B(c.0));
}

/// Adds one system, whose behaviour depends on `salt` and on all that it can see.
fn add_random_system(world: &mut World, random: &mut Rng) {
    let salt = random.u32(..KEYS);
    let picks = move |value: u32| (value + salt).is_multiple_of(9);
    match random.u8(..16) {
        0 => world.add_systems(move |a: &mut A, b: &B| mix(&mut a.0, b.0 + salt)),
        1 => world.add_systems(move |mut tagged: Query<&mut B, With<Tag>>| {
            spin();
            tagged.for_each(|b| mix(&mut b.0, salt));
        }),
        2 => world.add_systems(move |mut commands: Commands, total: Res<Total>| {
            let parent = commands.spawn((A(total.0), B(salt), C(0)));
            let child = commands.spawn((A(salt), C(total.0)));
            commands.set_parent(child, parent);
        }),
        3 => world.add_systems(move |entity: Entity, c: &C, mut commands: Commands| {
            if picks(c.0) {
                commands.despawn(entity);
            } else if picks(c.0 + 1) {
                commands.insert(entity, Tag);
            }
        }),
        4 => world.add_systems(|c: &mut C, by_a: Lookup<UniqueA>| {
            c.0 = by_a.get(A(c.0)).map_or(c.0 + 1, Entity::index) % KEYS;
        }),
        5 => world.add_systems(move |ladder: Lookup<Ladder>| {
            spin();
            ladder.find(B(salt)..).next().map_or(Ok(()), Err)
        }),
        6 => world.add_systems(move |b: &B, mut pings: EventWriter<Ping>| {
            if picks(b.0) {
                pings.send(Ping(b.0));
            }
        }),
        7 => world.add_systems(|mut pings: EventReader<Ping>, mut total: ResMut<Total>| {
            pings.read().for_each(|ping| mix(&mut total.0, ping.0));
        }),
        8 => world.add_systems(
            (|c: &mut C| mix(&mut c.0, 1)).run_if(|total: Res<Total>| total.0.is_multiple_of(2)),
        ),
        9 => world.add_systems(climb.run_if(|by_a: Lookup<UniqueA>| by_a.len().is_multiple_of(2))),
        10 => world.add_systems(|changed: Query<&A, Changed<A>>, mut total: ResMut<Total>| {
            changed.iter().for_each(|a| mix(&mut total.0, a.0));
        }),
        11 => world.add_systems(move |mut by_a: Rekey<UniqueA>| {
            by_a.get(A(salt)).map_or(Ok(()), |found| by_a.set(found, A(salt / 2)))
        }),
        12 => world.add_systems(|mut gone: Removed<C>| gone.read().last().map_or(Ok(()), Err)),
        13 => world.add_systems(stir),
        14 => world.add_systems(|by_a: Lookup<UniqueA>, _: Query<&C>| Err::<(), _>(by_a.len())),
        _ => world.add_systems(SyncPoint),
    }
}

/// All that can be seen after each tick of a random schedule.
fn history(seed: u64, threads: usize) -> Vec<String> {
    let (mut random, mut world) = (Rng::with_seed(seed), World::new());
    world.set_threads(threads);
    world.insert_resource(Total(0));
    world.add_finalizer(bequeath);
    let mut key = || random.u32(..KEYS);
    world.spawn_batch((0..30).map(|_| (A(key()), B(key()), C(key()))));
    world.spawn_batch((0..10).map(|_| (A(key()), B(key()), Tag)));
    (0..16).for_each(|_| add_random_system(&mut world, &mut random));

    let tick = |_| {
        let outcome = world.tick();
        let rows = world.query::<(Entity, Option<&A>, Option<&B>, Option<&C>, Option<&Parent>)>();
        format!("{outcome:?} {:?} {:?}", *world.resource::<Total>().unwrap(), list(&rows))
    };
    list((0..5).map(tick))
}

/// The ids and rows that three systems' commands spawn, in query order.
fn spawned_by_three_systems(threads: usize) -> String {
    let spawner = |system| {
        move |mut commands: Commands| {
            spin();
            (0..100).for_each(|number| _ = commands.spawn((A(system), B(number))));
        }
    };
    let mut world = World::new();
    world.set_threads(threads);
    world.run((spawner(0), spawner(1), spawner(2))).unwrap();
    let rows = world.query::<(Entity, &A, &B)>();
    assert!(rows.iter().map(|(_, a, b)| 100 * a.0 + b.0).eq(0..300));
    format!("{:?}", list(&rows))
}

#[test]
fn spawned_ids_do_not_depend_on_threads() {
    for threads in [2, 8] {
        assert_eq!(spawned_by_three_systems(threads), spawned_by_three_systems(1));
    }
}

#[test]
fn random_schedules_do_not_depend_on_threads() {
    let mut everything = String::new();
    for seed in SEEDS {
        let alone = history(seed, 1);
        for threads in [2, 3, 8] {
            for (tick, (shared, alone)) in history(seed, threads).iter().zip(&alone).enumerate() {
                assert_eq!(shared, alone, "seed {seed}, {threads} threads, tick {tick}");
            }
        }
        everything.extend(alone);
    }
    // Otherwise the schedules would be too tame to prove much.
    assert_mentions(everything, &["Duplicate", "stir", "Parent("]);
}

#[test]
fn outcomes_do_not_depend_on_the_process() {
    let outcomes = |threads| {
        SEEDS.flat_map(|seed| history(seed, threads)).collect::<String>()
            + &spawned_by_three_systems(threads)
    };
    let test = "scheduler::determinism::outcomes_do_not_depend_on_the_process";
    if let Some(there) = in_new_process(test, || outcomes(3)) {
        assert!(there == outcomes(1), "the other process ended differently");
    }
}

#[test]
fn a_new_archetype_orders_systems_that_were_independent() {
    let (mut world, _) = world_of([(A(0), B(0))]);
    world.spawn((A(0), C(0)));
    world.set_threads(2);
    let add = |a: &mut A, _: &B| {
        spin();
        a.0 += 1;
    };
    world.add_systems((add, |a: &mut A, _: &C| a.0 *= 10));
    world.tick().unwrap();
    let shared = world.spawn((A(0), B(0), C(0)));
    world.tick().unwrap();
    assert_eq!(value(&world, shared), Some(A(10)));
}

#[test]
fn a_writer_does_not_overtake_an_earlier_change_filter() {
    for threads in [1, 2] {
        let (mut world, _) = world_of([(A(0), B(0))]);
        world.set_threads(threads);
        // The filter waits for the first system, and only the filter ties it to the third.
        world.add_systems((
            |_: &mut B| spin(),
            |mut touched: Query<&mut B, Touched<A>>| touched.for_each(|b| b.0 += 1),
            |mut all: Query<&mut A>, mut ticks: Local<u32>| {
                *ticks += 1;
                all.iter_mut().take(usize::from(*ticks == 2)).for_each(|a| a.0 = 1);
            },
        ));
        let counts = [(); 3].map(|()| {
            world.tick().unwrap();
            world.query::<&B>().single().unwrap().0
        });
        assert_eq!(counts, [1, 1, 2]);
    }
}

#[test]
fn systems_added_between_ticks_are_scheduled_with_the_rest() {
    let (mut world, _) = world_of([(A(0), B(0))]);
    world.set_threads(2);
    world.add_systems((spin, |a: &mut A| a.0 += 1));
    world.tick().unwrap();
    world.add_systems(|a: &A, b: &mut B| b.0 = a.0);
    world.tick().unwrap();
    assert_eq!(world.query::<&B>().single().unwrap().0, 2);
}

#[test]
fn an_ordered_system_can_be_parallel() {
    #[system(order = SortedA, parallel)]
    fn negate(a: &mut A) {
        spin();
        a.0 = 100 - a.0;
    }
    let mut world = World::new();
    world.set_threads(3);
    world.spawn_batch((0..40).map(|i| A(i * 7 % 40)));
    world.run(negate).unwrap();
    assert!(world.lookup::<SortedA, &A>().iter().map(|a| a.0).eq(61..=100));
}

#[test]
fn a_large_index_is_the_same_on_any_number_of_threads() {
    let order = |threads| {
        let (mut random, mut world) = (Rng::with_seed(0), World::new());
        world.set_threads(threads);
        world.spawn_batch((0..150_000).map(|_| A(random.u32(..50_000))));
        list(world.lookup::<SortedA, Entity>().iter())
    };
    assert!(order(3) == order(1));
}
