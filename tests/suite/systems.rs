//! Systems, their parameters, their state and their failures.

use crate::common::*;
use ecs::prelude::*;

fn logged() -> (World, Log) {
    let mut world = World::new();
    let log = Log::of(&mut world);
    (world, log)
}

fn count(mut runs: Local<u32>, mut log: ResMut<Log>) {
    *runs += 1;
    log.note(*runs);
}

fn say(word: &'static str) -> impl FnMut(ResMut<Log>) + Send {
    move |mut log| log.note(word)
}

#[test]
fn nested_tuples_act_in_the_order_given() {
    let (mut world, log) = logged();
    world.run((say("a"), ((say("b"), ()), say("c")), say("d"))).unwrap();
    assert_eq!(log.take(), ["a", "b", "c", "d"]);
}

#[test]
fn a_system_stays_a_function() {
    #[system(with = Tag)]
    fn grow(a: &mut A, by: &B) {
        a.0 += by.0;
    }
    let mut a = A(1);
    grow(&mut a, &B(2));
    assert_eq!(a, A(3));
}

#[test]
fn a_row_system_runs_once_for_each_matching_entity() {
    #[system(with = Tag, not = Global)]
    fn visit(entity: Entity, a: &A, b: Option<&B>, c: Option<&mut C>, mut log: ResMut<Log>) {
        log.note(format!("{entity} {a:?} {b:?} {c:?}"));
    }

    let (mut world, log) = logged();
    let (first, second) = (world.spawn((Tag, A(1), B(2))), world.spawn((Tag, A(3), C(4))));
    world.spawn(A(0));
    world.spawn((Tag, B(0)));
    world.spawn((Tag, A(0), Global));
    world.run(visit).unwrap();
    let expected =
        [format!("{first} A(1) Some(B(2)) None"), format!("{second} A(3) None Some(C(4))")];
    assert_eq!(sorted(log.take()), expected);
}

#[test]
fn an_ordered_system_keeps_the_starting_order_while_it_writes_the_key() {
    #[system(order = SortedA)]
    fn raise(a: &mut A, mut log: ResMut<Log>) {
        log.note(a.0);
        a.0 += 10;
    }

    let (mut world, log) = logged();
    world.spawn_batch([A(3), A(1)]);
    world.spawn((A(2), Tag));
    world.run((raise, raise)).unwrap();
    assert_eq!(log.take(), ["1", "2", "3", "11", "12", "13"]);
}

#[test]
fn an_ordered_system_visits_only_visible_members_that_match() {
    #[index(key = desc(A), sorted, unique, not = Tag)]
    struct Turns;
    #[system(order = Turns)]
    fn act(b: &B, mut log: ResMut<Log>) {
        log.note(b.0);
    }

    let (mut world, log) = logged();
    world.spawn_batch([(A(1), B(10)), (A(2), B(20)), (A(2), B(21))]);
    world.spawn((A(3), B(30), Tag));
    world.spawn(A(4));
    assert!(matches!(failures(world.run(act))[..], [Failure::Duplicate { .. }]));
    assert_eq!(log.take(), ["20", "10"]);
}

#[test]
fn the_closure_just_passed_is_called_with_the_state_of_the_last() {
    let (mut world, log) = logged();
    for step in [1, 2] {
        let add = move |mut sum: Local<u32>, mut log: ResMut<Log>| {
            *sum += step;
            log.note(*sum);
        };
        world.run(add).unwrap();
    }
    assert_eq!(log.take(), ["1", "3"]);
}

#[test]
fn state_is_kept_by_type_and_occurrence() {
    let (mut world, log) = logged();
    world.run(count).unwrap();
    world.run((count, count)).unwrap();
    assert_eq!(log.take(), ["1", "2", "1"]);

    for _ in 0..2 {
        world.add_systems(count);
        world.tick().unwrap();
    }
    assert_eq!(log.take(), ["1", "2", "1"]);
}

#[test]
fn each_instance_of_a_generic_function_is_a_system() {
    #[system]
    fn census<T: Component>(all: Query<&T>, mut log: ResMut<Log>) {
        log.note(all.len());
    }

    let (mut world, log) = logged();
    world.spawn_batch([A(1), A(2)]);
    world.run((census::<A>, census::<B>)).unwrap();
    assert_eq!(log.take(), ["2", "0"]);
}

