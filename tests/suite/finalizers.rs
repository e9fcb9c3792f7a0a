//! Finalizers: when they are called, what they see, and what becomes of their commands.

use crate::common::*;
use ecs::prelude::*;

#[finalizer(with = B, not = Tag)]
fn farewell(a: &A, cause: Cause, mut log: ResMut<Log>) {
    log.note(format!("{} {cause:?}", a.0));
}

/// A world with a finalizer, and two entities whose `A` are 1 and 2.
fn finalized<M>(finalizer: impl ecs::Finalizer<M>) -> (World, [Entity; 2], Log) {
    let (mut world, entities) = world_of([(A(1), B(0)), (A(2), B(0))]);
    let log = Log::of(&mut world);
    world.add_finalizer(finalizer);
    (world, entities, log)
}

#[test]
fn every_way_to_stop_matching_calls_it_once() {
    type Change = fn(&mut World, Entity);
    let changes: [(Change, &str); 7] = [
        (|world, e| world.despawn(e).unwrap(), "1 Despawned"),
        (|world, e| _ = world.remove::<A>(e), "1 Removed"),
        (|world, e| _ = world.remove::<B>(e), "1 Removed"),
        (|world, e| _ = world.remove::<(A, B)>(e), "1 Removed"),
        (|world, e| world.insert(e, (Tag, A(9))).unwrap(), "1 Excluded"),
        (|world, e| _ = world.run(move |mut c: Commands| c.despawn(e)), "1 Despawned"),
        (|world, e| _ = world.run(move |mut c: Commands| c.remove::<(A, C)>(e)), "1 Removed"),
    ];
    for (change, expected) in changes {
        let (mut world, [entity, _], log) = finalized(farewell);
        change(&mut world, entity);
        assert_eq!(log.take(), [expected]);
        _ = world.despawn(entity);
        assert!(log.take().is_empty(), "it had stopped matching");
    }
}

#[test]
fn a_change_that_keeps_the_match_or_is_refused_does_not_call_it() {
    let (mut world, [entity, _], log) = finalized(farewell);
    world.insert(entity, (A(5), C(0))).unwrap();
    world.remove::<C>(entity).unwrap();
    world.remove::<(A, C)>(entity).unwrap_err();
    panic_message(|| _ = world.insert(entity, (Tag, Tag)));
    assert!(log.take().is_empty());
}

#[test]
fn clearing_and_dropping_call_it_while_resources_live() {
    let (mut world, _, log) = finalized(farewell);
    world.clear();
    assert_eq!(log.take(), ["1 Cleared", "2 Cleared"]);
    world.spawn_batch([(A(3), B(0)), (A(4), B(0))]);
    drop(world);
    assert_eq!(log.take(), ["3 WorldDropped", "4 WorldDropped"]);
}

#[test]
fn it_runs_before_the_change_and_its_lookups_still_hold_the_entity() {
    #[finalizer(not = Tag)]
    fn inspect(
        entity: Entity,
        a: &A,
        all: Lookup<UniqueA, (Entity, Has<Tag>)>,
        mut log: ResMut<Log>,
    ) {
        log.note(all.get(a) == Some((entity, false)));
    }

    let (mut world, [first, second], log) = finalized(inspect);
    assert!(world.index_stats::<UniqueA>().is_none());
    world.insert(first, Tag).unwrap();
    world.get_mut::<A>(second).unwrap().0 = 9;
    world.despawn(second).unwrap();
    assert_eq!(log.take(), ["true", "true"]);
}

#[test]
fn a_subtree_is_whole_until_all_its_finalizers_have_run() {
    #[finalizer(with = Tag)]
    fn look_up(parent: &Parent, all: Query<(&A, Option<&Parent>)>, mut log: ResMut<Log>) {
        let grandparent = all.get(parent.get()).unwrap().1.unwrap().get();
        log.note(all.get(grandparent).unwrap().0.0);
    }

    let (mut world, [root, child], log) = finalized(look_up);
    let grandchild = world.spawn(Tag);
    world.set_parent(child, root).unwrap();
    world.set_parent(grandchild, child).unwrap();
    world.despawn(root).unwrap();
    assert_eq!(log.take(), ["1"]);
    assert!(world.is_empty());
}

#[test]
fn detaching_is_a_removal_of_the_parent() {
    let orphaned = |_: &Parent, cause: Cause, mut log: ResMut<Log>| log.note(format!("{cause:?}"));
    let (mut world, [parent, child], log) = finalized(orphaned);
    world.set_parent(child, parent).unwrap();
    world.detach(child).unwrap();
    assert_eq!(log.take(), ["Removed"]);
}

#[finalizer]
fn leave_remains(a: &A, mut commands: Commands) {
    commands.spawn(C(a.0));
}

#[test]
fn its_commands_are_applied_before_a_direct_call_returns() {
    let (mut world, [first, second], _) = finalized(leave_remains);
    let remains = |world: &World| sorted(world.query::<&C>().iter().map(|c| c.0));
    world.despawn(first).unwrap();
    assert_eq!(remains(&world), [1]);
    world.remove::<A>(second).unwrap();
    assert_eq!(remains(&world), [1, 2]);
}

#[test]
fn its_commands_are_applied_before_the_next_command() {
    let (mut world, [first, second], _) =
        finalized(|a: &A, all: Query<Entity, With<B>>, mut commands: Commands| {
            all.iter().for_each(|other| commands.insert(other, C(a.0)));
        });
    world
        .run(move |mut commands: Commands| {
            commands.despawn(first);
            commands.insert(second, C(7));
        })
        .unwrap();
    assert_eq!(value(&world, second), Some(C(7)));
}

