//! Runs that exclusive systems and commands start.

use crate::common::*;
use ecs::prelude::*;

fn say(word: &'static str) -> impl FnMut(ResMut<Log>) + Send {
    move |mut log| log.note(word)
}

fn logged() -> (World, Log) {
    let mut world = World::new();
    let log = Log::of(&mut world);
    (world, log)
}

fn fail(why: &'static str) -> impl FnMut() -> Result<(), &'static str> + Send {
    move || Err(why)
}

fn reasons(outcome: Result<(), RunError>) -> Vec<String> {
    list(failures(outcome).into_iter().map(|failure| match failure {
        Failure::System { error, .. } => error,
        other => format!("{other:?}"),
    }))
}

#[test]
fn an_inner_run_applies_its_own_commands_and_gives_its_own_failures() {
    let spawn = |value| move |mut commands: Commands| _ = commands.spawn(A(value));
    let nests = move |world: &mut World| {
        assert_eq!(reasons(world.run((spawn(2), fail("inner")))), ["inner"]);
        assert_eq!(world.run_once(spawn(3)), Ok(()));
        assert_eq!(list(&world.query::<&A>()), [&A(2), &A(3)]);
    };
    let mut world = World::new();
    assert_eq!(
        reasons(world.run((fail("before"), spawn(1), nests, fail("after")))),
        ["before", "after"]
    );
    assert_eq!(list(&world.query::<&A>()), [&A(2), &A(3), &A(1)]);
}

#[test]
fn a_command_runs_systems_in_its_turn_and_their_failures_are_the_outer_runs() {
    let (mut world, log) = logged();
    let count = |all: Query<&A>, mut log: ResMut<Log>| log.note(all.len());
    let outer = move |mut commands: Commands| {
        commands.spawn_batch([A(0), A(1)]);
        commands.run((count, fail("inner")));
        commands.spawn(A(2));
        commands.queue(move |world| world.run(count).unwrap());
    };
    assert_eq!(reasons(world.run(outer)), ["inner"]);
    assert_eq!(log.take(), ["2", "3"]);
}

#[test]
fn a_function_that_both_runs_were_given_keeps_its_captures_and_shares_its_state() {
    let count = |name: &'static str| {
        move |mut calls: Local<u32>, mut log: ResMut<Log>| {
            *calls += 1;
            log.note(format!("{name} {}", *calls));
        }
    };
    let (mut world, log) = logged();
    world.run((move |world: &mut World| world.run(count("inner")), count("outer"))).unwrap();
    assert_eq!(log.take(), ["inner 1", "outer 2"]);
}

#[test]
fn only_what_is_running_already_is_refused() {
    #[schedule]
    struct Loop;
    fn itself(world: &mut World) {
        assert_eq!(failures(world.run((say("refused"), itself))), [Failure::NestedRun]);
    }
    fn afresh(world: &mut World) {
        _ = world.run_once(|mut commands: Commands| commands.queue(afresh));
    }
    let (mut world, log) = logged();
    assert_eq!(failures(world.run((itself, say("on")))), [Failure::NestedRun]);
    world.add_systems_to(Loop, |mut commands: Commands| commands.run(Loop));
    assert_eq!(failures(world.run(Loop)), [Failure::NestedRun]);
    afresh(&mut world);

    world.add_systems(say("tick"));
    world.run(|world: &mut World| world.tick()).unwrap();
    world.add_systems(|mut commands: Commands| {
        commands.queue(|world| {
            world.add_systems(|| {});
            assert_eq!(failures(world.tick()), [Failure::NestedRun]);
        })
    });
    assert_eq!(failures(world.tick()), [Failure::NestedRun]);
    assert_eq!(log.take(), ["on", "tick", "tick"]);
}