#[test]
fn a_derived_parameter_nests_and_keeps_its_state() {
    #[derive(Param)]
    struct Tally<'w> {
        sum: Local<'w, u32>,
        log: ResMut<'w, Log>,
    }
    #[derive(Param)]
    struct Tools<'w> {
        tally: Tally<'w>,
        ranked: Lookup<'w, SortedA, &'static A>,
        commands: Commands<'w>,
    }
    #[system]
    fn double(Tools { mut tally, ranked, mut commands }: Tools) {
        let highest = ranked.iter().next_back().unwrap().0;
        *tally.sum += highest;
        tally.log.note(*tally.sum);
        commands.spawn(A(2 * highest));
    }

    let (mut world, log) = logged();
    world.spawn(A(1));
    world.add_systems(double);
    (0..3).for_each(|_| world.tick().unwrap());
    assert_eq!(log.take(), ["1", "3", "7"]);
}

#[test]
fn a_condition_is_asked_just_before_its_system() {
    let (mut world, log) = logged();
    world.insert_resource(Total(0));
    let is_even = |total: Res<Total>| total.0.is_multiple_of(2);
    world.add_systems((
        |mut total: ResMut<Total>| total.0 += 1,
        count.run_if(is_even),
        say("never").run_if(is_even).run_if(|| false),
    ));
    (0..5).for_each(|_| world.tick().unwrap());
    assert_eq!(log.take(), ["1", "2"]);
}

#[test]
fn an_exclusive_system_changes_structure_at_once() {
    let (mut world, log) = logged();
    let spawn = |world: &mut World| _ = world.spawn(A(4));
    world.run((spawn, |a: &A, mut log: ResMut<Log>| log.note(a.0))).unwrap();
    assert_eq!(log.take(), ["4"]);
}

#[test]
fn an_optional_resource_may_be_missing() {
    let (mut world, log) = logged();
    world.add_systems((
        |total: Option<ResMut<Total>>| _ = total.map(|mut total| total.0 += 1),
        |total: Option<Res<Total>>, mut log: ResMut<Log>| log.note(total.map_or(0, |it| it.0)),
    ));
    world.tick().unwrap();
    world.insert_resource(Total(4));
    world.tick().unwrap();
    assert_eq!(log.take(), ["0", "5"]);
}

#[test]
fn failures_are_listed_in_system_order_and_stop_no_one() {
    #[system]
    fn fails() -> Result<(), &'static str> {
        Err("out of mana")
    }
    #[system]
    fn starves(_: Res<Total>) {
        unreachable!("there is no such resource");
    }
    let nests = |world: &mut World| _ = world.tick();

    let (mut world, log) = logged();
    world.add_systems((fails, starves, nests, say("last")));
    let error = world.tick().unwrap_err();
    assert!(matches!(
        error.failures(),
        [Failure::System { .. }, Failure::MissingResource { .. }, Failure::NestedRun]
    ));
    assert_mentions(error, &["fails`", "out of mana", "starves`", "`Total`", "nested"]);
    assert_eq!(log.take(), ["last"]);
    assert_eq!(world.run(()), Ok(()));
}

#[test]
fn a_nested_run_is_reported_once_however_it_starts() {
    let tick_with = |system: SystemList| {
        let mut world = World::new();
        world.add_systems(system);
        failures(world.tick())
    };
    assert_eq!(tick_with(SystemList::new(|world: &mut World| world.tick())).len(), 1);
    let by_command = |mut commands: Commands| commands.queue(|world| _ = world.tick());
    assert_eq!(tick_with(SystemList::new(by_command)), [Failure::NestedRun]);
}

#[test]
fn a_row_system_reports_its_first_error_and_visits_the_other_rows() {
    let (mut world, [.., last]) = world_of([A(1), A(2), A(3)]);
    let raise = |a: &mut A| {
        a.0 += 10;
        if a.0 < 13 { Err(a.0) } else { Ok(()) }
    };
    let failed = failures(world.run(raise));
    assert!(matches!(&failed[..], [Failure::System { error, .. }] if error == "11"));
    assert_eq!(value(&world, last), Some(A(13)));
}

