//! Change filters, removals and events.

use crate::common::{DropToken, Drops, Total, assert_mentions, failures};
use ecs::Filter;
use ecs::prelude::*;
use std::marker::PhantomData;

#[derive(Component, Clone, PartialEq)]
#[component(clone)]
#[index(sorted)]
struct Level(u32);

#[derive(Component, Clone, PartialEq)]
#[component(clone)]
struct Armour(u32);

#[derive(Resource, Clone)]
#[resource(clone)]
struct Weather(u32);

/// What the readers below have seen since it was last taken.
#[derive(Resource)]
#[resource(transient)]
struct Log<T: Send + Sync + 'static>(Vec<T>);

fn take<T: Send + Sync + 'static>(world: &World) -> Vec<T> {
    std::mem::take(&mut world.resource_mut::<Log<T>>().unwrap().0)
}

/// A world with an entity for each level, counting from 0.
fn world_of<const N: usize>() -> (World, [Entity; N]) {
    let mut world = World::new();
    world.insert_resource(Log::<Entity>(Vec::new()));
    world.insert_resource(Log::<u32>(Vec::new()));
    world.insert_resource(Log::<bool>(Vec::new()));
    let entities = std::array::from_fn(|level| world.spawn(Level(level as u32)));
    (world, entities)
}

fn log_rows<F: Filter>(rows: Query<Entity, F>, mut log: ResMut<Log<Entity>>) {
    log.0.extend(&rows);
}

fn log_removals(mut removed: Removed<Level>, mut log: ResMut<Log<Entity>>) {
    log.0.extend(removed.read());
}

fn log_events(mut events: EventReader<u32>, mut log: ResMut<Log<u32>>) {
    log.0.extend(events.read());
}

/// Runs a reader, and gives what it logged.
fn read<T: Send + Sync + 'static, M>(world: &mut World, reader: impl ecs::Systems<M>) -> Vec<T> {
    world.run(reader).unwrap();
    take(world)
}

/// A reader of one filter that has had its first run.
struct Watch<F>(PhantomData<F>);

impl<F: Filter + 'static> Watch<F> {
    fn start(world: &mut World) -> Self {
        let watch = Self(PhantomData);
        watch.rows(world);
        watch
    }

    /// In entity order.
    fn rows(&self, world: &mut World) -> Vec<Entity> {
        let mut rows: Vec<Entity> = read(world, log_rows::<F>);
        rows.sort_unstable();
        rows
    }
}

fn set_level(world: &World, entity: Entity, level: u32) {
    world.get_mut::<Level>(entity).unwrap().0 = level;
}

#[test]
fn everything_is_new_on_the_first_run_and_after_a_restore() {
    fn check<F: Filter + 'static>() {
        let (mut world, all) = world_of::<3>();
        let (watch, snapshot) = (Watch::<F>(PhantomData), world.snapshot().unwrap());
        for _ in 0..2 {
            assert_eq!(watch.rows(&mut world), all);
            assert_eq!(watch.rows(&mut world), []);
            world.restore(&snapshot).unwrap();
        }
    }
    check::<Added<Level>>();
    check::<Changed<Level>>();
    check::<Touched<Level>>();
}

#[test]
fn writing_the_same_value_touches_but_does_not_change() {
    let (mut world, [_, entity]) = world_of();
    let touched = Watch::<Touched<Level>>::start(&mut world);
    let changed = Watch::<Changed<Level>>::start(&mut world);
    set_level(&world, entity, 1);
    assert_eq!(touched.rows(&mut world), [entity]);
    assert_eq!(changed.rows(&mut world), []);
}

#[test]
fn an_iteration_touches_every_row_and_changes_those_that_differ() {
    let (mut world, all) = world_of::<3>();
    let touched = Watch::<Touched<Level>>::start(&mut world);
    let changed = Watch::<Changed<Level>>::start(&mut world);
    world.query::<&mut Level>().for_each(|level| level.0 = level.0.min(1));
    assert_eq!(touched.rows(&mut world), all);
    assert_eq!(changed.rows(&mut world), [all[2]]);
}

#[test]
fn reading_through_a_writer_touches_nothing() {
    let (mut world, _) = world_of::<3>();
    let touched = Watch::<Touched<Level>>::start(&mut world);
    assert_eq!(world.query::<&mut Level>().iter().map(|level| level.0).sum::<u32>(), 3);
    assert_eq!(touched.rows(&mut world), []);
}

