//! States: their changes, the entities and systems that are tied to them, and files.

use crate::common::*;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[resource(state, clone, save)]
enum Phase {
    Menu,
    Loading,
    Playing,
}
use Phase::{Loading, Menu, Playing};

/// It outlives a restore and a load.
#[derive(Resource, Default)]
#[resource(transient)]
struct Seen(Vec<String>);

struct Click(u32);

#[schedule]
struct Game;

fn seen(world: &World) -> Vec<String> {
    std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0)
}

fn phase(world: &World) -> Option<Phase> {
    world.resource::<Phase>().map(|phase| *phase)
}

fn quiet_world() -> World {
    let mut world = World::new();
    world.init_resource::<Seen>();
    world
}

/// It notes each entry and exit, with the state and the number of entities at the time.
fn noting_world() -> World {
    let mut world = quiet_world();
    let note = |what: &'static str| {
        move |now: Res<Phase>, all: Query<Entity>, mut seen: ResMut<Seen>| {
            seen.0.push(format!("{what} {:?} {}", *now, all.len()))
        }
    };
    for value in [Menu, Loading, Playing] {
        world.on_enter(value, note("enter"));
        world.on_exit(value, note("exit"));
    }
    world
}

fn read_one_click(mut clicks: EventReader<Click>, mut seen: ResMut<Seen>) {
    seen.0.extend(clicks.read().take(1).map(|click| click.0.to_string()));
}

fn saved(world: &World) -> Result<Vec<u8>, SaveError> {
    let mut file = Vec::new();
    world.save_as(Format::Binary, &mut file).map(|()| file)
}

#[test]
fn a_change_exits_despawns_and_enters_and_the_same_value_does_nothing() {
    let mut world = noting_world();
    let [_, of_game] = [Menu, Playing].map(|value| world.spawn(DespawnOnExit(value)));
    world.set_state(Menu).unwrap();
    world.set_state(Menu).unwrap();
    assert_eq!((seen(&world), world.len()), (vec!["enter Menu 2".to_owned()], 2));
    world.set_state(Playing).unwrap();
    assert_eq!(seen(&world), ["exit Menu 2", "enter Playing 1"]);
    assert!(world.contains(of_game));
    world.clear_state::<Phase>().unwrap();
    world.clear_state::<Phase>().unwrap();
    assert_eq!(
        (seen(&world), phase(&world), world.len()),
        (vec!["exit Playing 1".to_owned()], None, 0)
    );
}

#[test]
fn commands_and_the_calls_for_resources_change_a_state_in_the_same_way() {
    let mut world = noting_world();
    assert_eq!((world.insert_resource(Menu), world.insert_resource(Loading)), (None, Some(Menu)));
    let by_command = |mut commands: Commands| {
        commands.set_state(Playing);
        commands.spawn(());
        commands.clear_state::<Phase>();
        commands.insert_resource(Menu);
    };
    world.run(by_command).unwrap();
    assert_eq!(world.remove_resource(), Some(Menu));
    let entered =
        ["enter Menu 0", "exit Menu 0", "enter Loading 0", "exit Loading 0", "enter Playing 0"];
    assert_eq!(
        seen(&world),
        [&entered[..], &["exit Playing 1", "enter Menu 1", "exit Menu 1"]].concat()
    );
}

#[test]
fn the_failures_of_a_change_go_to_whoever_asked_for_it() {
    let mut world = World::new();
    world.on_enter(Playing, || Err::<(), _>("no level"));
    assert_mentions(world.set_state(Playing).unwrap_err(), &["no level"]);
    assert_eq!(
        (phase(&world), world.set_state(Menu), world.tick()),
        (Some(Playing), Ok(()), Ok(()))
    );
    assert!(world.run(|mut commands: Commands| commands.set_state(Playing)).is_err());
    world.insert_resource(Menu);
    world.insert_resource(Playing);
    assert!(world.tick().is_err());
}

#[test]
fn a_change_during_a_change_follows_it_and_a_replay_runs_each_once_more() {
    let mut world = noting_world();
    world.on_exit(Menu, |world: &mut World| world.set_state(Playing));
    world.on_enter(Playing, |mut commands: Commands| commands.set_state(Playing));
    world.set_state(Menu).unwrap();
    let before = world.snapshot().unwrap();
    seen(&world);
    for _ in 0..2 {
        world.set_state(Loading).unwrap();
        assert_eq!(
            seen(&world),
            ["exit Menu 0", "enter Loading 0", "exit Loading 0", "enter Playing 0"]
        );
        world.restore(&before).unwrap();
        assert_eq!((seen(&world).len(), phase(&world)), (0, Some(Menu)));
    }
}