#[test]
fn a_direct_call_in_a_run_applies_only_its_own_hooks_commands() {
    let (mut world, [first, second], _) = finalized(leave_remains);
    let despawn = move |world: &mut World| {
        world.despawn(first).unwrap();
        assert_eq!((world.query::<&C>().len(), world.has::<Tag>(second)), (1, false));
    };
    world.run((move |mut commands: Commands| commands.insert(second, Tag), despawn)).unwrap();
    assert!(world.has::<Tag>(second));
}

#[test]
fn clear_discards_its_commands() {
    let (mut world, _, _) = finalized(leave_remains);
    world.clear();
    world.tick().unwrap();
    assert!(world.is_empty());
}

#[derive(Component)]
struct Fuse(Option<Entity>);

/// Despawns the first of a row of entities, each of which has a fuse to the next.
fn ignite<M>(count: usize, finalizer: impl ecs::System<M>) -> World {
    let mut world = World::new();
    world.add_finalizer(finalizer);
    let first = (0..count).fold(None, |next, _| Some(world.spawn(Fuse(next))));
    world.despawn(first.unwrap()).unwrap();
    assert_eq!((world.tick(), world.query::<&Fuse>().len()), (Ok(()), 0));
    world
}

#[test]
fn a_finite_chain_ends_whatever_it_spawns_on_the_way() {
    let world = ignite(70_000, |fuse: &Fuse, mut commands: Commands| {
        fuse.0.into_iter().for_each(|next| commands.despawn(next));
        (0..3).for_each(|_| _ = commands.spawn(Tag));
    });
    assert_eq!(world.len(), 210_000);
}

#[test]
fn a_chain_through_closures_does_not_overflow_the_stack() {
    ignite(50_000, |&Fuse(next): &Fuse, mut commands: Commands| {
        commands.queue(move |world| next.into_iter().for_each(|next| world.despawn(next).unwrap()));
    });
}

#[test]
fn a_chain_is_cut_by_its_depth() {
    let again = |entity: Entity, a: &A, cause: Cause, mut commands: Commands| {
        if a.0 > 0 && cause == Cause::Removed {
            commands.insert(entity, A(a.0 - 1));
            commands.remove::<A>(entity);
        }
    };
    let (mut world, [long, endless]) = world_of([A(65_536), A(70_000)]);
    world.add_finalizer(again);
    world.remove::<A>(long).unwrap();
    assert_eq!(world.tick(), Ok(()));
    world.remove::<A>(endless).unwrap();
    assert_eq!(failures(world.tick()), [Failure::EndlessChain { discarded: 2 }]);
}

#[test]
fn a_shallow_chain_may_reach_one_entity_any_number_of_times() {
    let (mut world, [player, wave]) = world_of([(); 2]);
    world.insert_resource(Total(0));
    world.add_finalizer(move |_: &A, mut commands: Commands| commands.insert(player, B(1)));
    world.add_initializer(|me: Entity, b: &B, mut gold: ResMut<Total>, mut commands: Commands| {
        gold.0 += b.0;
        commands.remove::<B>(me);
    });
    (0..2000).for_each(|_| _ = world.spawn_child(wave, A(0)).unwrap());
    world.despawn(wave).unwrap();
    assert_eq!((world.tick(), world.remove_resource()), (Ok(()), Some(Total(2000))));
}

#[test]
fn dropping_the_world_drops_what_its_commands_hold() {
    let drops = Drops::default();
    let counter = drops.clone();
    drop(finalized(move |_: &A, mut c: Commands| _ = c.spawn(Counted(counter.token()))));
    assert_eq!(drops.count(), 2);
}

#[test]
fn an_endless_chain_is_cut_but_a_long_one_is_not() {
    fn count_down(a: &A, mut commands: Commands) {
        if a.0 > 0 {
            let next = commands.spawn(A(a.0 - 1));
            commands.despawn(next);
        }
    }

    let (mut world, [long, endless]) = world_of([A(65_536), A(u32::MAX)]);
    world.add_finalizer(count_down);
    world.despawn(long).unwrap();
    assert_eq!(world.tick(), Ok(()));
    world.despawn(endless).unwrap();
    assert!(matches!(failures(world.tick())[..], [Failure::EndlessChain { .. }]));
    assert_eq!(world.tick(), Ok(()));
}

#[test]
fn a_failure_outside_a_run_fails_the_next_and_the_change_happens() {
    let (mut world, [entity, _], _) = finalized(|a: &A| Err::<(), _>(format!("lost {}", a.0)));
    assert_eq!(world.remove::<A>(entity), Ok(A(1)));
    assert_mentions(world.tick().unwrap_err(), &["lost 1"]);
    assert_eq!(world.tick(), Ok(()));
}

#[test]
fn after_a_panic_the_other_finalizers_run_and_the_change_happens() {
    let (mut world, _, log) = finalized(|a: &A| assert!(a.0 != 1, "not ready"));
    world.add_finalizer(farewell);
    assert_eq!(panic_message(|| world.clear()), "not ready");
    assert_eq!(log.take(), ["1 Cleared", "2 Cleared"]);
    assert!(world.is_empty());
}

#[test]
fn a_finalizer_that_writes_components_is_refused() {
    let message = panic_message(|| World::new().add_finalizer(|_: &mut A| {}));
    assert_mentions(message, &["finalizer only reads"]);
}