#[test]
fn a_system_added_during_a_tick_joins_the_next() {
    let (mut world, log) = logged();
    world.add_systems(|world: &mut World| world.add_systems(say("late")));
    world.tick().unwrap();
    assert!(log.take().is_empty());
    world.tick().unwrap();
    assert_eq!(log.take(), ["late"]);
}

#[test]
fn replacing_the_world_during_a_run_ends_the_run() {
    let (mut world, log) = logged();
    let outcome = world.run((|world: &mut World| *world = World::new(), say("skipped")));
    assert_eq!(failures(outcome), [Failure::WorldReplaced]);
    assert!(log.take().is_empty());
    assert_eq!(world.tick(), Ok(()));
}

#[test]
fn filters_prove_parameters_apart() {
    #[index(key = A, sorted, with = Tag)]
    struct Leaders;
    #[system(not = Tag)]
    fn follow(a: &mut A, leaders: Lookup<Leaders, &A>) {
        *a = *leaders.iter().next().unwrap();
    }
    #[system]
    fn part(mut tagged: Query<&mut A, With<Tag>>, mut rest: Query<&mut A, Without<Tag>>) {
        tagged.for_each(|a| a.0 += 1);
        rest.for_each(|a| a.0 -= 1);
    }

    let (mut world, [follower]) = world_of([A(0)]);
    let leader = world.spawn((A(5), Tag));
    world.run((follow, part)).unwrap();
    assert_eq!([leader, follower].map(|entity| value(&world, entity)), [Some(A(6)), Some(A(4))]);
}

#[test]
fn parameters_that_could_meet_panic_before_any_system_runs() {
    #[system]
    fn generic<T: Component>(_: Query<&mut A>, _: Query<&T>) {}
    type Untagged<'w> = Query<'w, &'static mut A, Without<Tag>>;
    type Either = Or<(With<Tag>, With<C>)>;
    type Run = fn(&mut World) -> Result<(), RunError>;

    let (mut world, log) = logged();
    let runs: [Run; 5] = [
        |world| world.run((count, generic::<A>)),
        |world| world.run((count, |_: Untagged, _: Query<(&mut A, Option<&Tag>)>| {})),
        |world| world.run((count, |_: Untagged, _: Query<&mut A, Either>| {})),
        |world| world.run((count, |_: &mut A, _: Lookup<HashedA>| {})),
        |world| world.run((count, |_: Rekey<SortedA>, _: Query<&A>| {})),
    ];
    for run in runs {
        assert_mentions(panic_message(|| _ = run(&mut world)), &["conflict", "`A`", "`Without`"]);
    }
    assert!(log.take().is_empty());
    assert_eq!(world.run(generic::<B>), Ok(()));
}

#[test]
fn the_component_bound_alone_lets_generic_code_spawn_write_and_remove() {
    #[derive(Component, Default, Debug, PartialEq)]
    struct Count(u32);
    #[derive(Row)]
    struct Any<'a, T: Component> {
        value: &'a mut T,
    }
    fn reset<T: Component + Default>(mut rows: Query<Any<T>>) {
        rows.for_each(|row| *row.value = T::default());
    }
    fn round_trip<T: Component + Default>(value: T) -> T {
        let mut world = World::new();
        let entity = world.spawn(value);
        world.run(reset::<T>).unwrap();
        world.remove(entity).unwrap()
    }

    assert_eq!(round_trip(Count(3)), Count(0));
}