#[test]
fn a_change_follows_its_row_to_another_archetype() {
    let (mut world, [moved, _, _]) = world_of();
    let changed = Watch::<Changed<Level>>::start(&mut world);
    let added = Watch::<Added<Level>>::start(&mut world);
    set_level(&world, moved, 9);
    world.insert(moved, Armour(0)).unwrap();
    assert_eq!(changed.rows(&mut world), [moved]);
    assert_eq!(changed.rows(&mut world), []);
    assert_eq!(added.rows(&mut world), []);
}

#[test]
fn overwriting_changes_and_putting_back_adds() {
    let (mut world, [overwritten, put_back]) = world_of();
    let changed = Watch::<Changed<Level>>::start(&mut world);
    let added = Watch::<Added<Level>>::start(&mut world);
    world.insert(overwritten, Level(7)).unwrap();
    let level = world.remove::<Level>(put_back).unwrap();
    world.insert(put_back, level).unwrap();
    assert_eq!(changed.rows(&mut world), [overwritten, put_back]);
    assert_eq!(added.rows(&mut world), [put_back]);
}

#[test]
fn an_entity_that_reuses_a_slot_and_a_value_is_a_change() {
    let (mut world, [old]) = world_of();
    let changed = Watch::<Changed<Level>>::start(&mut world);
    world.despawn(old).unwrap();
    let new = world.spawn(Level(0));
    assert_eq!(new.index(), old.index());
    assert_eq!(changed.rows(&mut world), [new]);
}

#[test]
fn change_filters_combine_with_each_other_and_with_plain_ones() {
    let (mut world, [level, armour, both, neither, bare]) = world_of();
    for entity in [level, armour, both, neither] {
        world.insert(entity, Armour(0)).unwrap();
    }
    let all = Watch::<(Changed<Level>, Changed<Armour>)>::start(&mut world);
    let any = Watch::<Or<(Changed<Level>, Changed<Armour>)>>::start(&mut world);
    let unarmoured = Watch::<(Changed<Level>, Without<Armour>)>::start(&mut world);
    let or_plain = Watch::<Or<(Changed<Armour>, Without<Armour>)>>::start(&mut world);
    [level, both, bare].into_iter().for_each(|entity| set_level(&world, entity, 9));
    [armour, both].into_iter().for_each(|entity| world.insert(entity, Armour(9)).unwrap());
    assert_eq!(all.rows(&mut world), [both]);
    assert_eq!(any.rows(&mut world), [level, armour, both, bare]);
    assert_eq!(unarmoured.rows(&mut world), [bare]);
    assert_eq!(or_plain.rows(&mut world), [armour, both, bare]);
}

#[test]
fn a_filtered_query_finds_by_entity_only_the_rows_that_pass() {
    let (mut world, [written, other]) = world_of();
    let probe = move |rows: Query<&Level, Changed<Level>>, mut log: ResMut<Log<bool>>| {
        log.0.extend([rows.get(written).is_ok(), rows.get(other).is_ok(), rows.len() == 1]);
    };
    assert_eq!(read::<bool, _>(&mut world, probe), [true, true, false]);
    set_level(&world, written, 9);
    assert_eq!(read::<bool, _>(&mut world, probe), [true, false, true]);
}

#[test]
fn a_system_writes_what_it_filters_on_and_only_others_see_that() {
    fn double(mut levels: Query<&mut Level, Changed<Level>>) {
        levels.for_each(|level| level.0 *= 2);
    }
    let (mut world, [_, entity]) = world_of();
    let others = Watch::<Changed<Level>>::start(&mut world);
    world.run(double).unwrap();
    world.run(double).unwrap();
    assert_eq!(world.get::<Level>(entity).unwrap().0, 2);
    assert_eq!(others.rows(&mut world), [entity]);

    set_level(&world, entity, 1);
    world.run(double).unwrap();
    assert_eq!(world.get::<Level>(entity).unwrap().0, 2);
}

#[test]
fn changed_claims_a_read() {
    let conflicting = |_: Query<Entity, Changed<Level>>, _: Query<&mut Level>| {};
    let message = crate::common::panic_message(|| _ = World::new().run(conflicting));
    assert_mentions(message, &["Level"]);
}

#[test]
fn a_reader_that_is_skipped_loses_nothing() {
    fn in_weather(rows: Query<Entity, Touched<Level>>, log: ResMut<Log<Entity>>, _: Res<Weather>) {
        log_rows(rows, log);
    }
    let (mut world, [first, second, _]) = world_of();
    world.insert_resource(Weather(0));
    read::<Entity, _>(&mut world, in_weather);

    set_level(&world, first, 9);
    world.run(in_weather.run_if(|| false)).unwrap();
    set_level(&world, second, 9);
    world.remove_resource::<Weather>();
    world.run(in_weather).unwrap_err();
    world.insert_resource(Weather(0));
    assert_eq!(read::<Entity, _>(&mut world, in_weather), [first, second]);
}