#[test]
fn an_on_enter_that_sets_another_state_runs_once_in_each_timeline() {
    let mut world = noting_world();
    world.on_enter(Loading, |mut commands: Commands| commands.set_state(Playing));
    let before = world.snapshot().unwrap();
    for _ in 0..2 {
        world.set_state(Loading).unwrap();
        world.restore(&before).unwrap();
        assert_eq!(seen(&world), ["enter Loading 0", "exit Loading 0", "enter Playing 0"]);
    }
}

#[test]
fn changes_that_cause_each_other_for_ever_are_cut_and_a_panic_leaves_none_waiting() {
    let mut world = World::new();
    world.on_enter(Menu, |mut commands: Commands| commands.set_state(Loading));
    world.on_enter(Loading, |mut commands: Commands| commands.set_state(Menu));
    assert_eq!(failures(world.set_state(Menu)), [Failure::EndlessChain { discarded: 1 }]);

    let mut world = World::new();
    world.on_enter(Menu, (|world: &mut World| world.set_state(Loading), || panic!("broken")));
    assert_eq!(panic_message(|| _ = world.set_state(Menu)), "broken");
    world.set_state(Playing).unwrap();
    assert_eq!(phase(&world), Some(Playing));
}

#[test]
fn a_disabled_entity_goes_with_its_state_and_is_finalized() {
    let mut world = quiet_world();
    world.add_finalizer(|a: &A, mut seen: ResMut<Seen>| seen.0.push(a.0.to_string()));
    world.set_state(Playing).unwrap();
    let sleeper = world.spawn((A(1), DespawnOnExit(Playing)));
    world.spawn_child(sleeper, (A(2), DespawnOnExit(Playing))).unwrap();
    world.disable(sleeper).unwrap();
    world.set_state(Menu).unwrap();
    assert!(world.is_empty());
    assert_eq!(seen(&world), ["1", "2"]);
}

#[test]
fn clicks_in_the_menu_never_reach_the_game_and_hold_up_no_save() {
    let ways: [fn(&mut World); 3] = [
        |world| world.add_systems(read_one_click.in_state(Playing)),
        |world| world.add_systems(read_one_click.run_if(|| true).in_state(Playing)),
        |world| {
            world.add_systems(Game.in_state(Playing));
            world.add_systems_to(Game, read_one_click);
        },
    ];
    for add in ways {
        let mut world = quiet_world();
        add(&mut world);
        world.send(Click(0));
        world.set_state(Menu).unwrap();
        for _ in 0..600 {
            world.send(Click(0));
            world.tick().unwrap();
        }
        world.send(Click(0));
        saved(&world).unwrap();
        world.set_state(Playing).unwrap();
        world.send(Click(1));
        (0..2).for_each(|_| world.tick().unwrap());
        assert_eq!(seen(&world), ["1"]);
    }
}

#[test]
fn an_event_that_no_state_listens_to_is_dropped_at_once() {
    let (mut world, drops) = (World::new(), Drops::default());
    world.add_systems((|_: EventReader<DropToken>| {}).in_state(Playing));
    world.send(drops.token());
    assert_eq!(drops.count(), 1);
}

#[test]
fn what_was_sent_in_the_state_waits_through_a_pause_and_a_restore() {
    let mut world = quiet_world();
    world.add_systems(read_one_click.in_state(Playing));
    world.set_state(Playing).unwrap();
    (1..=2).for_each(|click| world.send(Click(click)));
    world.tick().unwrap();
    world.set_state(Menu).unwrap();
    assert!(matches!(saved(&world), Err(SaveError::UnreadEvents { .. })));
    let paused = world.snapshot().unwrap();
    seen(&world);
    for _ in 0..2 {
        world.send(Click(0));
        world.set_state(Playing).unwrap();
        world.send(Click(3));
        (0..3).for_each(|_| world.tick().unwrap());
        assert_eq!(seen(&world), ["2", "3"]);
        world.restore(&paused).unwrap();
    }
}

#[test]
fn a_reader_hears_while_any_of_its_places_is_open_and_misses_no_removal() {
    let mut world = quiet_world();
    let removals = |mut removed: Removed<A>, mut seen: ResMut<Seen>| {
        seen.0.extend(removed.read().map(|_| "removed".to_owned()))
    };
    world.add_systems_to(Game, (read_one_click, removals));
    let frame =
        |world: &mut World| world.run((Game.in_state(Loading), Game.in_state(Playing))).unwrap();
    frame(&mut world);
    for (click, value) in (0..).zip([Loading, Menu, Playing]) {
        world.set_state(value).unwrap();
        world.send(Click(click));
        if value == Menu {
            let doomed = world.spawn(A(0));
            world.despawn(doomed).unwrap();
        }
        frame(&mut world);
    }
    assert_eq!(seen(&world), ["0", "2", "removed"]);
}