#[test]
fn an_inner_run_sees_the_edits_before_it_and_the_outer_one_does_not() {
    #[schedule]
    struct Step;

    let (mut world, log) = logged();
    world.add_systems_to(Step, say("old"));
    let edit = |world: &mut World| {
        world.remove_systems(Step);
        world.add_systems_to(Step, say("new"));
        world.run(Step)
    };
    world.run((edit, Step)).unwrap();
    world.run(Step).unwrap();
    assert_eq!(log.take(), ["new", "old", "new"]);
}

#[test]
fn an_id_of_the_outer_runs_commands_is_no_dead_target() {
    #[derive(Component)]
    #[relation]
    struct Aims(Option<Entity>);

    let mut world = World::new();
    let dead = dead_entity(&mut world);
    let [early, late, lost] = [(); 3].map(|()| world.spawn(Aims(None)));
    let promise = move |mut aims: Query<&mut Aims>, mut commands: Commands| {
        aims.get_mut(early).unwrap().0 = Some(commands.spawn(()));
        aims.get_mut(lost).unwrap().0 = Some(commands.spawn_child(dead, ()));
        aims.get_mut(late).unwrap().0 = Some(dead);
    };
    let aiming = move |world: &World| {
        [early, late, lost].map(|own| world.get::<Aims>(own).unwrap().0.is_some())
    };
    let nests = move |world: &mut World| {
        world.run(()).unwrap();
        assert_eq!(aiming(world), [true, false, true]);
    };
    world.run((promise, nests)).unwrap();
    assert_eq!(aiming(&world), [true, false, false]);
}

#[test]
fn inner_runs_do_not_count_among_the_last_64() {
    let mut world = World::new();
    let read = |mut events: EventReader<u8>| events.clear();
    world.run(read).unwrap();
    let flood = |world: &mut World| {
        (0..70_000).for_each(|_| world.send(0_u8));
        (0..100).try_for_each(|_| world.run(()))
    };
    world.run(flood).unwrap();
    assert_eq!(world.run(read), Ok(()));
}

#[test]
fn a_panic_discards_only_the_inner_runs_commands_but_clear_discards_all() {
    let spawn = |value| move |mut commands: Commands| _ = commands.spawn(A(value));
    let mut world = World::new();
    let survives = move |world: &mut World| {
        assert_eq!(panic_message(|| _ = world.run((spawn(2), || panic!("inner")))), "inner");
    };
    world.run((spawn(1), survives)).unwrap();
    assert_eq!(list(&world.query::<&A>()), [&A(1)]);
    world.run((spawn(3), |world: &mut World| world.run(World::clear))).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_world_that_is_swapped_out_of_an_inner_run_ends_both_and_goes_on_working() {
    let (mut world, log) = logged();
    let (sender, swapped) = std::sync::mpsc::channel();
    let mut sender = Some(sender);
    let nests = move |world: &mut World| {
        let Some(sender) = sender.take() else { return };
        let swap = move |world: &mut World| sender.send(std::mem::take(world)).unwrap();
        assert_eq!(failures(world.run(swap)), [Failure::WorldReplaced]);
    };
    world.add_systems((|mut commands: Commands| _ = commands.spawn(()), nests, say("last")));
    assert_eq!(failures(world.tick()), [Failure::WorldReplaced]);
    let mut old: World = swapped.recv().unwrap();
    old.tick().unwrap();
    assert_eq!((old.len(), log.take()), (1, vec!["last".to_owned()]));
}

#[test]
fn a_save_inside_a_run_is_told_of_a_remedy_that_works_there() {
    let spawn = |mut commands: Commands| _ = commands.spawn(());
    let save = |world: &World| world.save_as(Format::Binary, Vec::new());
    let mut world = World::new();
    assert_mentions(world.run((spawn, save)).unwrap_err(), &["`SyncPoint`"]);
    assert!(world.run((spawn, move |world: &mut World| world.run(save))).is_err());
    assert_eq!(world.run((spawn, SyncPoint, save)), Ok(()));
}
