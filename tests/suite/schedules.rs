//! Named lists of systems, groups under a condition, and lists that are built at run time.

use crate::common::*;
use ecs::prelude::*;

#[schedule]
struct Outer;
#[schedule]
struct Inner;

/// Runs a test at one thread and at two.
fn logged(test: impl Fn(World, Log)) {
    for threads in [1, 2] {
        let mut world = World::new();
        world.set_threads(threads);
        let log = Log::of(&mut world);
        test(world, log);
    }
}

fn count(mut runs: Local<u32>, mut log: ResMut<Log>) {
    *runs += 1;
    log.note(*runs);
}

fn say(word: &'static str) -> impl FnMut(ResMut<Log>) + Send {
    move |mut log| log.note(word)
}

#[test]
fn a_schedule_acts_in_its_place_with_whatever_it_holds_by_then() {
    logged(|mut world, log| {
        world.add_systems((say("a"), Outer, say("z")));
        world.tick().unwrap();
        assert_eq!(log.take(), ["a", "z"]);
        world.add_systems_to(Outer, (say("b"), Inner, say("d")));
        world.add_systems_to(Inner, say("c"));
        world.tick().unwrap();
        assert_eq!(log.take(), ["a", "b", "c", "d", "z"]);
    });
}

#[test]
fn a_schedule_adds_no_sync_point() {
    logged(|mut world, log| {
        let census = |all: Query<&A>, mut log: ResMut<Log>| log.note(all.len());
        world.add_systems_to(Inner, |mut commands: Commands| _ = commands.spawn(A(0)));
        world.run((Inner, census, SyncPoint, census)).unwrap();
        assert_eq!(log.take(), ["0", "1"]);
    });
}

#[test]
fn a_schedule_has_one_set_of_states_wherever_it_stands() {
    logged(|mut world, log| {
        let idle = |mut runs: Local<u32>| *runs += 1;
        world.add_systems_to(Inner, (idle, count));
        world.add_systems((Inner, Inner));
        world.tick().unwrap();
        world.run((Inner, count)).unwrap();
        world.run_once(Inner).unwrap();
        assert_eq!(log.take(), ["1", "2", "3", "1", "4"]);
    });
}

#[test]
fn a_schedule_that_would_contain_itself_is_refused_by_name() {
    logged(|mut world, log| {
        let direct = panic_message(|| world.add_systems_to(Inner, Inner));
        assert_mentions(direct, &["`Inner` would contain itself (Inner > Inner)", "loop"]);
        world.add_systems_to(Outer, Inner.run_if(|| true));
        let indirect = panic_message(|| world.add_systems_to(Inner, (count, Outer)));
        assert_mentions(indirect, &["(Inner > Outer > Inner)"]);
        world.run(Outer).unwrap();
        assert!(log.take().is_empty());
    });
}

#[test]
fn a_condition_is_asked_once_for_its_group_across_sync_points() {
    logged(|mut world, log| {
        world.insert_resource(Total(0));
        let raise = |mut total: ResMut<Total>| total.0 += 1;
        let alone = |world: &mut World| world.resource_mut::<Log>().unwrap().note("alone");
        world.add_systems_to(Inner, (say("inner"), say("never").run_if(|| false), say("after")));
        let group = (raise, SyncPoint, alone, Inner).run_if(|total: Res<Total>| total.0 == 0);
        world.add_systems((group, say("last")));
        (0..2).for_each(|_| world.tick().unwrap());
        assert_eq!(log.take(), ["alone", "inner", "after", "last", "last"]);
    });
}

#[test]
fn a_skipped_group_skips_its_sync_points_and_its_inner_conditions() {
    logged(|mut world, log| {
        let spawn = |mut commands: Commands| _ = commands.spawn(A(0));
        let census = |all: Query<&A>, mut log: ResMut<Log>| log.note(all.len());
        let needs_total = |_: Res<Total>| true;
        let inner = SystemList::new(count.run_if(needs_total));
        world.run((spawn, (SyncPoint, inner).run_if(|| false), census)).unwrap();
        world.run(count.run_if(|| false).run_if(needs_total)).unwrap();
        assert_eq!(log.take(), ["0"]);
    });
}