#[test]
fn a_removal_by_command_is_seen_once_in_the_next_tick() {
    fn remove_lowest(levels: Lookup<Level>, mut commands: Commands) {
        levels.iter().take(1).for_each(|entity| commands.remove::<Level>(entity));
    }
    let (mut world, [first, second]) = world_of();
    world.add_systems((log_removals, remove_lowest));
    for expected in [vec![], vec![first], vec![second], vec![]] {
        world.tick().unwrap();
        assert_eq!(take::<Entity>(&world), expected);
    }
}

#[test]
fn removals_come_from_remove_despawn_and_clear_since_the_reader_was_added() {
    let (mut world, [early, stripped, parent, child, cleared]) = world_of();
    world.despawn(early).unwrap();
    world.add_systems(log_removals);
    world.remove::<Level>(stripped).unwrap();
    world.set_parent(child, parent).unwrap();
    world.despawn(parent).unwrap();
    world.insert(cleared, Level(9)).unwrap();
    world.clear();
    world.tick().unwrap();
    let mut removed = take::<Entity>(&world);
    removed.sort_unstable();
    assert_eq!(removed, [stripped, parent, child, cleared]);
}

#[test]
fn a_resource_is_changed_once_it_is_handed_out_mutably() {
    let is_changed = |world: &mut World| {
        let reader = |weather: Res<Weather>, mut log: ResMut<Log<bool>>| {
            log.0.push(weather.is_changed());
        };
        read::<bool, _>(world, reader)[0]
    };
    let (mut world, []) = world_of();
    world.insert_resource(Weather(0));
    assert!(is_changed(&mut world));
    assert_eq!(world.resource::<Weather>().unwrap().0, 0);
    assert!(!is_changed(&mut world));
    world.resource_mut::<Weather>().unwrap().0 = 0;
    assert!(is_changed(&mut world));
    assert!(!is_changed(&mut world));
}

#[test]
fn a_lookup_is_changed_when_a_member_enters_leaves_or_changes_key() {
    let changed = |world: &mut World| {
        let reader = |levels: Lookup<Level>, mut log: ResMut<Log<bool>>| {
            log.0.push(levels.changed());
        };
        read::<bool, _>(world, reader)[0]
    };
    let (mut world, [first, second, _]) = world_of();
    assert!(changed(&mut world));
    set_level(&world, second, 1);
    world.insert(first, Armour(0)).unwrap();
    assert!(!changed(&mut world), "a touch and a move change no key");

    set_level(&world, first, 9);
    assert_eq!(world.lookup::<Level, Entity>().rank(first), Some(2));
    assert!(changed(&mut world), "another use of the index does not hide it");
    world.spawn(Level(0));
    assert!(changed(&mut world));
    world.despawn(second).unwrap();
    assert!(changed(&mut world));
    assert!(!changed(&mut world));
}

#[test]
fn each_reader_sees_once_the_events_sent_since_it_was_added() {
    let (mut world, []) = world_of();
    world.send(1_u32);
    world.add_systems((log_events, log_events));
    world.send(2_u32);
    world.send(3_u32);
    for expected in [vec![2, 3, 2, 3], vec![]] {
        world.tick().unwrap();
        assert_eq!(take::<u32>(&world), expected);
    }
}

#[test]
fn an_event_reaches_later_systems_at_once_and_earlier_ones_in_the_next_tick() {
    fn count(mut events: EventWriter<u32>, mut sent: Local<u32>) {
        *sent += 1;
        events.send(*sent);
    }
    let (mut world, []) = world_of();
    world.add_systems((log_events, count, log_events));
    for expected in [vec![1], vec![1, 2], vec![2, 3]] {
        world.tick().unwrap();
        assert_eq!(take::<u32>(&world), expected);
    }
}

#[test]
fn a_rare_reader_misses_no_event() {
    let (mut world, []) = world_of();
    world.run(log_events).unwrap();
    world.add_systems(|mut events: EventReader<u32>| assert_eq!(events.read().count(), 1));
    for event in 0..1000_u32 {
        world.send(event);
        world.tick().unwrap();
    }
    assert_eq!(read::<u32, _>(&mut world, log_events), Vec::from_iter(0..1000));
}