#[test]
fn a_file_holds_the_state_and_the_ties_to_it_and_loading_runs_no_system() {
    let mut first = quiet_world();
    first.set_state(Playing).unwrap();
    first.spawn(DespawnOnExit(Playing));
    let mut second = noting_world();
    second.add_systems(read_one_click.in_state(Playing));
    second.load_as(Format::Binary, &saved(&first).unwrap()[..]).unwrap();
    second.send(Click(1));
    second.tick().unwrap();
    second.set_state(Menu).unwrap();
    assert_eq!(seen(&second), ["1", "exit Playing 1", "enter Menu 0"]);
}

#[test]
fn the_ties_in_a_file_follow_a_state_that_is_renamed_and_changed() {
    #[derive(Resource, Clone, PartialEq, Serialize, Deserialize)]
    #[resource(state, save, name = "Phase", was = Phase)]
    struct IsPlaying(bool);
    impl From<Phase> for IsPlaying {
        fn from(old: Phase) -> Self {
            Self(old == Playing)
        }
    }

    let (mut old, mut new) = (World::new(), World::new());
    old.set_state(Playing).unwrap();
    old.spawn_batch([Playing, Menu].map(DespawnOnExit));
    new.register::<IsPlaying>();
    new.load_as(Format::Binary, &saved(&old).unwrap()[..]).unwrap();
    new.set_state(IsPlaying(false)).unwrap();
    assert_eq!(new.len(), 1);
}

#[test]
fn nothing_writes_a_state_in_place() {
    let mut world = World::new();
    world.set_state(Menu).unwrap();
    let message = panic_message(|| _ = world.run(|_: ResMut<Phase>| {}));
    assert_mentions(message, &["`Phase`", "set_state"]);
    let (resources, id) = (world.resource_entity(), world.register::<Phase>());
    let value = world.reflect(resources, id).unwrap();
    assert!(world.set_reflected(resources, id, value).is_err());
}

#[test]
fn a_state_may_be_generic_and_hold_data() {
    #[derive(Resource, Clone, PartialEq)]
    #[resource(state)]
    struct Level<T>(T);

    let mut world = World::new();
    world.set_state(Level("cave".to_owned())).unwrap();
    world.set_state(Level(1)).unwrap();
    world.spawn(DespawnOnExit(Level("cave".to_owned())));
    let stays = world.spawn(DespawnOnExit(Level(1)));
    world.set_state(Level("town".to_owned())).unwrap();
    assert_eq!(list(&world.query::<Entity>()), [stays]);
}

#[test]
fn an_unloaded_entity_ends_with_its_state() {
    let mut world = World::new();
    world.set_state(Playing).unwrap();
    let [orc, troll, button] = [Playing, Playing, Menu].map(|own| world.spawn(DespawnOnExit(own)));
    let club = world.spawn_child(troll, ()).unwrap();
    let (chunk, early) = (world.unload([troll, button]).unwrap(), world.unload([orc]).unwrap());
    world.reload(early).unwrap();
    world.remove::<DespawnOnExit<Phase>>(orc).unwrap();
    let late = world.unload([orc]).unwrap();
    world.set_state(Loading).unwrap();
    world.set_state(Playing).unwrap();
    let kept = |world: &World| [orc, troll, club, button].map(|own| world.is_unloaded(own));
    assert_eq!(kept(&world), [true, false, false, true]);
    world.set_state(Menu).unwrap();
    world.clear_state::<Phase>().unwrap();
    assert_eq!(kept(&world), [true, false, false, false]);
    [chunk, late].into_iter().for_each(|chunk| world.reload(chunk).unwrap());
    assert_eq!(list(&world.query::<Entity>()), [orc]);
}

#[test]
fn a_file_says_which_unloaded_entities_end_with_a_state() {
    for format in [Format::Binary, Format::Json, Format::Ron] {
        let (mut world, mut files) = (World::new(), [(); 3].map(|()| Vec::new()));
        world.set_state(Playing).unwrap();
        let [orc, button] = [Playing, Menu].map(|own| world.spawn(DespawnOnExit(own)));
        let rock = world.spawn(());
        let (level, menu) = (world.unload([orc, rock]).unwrap(), world.unload([button]).unwrap());
        level.save_as(format, &mut files[0]).unwrap();
        menu.save_as(format, &mut files[1]).unwrap();
        let refusal = world.save_as(format, &mut files[2]).unwrap_err().to_string();
        assert_mentions(refusal, &["Phase", &button.to_string(), "reload its chunk"]);
        world.reload(menu).unwrap();
        world.save_as(format, &mut files[2]).unwrap();

        let mut loaded = World::new();
        loaded.register::<Phase>();
        loaded.load_as(format, &files[2][..]).unwrap();
        loaded.set_state(Menu).unwrap();
        loaded.reload_from(format, &files[0][..]).unwrap();
        assert_eq!([orc, rock, button].map(|own| loaded.contains(own)), [false, true, true]);
    }
}