#[test]
fn a_resource_is_changed_only_by_a_write_and_added_only_when_it_was_missing() {
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.add_systems(|total: Res<Total>, mut log: ResMut<Log>| {
        log.note(format!("{} {}", total.is_added(), total.is_changed()))
    });
    let mut after = |change: &dyn Fn(&mut World)| {
        change(&mut world);
        world.tick().unwrap();
        log.take().concat()
    };
    let with = |write: fn(ResMut<Total>)| move |world: &mut World| world.run(write).unwrap();
    assert_eq!(after(&|world| _ = world.insert_resource(Total(0))), "true true");
    assert_eq!(after(&with(|total| assert_eq!(total.0, 0))), "false false");
    assert_eq!(after(&with(|mut total| assert!(!total.set_if_neq(Total(0))))), "false false");
    assert_eq!(after(&with(|mut total| assert!(total.set_if_neq(Total(1))))), "false true");
    assert_eq!(after(&with(|mut total| total.0 = 1)), "false true");
    assert_eq!(after(&|world| _ = world.insert_resource(Total(2))), "false true");
    let reinsert = |world: &mut World| {
        world.remove_resource::<Total>();
        world.insert_resource(Total(2));
    };
    assert_eq!(after(&reinsert), "true true");
}

#[test]
fn a_cleared_reader_has_read_everything() {
    let mut world = World::new();
    world.add_systems(|mut events: EventReader<u32>| {
        assert_eq!(events.len(), 1);
        events.clear();
        assert_eq!(events.read().next(), None);
    });
    for event in 0..2_u32 {
        world.send(event);
        world.tick().unwrap();
    }
}

#[test]
fn single_is_the_only_row_and_otherwise_skips_its_system_which_misses_nothing() {
    #[system]
    fn collect(mut hoard: Single<&mut A, With<Tag>>, new: Query<&B, Added<B>>) {
        hoard.0 += new.iter().map(|b| b.0).sum::<u32>();
    }
    let (mut world, log) = logged();
    let optional = |one: Option<Single<(Entity, &A), With<Tag>>>, mut log: ResMut<Log>| {
        log.note(one.map_or(0, |one| one.into_inner().1.0))
    };
    world.add_systems((collect, optional));
    world.spawn((A(0), B(5)));
    assert_mentions(world.tick().unwrap_err(), &["collect`", "`&mut A`", "found 0", "`Option`"]);
    let hoard = world.spawn((A(1), Tag));
    world.tick().unwrap();
    assert_eq!(world.lookup::<HashedA, Entity>().find(A(6)).next(), Some(hoard));
    world.spawn((A(1), Tag));
    assert!(matches!(failures(world.tick())[..], [Failure::NotSingle { found: 2, .. }]));
    assert_eq!(log.take(), ["0", "6", "0"]);
    assert!(caught(|| _ = world.run(|_: Single<&mut A>, _: Query<&A>| {})).is_some());
}

#[test]
fn a_lent_resource_comes_back_after_a_panic_and_is_never_lost_by_a_save() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Pool(u32);

    let mut world = World::new();
    assert_eq!(world.resource_scope(|_, _: &mut Pool| ()), None);
    world.init_resource::<Pool>();
    let news = |added| {
        move |pool: Res<Pool>| assert_eq!((pool.is_added(), pool.is_changed()), (added, true))
    };
    world.run(news(true)).unwrap();
    let work = |world: &mut World, pool: &mut Pool| {
        pool.0 = 4;
        assert_eq!(world.snapshot().err(), Some(SaveError::LentResource));
        panic!("half done")
    };
    assert_eq!(panic_message(|| _ = world.resource_scope(work)), "half done");
    world.init_resource::<Pool>();
    world.run(news(false)).unwrap();
    assert_eq!(world.resource_scope(|_, pool: &mut Pool| pool.0), Some(4));
    world.snapshot().unwrap();
}

#[test]
fn a_save_is_refused_for_a_local_that_it_would_lose() {
    #[schedule(transient)]
    struct Screen;
    #[schedule]
    struct Rules;
    fn count(_: Local<u32>) {}
    fn mourn(_: &A, _: Local<u32>) {}

    let (mut world, save) =
        (World::new(), |world: &World| world.save_as(Format::Binary, Vec::new()));
    world.add_systems_to(Screen, count);
    world.add_systems(|_: Scratch<u32>| {});
    world.run(count).unwrap();
    assert_eq!(save(&world), Ok(()));
    world.add_systems_to(Rules, count);
    assert_mentions(save(&world).unwrap_err(), &["count`", "resource", "`Scratch`"]);
    world.remove_systems(Rules);
    assert_eq!(save(&world), Ok(()));
    world.add_finalizer(mourn);
    assert_mentions(save(&world).unwrap_err(), &["mourn`"]);
}
