//! The work and the memory that an index takes, by its own counts.

use crate::common::*;
use ecs::Index;
use ecs::prelude::*;

/// The index's figures after one more lookup.
fn stats<I: Index>(world: &World) -> IndexStats {
    world.lookup::<I, Entity>();
    world.index_stats::<I>().unwrap()
}

/// The rows that the next lookup examines because of `change`.
fn examined<I: Index>(world: &mut World, change: impl FnOnce(&mut World)) -> u64 {
    let before = stats::<I>(world).rows_examined;
    change(world);
    stats::<I>(world).rows_examined - before
}

fn populated(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..count).map(|key| (A(key), B(0)))).to_vec();
    (world, entities)
}

#[test]
fn an_index_is_built_by_its_first_use_and_not_by_adding_a_system() {
    let (mut world, _) = populated(3);
    world.add_systems(|_: Lookup<HashedA>| {});
    assert!(world.index_stats::<HashedA>().is_none());
    world.tick().unwrap();
    let built = world.index_stats::<HashedA>().unwrap();
    assert_eq!((built.entries, built.rows_examined), (3, 3));
    assert_eq!(stats::<HashedA>(&world).rebuilds, built.rebuilds);
}

#[test]
fn what_cannot_change_a_key_examines_no_row() {
    let (mut world, _) = populated(1000);
    let idle: [fn(&mut World); 5] = [
        |_| {},
        |world| world.query::<(&A, &mut B)>().for_each(|(a, b)| b.0 = a.0),
        |world| world.query::<&mut A>().iter().for_each(|_| {}),
        |world| _ = world.spawn_batch((0..100).map(B)),
        |world| world.run(|_: Query<&mut A>| {}).unwrap(),
    ];
    for change in idle {
        assert_eq!(examined::<HashedA>(&mut world, change), 0);
        assert_eq!(examined::<SortedA>(&mut world, change), 0);
    }
}

#[test]
fn an_iteration_costs_only_the_archetypes_that_it_enters() {
    let (mut world, _) = populated(1000);
    world.spawn_batch((0..10).map(|key| (A(key), Tag)));
    let write =
        |world: &mut World| world.query_filtered::<&mut A, With<Tag>>().for_each(|a| a.0 += 1);
    assert_eq!(examined::<SortedA>(&mut world, write), 10);
}

#[test]
fn an_unused_index_holds_bounded_memory_and_is_right_afterwards() {
    let (mut world, entities) = populated(100);
    let built = stats::<SortedA>(&world).bytes;
    for round in 0..20_000 {
        let passing = world.spawn((A(round), B(0)));
        world.get_mut::<A>(entities[round as usize % 100]).unwrap().0 = round;
        world.despawn(passing).unwrap();
    }
    assert!(world.index_stats::<SortedA>().unwrap().bytes <= 3 * built);
    // Were there a note for each change, this would be tens of thousands.
    assert!(stats::<SortedA>(&world).rows_examined <= 400);
    assert_eq!(list(world.lookup::<SortedA, Entity>().iter()), entities);
}

#[test]
fn a_lookup_by_str_allocates_nothing_however_long_it_is() {
    #[derive(Component)]
    #[index(unique)]
    struct Name(String);

    #[index(key = (A, Name), sorted)]
    struct Roster;

    for name in ["ada".into(), "ada".repeat(100)] {
        let (world, [entity]) = world_of([(A(1), Name(name.clone()))]);
        let (names, roster) = (world.lookup::<Name, Entity>(), world.lookup::<Roster, Entity>());
        let find = || {
            assert_eq!(names.get(name.as_str()), Some(entity));
            assert_eq!(roster.find((A(1), name.as_str())).next(), Some(entity));
        };
        find();
        find();
        assert_eq!(allocation_counter::measure(find).count_total, 0);
    }
}

#[test]
fn a_sorted_index_that_is_rebuilt_every_tick_allocates_nothing() {
    let (mut world, _) = populated(5000);
    world.set_threads(1);
    world.add_systems((|a: &mut A| a.0 += 1, |sorted: Lookup<SortedA>| assert!(sorted.changed())));
    (0..4).for_each(|_| world.tick().unwrap());
    let rebuilds = stats::<SortedA>(&world).rebuilds;
    assert_eq!(allocation_counter::measure(|| world.tick().unwrap()).count_total, 0);
    assert_eq!(stats::<SortedA>(&world).rebuilds, rebuilds + 1);
}

#[derive(Component)]
struct Serial(u64);

/// Builds an index of a million 8-byte keys, and checks its size and the cost of one change.
fn check_at_a_million<I: Index>(bytes_per_member: usize) {
    const MEMBERS: usize = 1_000_000;
    let mut world = World::new();
    let middle = world.spawn_batch((0..MEMBERS as u64).map(Serial))[MEMBERS / 2];
    let built = stats::<I>(&world);
    assert_eq!(built.entries, MEMBERS);
    assert!(built.bytes <= bytes_per_member * MEMBERS, "{built:?}");

    let changes: [fn(&mut World, Entity); 4] = [
        |world, entity| world.get_mut::<Serial>(entity).unwrap().0 = u64::MAX,
        |world, entity| world.query::<&mut Serial>().get_mut(entity).unwrap().0 -= 1,
        |world, entity| world.insert(entity, Tag).unwrap(),
        |world, entity| world.despawn(entity).unwrap(),
    ];
    for change in changes {
        let rows = examined::<I>(&mut world, |world| change(world, middle));
        assert!(rows <= 4, "{rows} rows were examined");
    }
    assert_eq!(stats::<I>(&world).rebuilds, built.rebuilds);
}

#[test]
fn a_hashed_index_of_a_million_is_small_and_cheap_to_keep() {
    #[index(key = Serial)]
    struct Hashed;
    check_at_a_million::<Hashed>(56);
}

#[test]
fn a_unique_index_of_a_million_is_small_and_cheap_to_keep() {
    #[index(key = Serial, unique)]
    struct Unique;
    check_at_a_million::<Unique>(56);
}

#[test]
fn a_sorted_index_of_a_million_is_small_and_cheap_to_keep() {
    #[index(key = Serial, sorted)]
    struct Sorted;
    check_at_a_million::<Sorted>(40);
}

#[test]
fn an_index_with_a_sparse_filter_costs_what_its_members_do() {
    #[derive(Component)]
    #[component(sparse)]
    struct Burning;
    #[index(key = A, with = Burning)]
    struct Fires;

    let mut world = World::new();
    let all = world.spawn_batch((0..100_000).map(A)).to_vec();
    // The fire passes through the whole world.
    for fires in all.chunks(1000) {
        fires.iter().step_by(100).for_each(|&fire| world.insert(fire, Burning).unwrap());
        world.query::<&mut A>().for_each(|a| a.0 += 1);
        assert_eq!(world.lookup::<Fires, Entity>().len(), 10);
        fires.iter().step_by(100).for_each(|&fire| _ = world.remove::<Burning>(fire));
    }
    let stats = world.index_stats::<Fires>().unwrap();
    assert!(stats.bytes < 100_000 && stats.rows_examined == 1000, "{stats:?}");
}
