//! Events that are answered at once.

use crate::common::*;
use ecs::prelude::*;

struct Hit(u32);

#[derive(Component)]
#[component(sparse)]
struct Shield;

#[observer(not = Shield)]
fn hurt(hit: On<Hit>, a: &mut A) {
    a.0 -= hit.0;
}

#[observer]
fn announce(hit: On<Hit>, mut log: ResMut<Log>) {
    log.note(format!("{} {}", hit.0, hit.target().is_some()));
}

#[test]
fn observers_are_called_in_order_and_one_with_a_row_needs_a_target_that_matches() {
    #[observer(with = Tag)]
    fn alarm(_: On<Hit>, mut log: ResMut<Log>) {
        log.note("alarm");
    }
    let (mut world, [plain, shielded, asleep]) = world_of([A(9); 3]);
    let (log, tagged) = (Log::of(&mut world), world.spawn(Tag));
    world.insert(shielded, Shield).unwrap();
    world.disable(asleep).unwrap();
    world.add_observer(alarm);
    world.add_observer(hurt);
    world.add_observer(announce);
    world.add_observer(|_: On<u8>| unreachable!("it is of another type"));

    world.trigger(Hit(1));
    for target in [plain, shielded, asleep, tagged] {
        world.trigger_on(target, Hit(2)).unwrap();
    }
    assert_eq!(log.take(), ["1 false", "2 true", "2 true", "2 true", "alarm", "2 true"]);
    assert_eq!([plain, shielded, asleep].map(|own| value::<A>(&world, own).unwrap().0), [7, 9, 7]);
    assert_eq!(world.lookup::<HashedA, Entity>().find(A(7)).next(), Some(plain));
}

#[test]
fn a_dead_target_is_an_error_for_a_call_and_drops_a_command() {
    let mut world = World::new();
    let (log, dead) = (Log::of(&mut world), dead_entity(&mut world));
    world.add_observer(announce);
    assert_eq!(world.trigger_on(dead, Hit(1)), Err(EntityError::Dead(dead)));
    world.run(move |mut commands: Commands| commands.trigger_on(dead, Hit(1))).unwrap();
    assert!(log.take().is_empty());
}

#[test]
fn an_observers_commands_come_before_the_next_command_or_the_calls_return() {
    let (mut world, [first, second]) = world_of([A(1), A(1)]);
    let log = Log::of(&mut world);
    world.add_observer(|_: On<Hit>, me: Entity, mut commands: Commands| commands.despawn(me));
    world.add_observer(announce);
    world.trigger_on(first, Hit(1)).unwrap();
    assert!(!world.contains(first));
    let twice = move |mut commands: Commands| {
        commands.trigger_on(second, Hit(2));
        commands.trigger_on(second, Hit(3));
        commands.trigger(Hit(4));
    };
    world.run(twice).unwrap();
    assert_eq!(log.take(), ["1 true", "2 true", "4 false"]);
}

#[test]
fn an_event_bubbles_up_any_depth_and_an_endless_echo_is_cut() {
    let (mut world, [root]) = world_of([A(100_000)]);
    let leaf = (0..80_000).fold(root, |parent, _| world.spawn_child(parent, ()).unwrap());
    world.add_observer(hurt);
    world.add_observer(|hit: On<Hit>, parent: &Parent, mut commands: Commands| {
        commands.trigger_on(parent.get(), Hit(hit.0 + 1))
    });
    world.trigger_on(leaf, Hit(0)).unwrap();
    assert_eq!((value(&world, root), world.tick()), (Some(A(20_000)), Ok(())));

    let mut world = World::new();
    world.add_observer(|_: On<u8>, mut commands: Commands| commands.trigger(0_u8));
    world.trigger(0_u8);
    assert_eq!(failures(world.tick()), [Failure::EndlessChain { discarded: 1 }]);
}

#[test]
fn after_a_failure_or_a_panic_the_other_observers_are_called() {
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.add_observer(|hit: On<Hit>| {
        assert!(hit.0 > 0, "too weak");
        Err::<(), _>("parried")
    });
    world.add_observer(announce);
    assert_eq!(panic_message(|| world.trigger(Hit(0))), "too weak");
    world.trigger(Hit(1));
    assert_eq!(log.take(), ["0 false", "1 false"]);
    assert_mentions(world.tick().unwrap_err(), &["parried"]);
}

#[test]
fn only_an_observer_has_an_on_and_it_has_exactly_one() {
    let mut world = World::new();
    assert_mentions(panic_message(|| world.add_observer(|_: &A| {})), &["has no `On`"]);
    let two = |_: On<Hit>, _: On<u8>| {};
    assert_mentions(panic_message(|| world.add_observer(two)), &["second `On`"]);
    assert_mentions(panic_message(|| _ = world.run(|_: On<Hit>| {})), &["add_observer"]);
}