#[test]
fn an_event_is_kept_only_while_a_reader_has_yet_to_see_it() {
    let (mut world, drops) = (World::new(), Drops::default());
    let source = drops.clone();
    world.send(drops.token());
    world.run(move |mut events: EventWriter<DropToken>| events.send(source.token())).unwrap();
    assert_eq!(drops.count(), 2);

    world.add_systems(|mut events: EventReader<DropToken>| events.read().for_each(|_| {}));
    world.send(drops.token());
    assert_eq!(drops.count(), 2);
    world.tick().unwrap();
    assert_eq!(drops.count(), 3);
}

/// The notice and the count of each overflow in a tick.
fn overflows(world: &mut World) -> Vec<(String, u64)> {
    let overflow = |failure: &Failure| match failure {
        Failure::Overflow { notice, lost, .. } => (notice.clone(), *lost),
        other => panic!("{other}"),
    };
    world.tick().err().iter().flat_map(RunError::failures).map(overflow).collect()
}

#[test]
fn past_the_backlog_the_oldest_notices_go_and_the_reader_is_told_how_many() {
    let (mut world, entities) = world_of::<5>();
    world.set_backlog(3);
    world.add_systems((log_events, log_removals));
    (0..10_u32).for_each(|event| world.send(event));
    entities.into_iter().for_each(|entity| world.despawn(entity).unwrap());

    let [(event, 7), (removal, 2)] = &overflows(&mut world)[..] else { panic!("wrong counts") };
    assert_mentions(event, &["u32"]);
    assert_mentions(removal, &["Level"]);
    assert_eq!(take::<u32>(&world), [7, 8, 9]);
    assert_eq!(take::<Entity>(&world), entities[2..]);
    assert_eq!(overflows(&mut world), []);
}

#[test]
fn only_the_reader_that_fell_behind_overflows() {
    let (mut world, []) = world_of();
    world.set_backlog(2);
    world.add_systems(|_: EventReader<u32>| {});
    world.run(log_events).unwrap();
    for event in 0..5_u32 {
        world.send(event);
        assert_eq!(read::<u32, _>(&mut world, log_events), [event]);
    }
    assert_eq!(overflows(&mut world), [("u32".into(), 3)]);
}

#[test]
fn nothing_from_the_last_64_runs_is_dropped_however_much_it_is() {
    let mut world = World::new();
    world.add_systems(|events: EventReader<()>| assert!(events.len() >= 4_194_304));
    world.run(|mut events: EventWriter<()>| (0..4_194_309).for_each(|_| events.send(()))).unwrap();
    (0..64).for_each(|_| assert_eq!(overflows(&mut world), []));
    assert_eq!(overflows(&mut world), [("()".into(), 5)]);
}

#[test]
fn a_reader_that_was_only_passed_to_run_is_kept_65536_older_events() {
    let (mut world, []) = world_of();
    let count =
        |mut events: EventReader<u32>| assert!([0, 65_536].contains(&events.read().count()));
    world.run(count).unwrap();
    (0..70_000_u32).for_each(|event| world.send(event));
    world.add_systems(|_: EventWriter<u32>| {});
    (0..70).for_each(|_| world.tick().unwrap());
    assert!(matches!(failures(world.run(count))[..], [Failure::Overflow { lost: 4464, .. }]));
}

#[test]
fn two_function_pointers_of_one_type_each_get_every_event() {
    fn sum(mut events: EventReader<u32>, mut total: ResMut<Total>) {
        total.0 += events.read().sum::<u32>();
    }
    fn count(mut events: EventReader<u32>, mut total: ResMut<Total>) {
        total.0 += 100 * events.read().count() as u32;
    }
    let mut world = World::new();
    world.insert_resource(Total(0));
    for event in [0_u32, 7] {
        world.send(event);
        for reader in [sum, count] {
            world.run(reader).unwrap();
        }
    }
    assert_eq!(world.resource::<Total>().unwrap().0, 107);
}

#[test]
fn a_restore_drops_later_events_and_removals_without_a_failure() {
    let (mut world, [entity]) = world_of();
    world.set_backlog(1);
    world.add_systems((log_events, log_removals));
    let snapshot = world.snapshot().unwrap();
    (0..3_u32).for_each(|event| world.send(event));
    world.despawn(entity).unwrap();
    world.restore(&snapshot).unwrap();
    world.send(9_u32);
    world.tick().unwrap();
    assert_eq!(take::<u32>(&world), [9]);
    assert_eq!(take::<Entity>(&world), []);
}