#[test]
fn a_reader_in_two_schedules_has_every_event_in_each_until_it_is_removed() {
    fn read(mut events: EventReader<DropToken>, mut log: ResMut<Log>) {
        log.note(events.read().count());
    }
    logged(|mut world, log| {
        let drops = Drops::default();
        world.add_systems_to(Outer, read);
        world.add_systems_to(Inner, read);
        (0..3).for_each(|_| world.send(drops.token()));
        world.run((Outer, Inner, Outer)).unwrap();
        assert_eq!((log.take(), drops.count()), (list(["3", "3", "0"].map(String::from)), 3));

        world.send(drops.token());
        world.run(Outer).unwrap();
        assert_eq!(drops.count(), 3);
        world.remove_systems(Inner);
        assert_eq!(drops.count(), 4);
        world.remove_systems(Outer);
        world.send(drops.token());
        assert_eq!(drops.count(), 5);
    });
}

#[test]
fn removing_drops_the_closures_the_locals_and_the_filters_clones() {
    use std::sync::Arc;
    #[derive(Component, Clone, PartialEq)]
    struct Handle(Arc<()>);

    logged(|mut world, log| {
        let shared = Arc::new(());
        world.spawn(Handle(shared.clone()));
        let captured = shared.clone();
        let keep = move |mut own: Local<Option<Arc<()>>>, _: Query<(), Changed<Handle>>| {
            *own = Some(captured.clone());
        };
        world.add_systems_to(Inner, (keep, count));
        world.run(Inner).unwrap();
        assert_eq!(Arc::strong_count(&shared), 5);
        world.remove_systems(Inner);
        assert_eq!(Arc::strong_count(&shared), 2);
        world.add_systems_to(Inner, count);
        world.run(Inner).unwrap();
        assert_eq!(log.take(), ["1", "1"]);
    });
}

#[test]
fn edits_during_a_run_hold_from_the_next() {
    logged(|mut world, log| {
        let switch = |world: &mut World| {
            world.remove_systems(Inner);
            world.add_systems_to(Inner, say("new"));
        };
        world.add_systems_to(Inner, (switch, say("old")));
        (0..2).for_each(|_| world.run(Inner).unwrap());
        assert_eq!(log.take(), ["old", "new"]);
    });
}

#[test]
fn a_function_returns_its_systems_and_a_vec_lists_them() {
    fn twice(word: &'static str) -> SystemList {
        SystemList::new((say(word), say(word)))
    }
    logged(|mut world, log| {
        world.add_systems(list(["a", "b"].map(twice)));
        world.add_systems(list(["c", "d"].map(say)).run_if(|| true));
        world.tick().unwrap();
        assert_eq!(log.take(), ["a", "a", "b", "b", "c", "d"]);
    });
}

#[test]
fn run_once_keeps_nothing() {
    logged(|mut world, log| {
        let drops = Drops::default();
        world.run(count).unwrap();
        for _ in 0..2 {
            world.run_once((count, |_: EventReader<DropToken>| {})).unwrap();
        }
        world.send(drops.token());
        world.run(count).unwrap();
        assert_eq!(log.take(), ["1", "1", "1", "2"]);
        assert_eq!(drops.count(), 1);
    });
}

#[test]
fn a_shared_world_is_a_parameter_on_the_calling_thread() {
    #[system]
    fn raise(world: &World) {
        world.query::<&mut A>().for_each(|a| a.0 += 1);
    }
    #[system]
    fn is_raised(world: &World) -> bool {
        world.query::<&A>().iter().all(|a| a.0 == 1)
    }
    logged(|mut world, log| {
        world.spawn(A(0));
        let caller = std::thread::current().id();
        let stay = move |_: &World| assert_eq!(std::thread::current().id(), caller);
        world.add_systems((raise, stay, count.run_if(is_raised)));
        (0..2).for_each(|_| world.tick().unwrap());
        assert_eq!(log.take(), ["1"]);
        let refusal = panic_message(|| _ = world.run(|_: &World, _: Commands| {}));
        assert_mentions(refusal, &["`&World`", "only parameter"]);
    });
}

#[test]
fn a_schedule_that_would_be_rewound_cannot_stand_in_a_transient_one() {
    #[schedule(transient)]
    struct Screen;
    #[schedule]
    struct Hud;

    let mut world = World::new();
    let message = panic_message(|| world.add_systems_to(Screen, (|| {}, Hud.run_if(|| true))));
    assert_mentions(message, &["`Hud`", "`Screen`", "#[schedule(transient)]"]);
    assert!(world.schedule_of(Screen).items().is_empty());
}
