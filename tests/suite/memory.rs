//! Memory follows the population, and not the world's history or the product of two counts.

use crate::common::*;
use allocation_counter::measure;
use ecs::dynamic::*;
use ecs::prelude::*;

/// The bytes that `work` leaves allocated.
fn growth(work: impl FnOnce()) -> i64 {
    measure(work).bytes_current
}

fn one_thread() -> World {
    let mut world = World::new();
    world.set_threads(1);
    world
}

#[derive(Component, Clone, PartialEq)]
struct Chunk([u8; 4096]);

#[derive(Component)]
struct Stage<const N: usize>;

#[test]
fn rows_that_pass_through_many_archetypes_leave_no_room_behind() {
    let (mut world, mut all) = (one_thread(), Vec::with_capacity(4000));
    let start =
        growth(|| all.extend(world.spawn_batch((0..4000).map(|a| (A(a), Chunk([0; 4096]))))));
    let mut held = start;
    macro_rules! pass {
        ($($stage:literal)*) => {$(
            held += growth(|| {
                all.iter().for_each(|&entity| world.insert(entity, Stage::<$stage>).unwrap());
                assert_eq!(world.lookup::<UniqueA, Entity>().len(), 4000);
            });
            assert!(held <= 3 * start, "{held} bytes, from {start}");
        )*};
    }
    pass!(0 1 2 3 4 5 6 7);
    held += growth(|| {
        all[10..].iter().for_each(|&entity| world.despawn(entity).unwrap());
        world.shrink_to_fit();
    });
    assert!(held < 10 * 4096 + 12 * 4000 + 50_000, "{held} bytes");
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(9)), Some(all[9]));
}

#[test]
fn shrinking_changes_nothing_that_a_system_sees() {
    let (mut world, [first, _, _]) = world_of([A(1), A(2), A(2)]);
    let log = Log::of(&mut world);
    world.add_systems(|all: Lookup<UniqueA>, new: Query<&A, Changed<A>>, mut log: ResMut<Log>| {
        log.note(format!("{} {} {}", all.len(), all.changed(), new.len()));
    });
    world.tick().unwrap_err();
    world.shrink_to_fit();
    world.tick().unwrap();
    world.query::<&mut A>().for_each(|_| ());
    world.get_mut::<A>(first).unwrap().0 = 5;
    world.shrink_to_fit();
    world.tick().unwrap();
    assert_eq!(log.take(), ["2 true 3", "2 false 0", "2 true 1"]);
}

#[test]
fn a_changed_filter_takes_at_most_twice_its_data() {
    let mut world = one_thread();
    for _ in 0..200 {
        world.spawn(Chunk([1; 4096]));
        world.spawn_batch((0..100).map(A));
    }
    let read = |all: Query<(), Changed<Chunk>>| assert_eq!(all.len(), 200);
    assert!(growth(|| world.run(read).unwrap()) <= 2 * 200 * 4096);
}

#[test]
fn a_filter_that_never_runs_again_takes_a_bit_for_each_row() {
    let mut world = one_thread();
    let all = world.spawn_batch((0..50_000).map(A)).to_vec();
    world.run(|_: Query<(), Touched<A>>| {}).unwrap();
    let grown = growth(|| {
        for &entity in &all[..100] {
            world.query::<&mut A>().iter_mut().next();
            world.insert(entity, Tag).unwrap();
            world.despawn(entity).unwrap();
        }
    });
    assert!(grown < 50_000 / 4, "{grown} bytes");
}

#[test]
fn ten_times_the_types_and_archetypes_take_ten_times_the_memory() {
    let bytes = |count: usize| {
        let (mut world, mut random) = (one_thread(), fastrand::Rng::with_seed(1));
        growth(|| {
            let spec = |number| ComponentSpec::new(format!("c{number}"), Schema::Bool);
            let ids = list((0..count).map(|number| world.register_dynamic(spec(number)).unwrap()));
            for &id in &ids {
                let entity = world.spawn(());
                for id in [id, ids[random.usize(..count)]] {
                    world.insert_dynamic(entity, id, true.into()).unwrap();
                }
            }
            for &id in &ids {
                let index = world.declare_index(IndexSpec::new().key([id])).unwrap();
                let mut plan = world.plan();
                plan.read_dynamic(id).unwrap();
                assert_eq!(plan.claim().len(), world.lookup_dynamic(index).unwrap().len());
            }
        })
    };
    assert!(bytes(3000) <= 15 * bytes(300));
}

#[test]
fn equal_specs_are_one_index_until_each_is_dropped() {
    let mut world = one_thread();
    let [a, b, c] = [world.register::<A>(), world.register::<B>(), world.register::<C>()];
    let entity = world.spawn_batch((0..10_000).map(|a| (A(a), B(0), C(0))))[5];
    let spec = |with| IndexSpec::new().key([a]).with(with);
    let index = world.declare_index(spec([b, c])).unwrap();
    assert_eq!(world.declare_index(spec([c, b])), Ok(index));
    assert_ne!(world.declare_index(spec([b, c]).sorted()), Ok(index));
    let built = growth(|| assert_eq!(world.lookup_dynamic(index).unwrap().len(), 10_000));

    world.drop_index(index).unwrap();
    assert_eq!(list(world.lookup_dynamic(index).unwrap().find(&[5_u32.into()]).unwrap()), [entity]);
    assert!(growth(|| world.drop_index(index).unwrap()) < -built * 9 / 10);
    world.get_mut::<A>(entity).unwrap().0 = 20_000;
    let anew = world.declare_index(spec([b, c])).unwrap();
    assert_mentions(world.lookup_dynamic(index).unwrap_err(), &["dropped"]);
    assert!(world.drop_index(index).is_err());
    assert_eq!(world.lookup_dynamic(anew).unwrap().find(&[20_000_u32.into()]).unwrap().count(), 1);
}

#[test]
fn duplicates_that_come_and_go_do_not_pile_up() {
    let (mut world, [kept, _]) = world_of([A(1), A(2)]);
    let mut pass = |key| {
        let passing = world.spawn(A(key));
        world.lookup::<UniqueA, Entity>();
        passing
    };
    let standing = pass(2);
    let grown = growth(|| {
        for _ in 0..20_000 {
            let passing = world.spawn(A(1));
            world.lookup::<UniqueA, Entity>();
            world.despawn(passing).unwrap();
        }
    });
    assert!(grown < 20_000, "{grown} bytes");
    let pairs = list(failures(world.tick()).into_iter().map(|failure| match failure {
        Failure::Duplicate { kept, hidden, .. } => (kept, hidden),
        other => panic!("{other}"),
    }));
    assert_eq!((pairs[0].1, pairs[1].0), (standing, kept));
}

#[test]
fn duplicates_that_were_found_are_all_reported_though_the_members_then_go() {
    let (mut world, all) = world_of([1; 100].map(A));
    world.lookup::<UniqueA, Entity>();
    all.into_iter().for_each(|own| world.despawn(own).unwrap());
    world.lookup::<UniqueA, Entity>();
    assert_eq!(failures(world.tick()).len(), 99);
}
