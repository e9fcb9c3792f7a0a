//! Initializers, and the option `replaced`.

use crate::common::*;
use ecs::prelude::*;

#[initializer(with = B, not = Tag)]
fn welcome(a: &mut A, cause: Cause, mut log: ResMut<Log>) {
    log.note(format!("{} {cause:?}", a.0));
    a.0 += 10;
}

#[test]
fn every_way_to_start_matching_calls_it_once_after_the_change() {
    let (mut world, [old]) = world_of([(A(0), B(0))]);
    let log = Log::of(&mut world);
    let (partial, tagged) = (world.spawn(A(1)), world.spawn((A(2), B(0), Tag)));
    world.add_initializer(welcome);
    world.insert(partial, B(0)).unwrap();
    world.remove::<Tag>(tagged).unwrap();
    world.spawn((A(3), B(0)));
    world.spawn_batch([(A(4), B(0)), (A(5), B(0))]);
    world.run(|mut commands: Commands| _ = commands.spawn((A(6), B(0)))).unwrap();
    world.insert(old, (A(7), C(0))).unwrap();
    world.spawn((A(8), B(0), Tag));
    let expected = [
        "0 Existing",
        "1 Inserted",
        "2 Included",
        "3 Spawned",
        "4 Spawned",
        "5 Spawned",
        "6 Spawned",
    ];
    assert_eq!(log.take(), expected);
    assert_eq!(sorted(world.query::<&A>().iter().map(|a| a.0)), [7, 8, 11, 12, 13, 14, 15, 16]);
}

#[test]
fn hooks_run_in_the_order_added_and_indexes_see_their_writes() {
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.add_initializer(welcome);
    world.add_initializer(|entity: Entity, all: Lookup<UniqueA>, mut log: ResMut<Log>| {
        log.note(all.get(A(11)) == Some(entity))
    });
    world.spawn((A(1), B(0)));
    assert_eq!(log.take(), ["1 Spawned", "true"]);
}

#[test]
fn replaced_hooks_see_the_old_value_and_then_the_new() {
    #[initializer(replaced, with = B)]
    fn take(a: &A, cause: Cause, mut log: ResMut<Log>) {
        log.note(format!("take {} {cause:?}", a.0));
    }
    #[finalizer(replaced, with = B)]
    fn give(a: &A, cause: Cause, mut log: ResMut<Log>) {
        log.note(format!("give {} {cause:?}", a.0));
    }
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.add_initializer(take);
    world.add_finalizer(give);
    let entity = world.spawn(A(1));
    world.insert(entity, (A(2), B(0))).unwrap();
    world.insert(entity, (A(3), C(0))).unwrap();
    world.insert(entity, (B(1), C(1))).unwrap();
    world.get_mut::<A>(entity).unwrap().0 = 4;
    world.despawn(entity).unwrap();
    assert_eq!(
        log.take(),
        ["take 2 Inserted", "give 2 Replaced", "take 3 Replaced", "give 4 Despawned"]
    );
}

#[test]
fn a_batch_gives_its_entities_in_order_whatever_their_commands_do() {
    let mut world = World::new();
    world.add_initializer(|entity: Entity, a: &A, mut commands: Commands| match a.0 % 3 {
        0 => commands.insert(entity, Tag),
        1 => commands.despawn(entity),
        _ => {}
    });
    let all = world.spawn_batch((0..6).map(A)).to_vec();
    let values = list(all.into_iter().map(|entity| value::<A>(&world, entity).map(|a| a.0)));
    assert_eq!(values, [Some(0), None, Some(2), Some(3), None, Some(5)]);
    assert_eq!(world.query::<&Tag>().len(), 2);
}

#[test]
fn one_that_spawns_its_like_for_ever_is_cut() {
    let mut world = World::new();
    world.add_initializer(|a: &A, mut commands: Commands| {
        (0..2).for_each(|_| _ = commands.spawn(A(a.0 + 1)))
    });
    world.spawn(A(0));
    assert!(matches!(failures(world.tick())[..], [Failure::EndlessChain { .. }]));
    assert!((65_536..65_600).contains(&world.len()));
}

#[test]
fn after_a_panic_or_a_failure_the_other_calls_are_made() {
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.add_initializer(|a: &A| {
        assert!(a.0 != 1, "not ready");
        if a.0 == 2 { Err("refused") } else { Ok(()) }
    });
    world.add_initializer(welcome);
    assert_eq!(panic_message(|| _ = world.spawn_batch([(A(1), B(0)), (A(2), B(0))])), "not ready");
    assert_eq!(log.take(), ["1 Spawned", "2 Spawned"]);
    assert_mentions(world.tick().unwrap_err(), &["refused"]);
}

#[test]
fn it_sees_a_new_childs_parent_and_every_row_of_a_commands_batch() {
    let (mut world, [parent]) = world_of([()]);
    let log = Log::of(&mut world);
    world.add_initializer(move |me: Entity, a: &A, tree: Hierarchy, mut log: ResMut<Log>| {
        log.note(format!("{} {}", a.0, tree.children(parent).last() == Some(me)))
    });
    world.spawn_child(parent, A(1)).unwrap();
    let spawn = move |mut commands: Commands| {
        commands.spawn_child(parent, A(2));
        commands.spawn_batch([3, 4].iter().map(|&value| A(value)));
    };
    world.run(spawn).unwrap();
    assert_eq!(log.take(), ["1 true", "2 true", "3 false", "4 false"]);
}
