//! The clock, timers and ready-made conditions.

use crate::common::*;
use ecs::prelude::*;
use ecs::{Tick, when};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[index(sorted)]
struct Alarm(Tick);

#[test]
fn due_visits_the_timers_that_have_run_out_in_order_whatever_the_width_of_the_key() {
    #[derive(Component)]
    struct Name(String);
    #[derive(Resource, Default)]
    struct Rung(Vec<Entity>);
    #[index(key = (Alarm, A), sorted)]
    struct Wide;
    #[index(key = (Alarm, Name), sorted)]
    struct Long;
    #[system(due = Alarm)]
    fn ring_narrow(me: Entity, mut rung: ResMut<Rung>) {
        rung.0.push(me);
    }
    #[system(due = Wide)]
    fn ring_wide(me: Entity, mut rung: ResMut<Rung>) {
        rung.0.push(me);
    }
    #[system(due = Long)]
    fn ring_long(me: Entity, mut rung: ResMut<Rung>) {
        rung.0.push(me);
    }

    let (mut world, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    let times = (0..500).map(|_| random.u64(..300)).chain([u64::MAX]);
    world.spawn_batch(times.map(|time| (Alarm(Tick(time)), A(0), Name("clock".into()))));
    world.add_systems((ring_narrow, ring_wide, ring_long));
    for now in [0, 1, 150, 255, 256, 299, u64::MAX - 1, u64::MAX] {
        world.insert_resource(Tick(now));
        world.insert_resource(Rung::default());
        world.tick().unwrap();
        let all =
            sorted(world.query::<(&Alarm, Entity)>().iter().map(|(alarm, me)| (alarm.0.0, me)));
        let due = list(all.into_iter().filter(|timer| timer.0 <= now).map(|timer| timer.1));
        assert_eq!(world.resource::<Rung>().unwrap().0, due.repeat(3), "at {now}");
    }
}

#[test]
fn a_timer_stays_due_until_it_is_set_and_time_stands_still_in_a_pause() {
    #[system(due = Alarm, parallel)]
    fn ring(alarm: &mut Alarm, rings: &mut A, period: Option<&B>, now: Res<Tick>) {
        rings.0 += 1;
        alarm.0 = period.map_or(alarm.0, |period| *now + u64::from(period.0));
    }
    let (mut world, [repeating, forgotten, asleep]) = world_of([(Alarm(Tick(2)), A(0)); 3]);
    world.insert(repeating, B(3)).unwrap();
    world.disable(asleep).unwrap();
    world.add_systems((Tick::advance.run_if(when::not(when::exists::<Total>)), ring));
    assert_eq!(failures(world.tick()).len(), 2, "each needs the clock");
    world.init_resource::<Tick>();
    (0..6).for_each(|_| world.tick().unwrap());
    world.insert_resource(Total(0));
    (0..10).for_each(|_| world.tick().unwrap());
    assert_eq!(*world.resource::<Tick>().unwrap(), Tick(6));
    assert_eq!(
        [repeating, forgotten, asleep].map(|own| value::<A>(&world, own).unwrap().0),
        [2, 15, 0]
    );
}

#[test]
fn a_system_with_due_waits_for_the_clocks_writer() {
    #[system(due = Alarm)]
    fn ring(_: &Alarm) {}

    let mut world = World::new();
    world.add_systems((Tick::advance, ring));
    assert_mentions(world.schedule(), &["ring, after", "`Tick`"]);
}

#[test]
fn the_clock_needs_no_marks() {
    let (mut world, mut file) = (World::new(), Vec::new());
    world.insert_resource(Tick(7));
    let before = world.snapshot().unwrap();
    world.run(Tick::advance).unwrap();
    world.save_as(Format::Binary, &mut file).unwrap();
    world.restore(&before).unwrap();
    let mut loaded = World::new();
    loaded.load_as(Format::Binary, &file[..]).unwrap();
    assert_eq!([world, loaded].map(|world| world.resource::<Tick>().unwrap().0), [7, 8]);
}

#[test]
fn the_ready_made_conditions_hold_when_they_say() {
    let mut world = World::new();
    let log = Log::of(&mut world);
    let say =
        |word| move |now: Res<Tick>, mut log: ResMut<Log>| log.note(format!("{word} {}", now.0));
    world.init_resource::<Tick>();
    world.add_systems((
        say("every").run_if(when::every(2)),
        say("equals").run_if(when::equals(Tick(1))),
        say("missing").run_if(when::exists::<Total>.or(when::equals(Total(0)))),
        Tick::advance,
    ));
    (0..3).for_each(|_| world.tick().unwrap());
    assert_eq!(log.take(), ["every 0", "equals 1", "every 2"]);
    assert_mentions(panic_message(|| _ = when::every(0)), &["one tick or more"]);
}

#[test]
fn every_does_not_hold_again_while_the_clock_stands_still() {
    let mut world = World::new();
    world.init_resource::<Tick>();
    world.insert_resource(Total(0));
    world.add_systems((|mut total: ResMut<Total>| total.0 += 1).run_if(when::every(2)));
    for expected in [1, 1, 2, 2, 3] {
        (0..3).for_each(|_| world.tick().unwrap());
        assert_eq!(world.resource::<Total>().unwrap().0, expected);
        world.run(Tick::advance).unwrap();
    }
}

#[test]
fn joined_conditions_are_asked_only_as_far_as_needed() {
    for (bits, threads) in (0..8).flat_map(|bits| [(bits, 1), (bits, 2)]) {
        let mut world = World::new();
        let log = Log::of(&mut world);
        world.set_threads(threads);
        let holds = |bit: u32| bits >> bit & 1 == 1;
        let ask = |bit: u32| {
            let answer = holds(bit);
            move |log: Res<Log>| {
                log.clone().note(bit);
                answer
            }
        };
        let condition = when::not(ask(0).and(ask(1))).or(ask(2));
        let run = |mut log: ResMut<Log>| log.note("ran");
        world.run(((run, SyncPoint, run).run_if(condition), |_: &A| {})).unwrap();
        let both = holds(0) && holds(1);
        let ran = !both || holds(2);
        let all = [("0", true), ("1", holds(0)), ("2", both), ("ran", ran), ("ran", ran)];
        assert_eq!(log.take(), list(all.iter().filter(|step| step.1).map(|step| step.0)));
    }
}

#[test]
fn a_condition_that_cannot_run_lets_nothing_run_unless_it_is_not_asked() {
    let (mut world, is_zero) = (World::new(), |total: Res<Total>| total.0 == 0);
    let never = || unreachable!("it is skipped");
    assert_eq!(world.run(never.run_if(when::exists::<Total>.and(is_zero))), Ok(()));
    let failed = failures(world.run(never.run_if(when::not(is_zero))));
    assert!(matches!(failed[..], [Failure::MissingResource { .. }]));
}

#[test]
fn a_printed_schedule_spells_joined_conditions_out() {
    fn awake() -> bool {
        true
    }
    fn hungry() -> bool {
        true
    }
    fn work() {}

    let mut world = World::new();
    world.add_systems(work.run_if(awake.and(when::not(hungry)).or(when::exists::<Total>)));
    assert_mentions(world.schedule(), &["work, if (awake and (not hungry)) or exists<Total>"]);
}
