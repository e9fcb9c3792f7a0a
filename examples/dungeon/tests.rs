use crate::phases::{Banner, Phase, phase};
use crate::rules::{self, Action, Ending};
use crate::{app::App, level, model::*, prefabs::Prefabs, save, view};
use ecs::prelude::*;
use ratatui::{Terminal, backend::TestBackend, crossterm::event::KeyCode};
use std::{env, fs, path::PathBuf, process};

const START: Pos = Pos { x: 5, y: 5 };
const EAST: Action = Action::Move(1, 0);

/// An open floor with the hero on the stairs, and one monster just east of them.
fn duel(monster: Creature, pack: &[Item]) -> (World, Entity, Entity) {
    let (mut world, prefabs) = (rules::empty_world(), Prefabs::new());
    let hero = level::spawn(&mut world, &prefabs, Creature::Hero, START, &[]);
    let monster = level::spawn(&mut world, &prefabs, monster, START.step(1, 0), pack);
    world.insert_resource(Quest { seed: 1, hero, stairs: START });
    world.insert_resource(Dice(1));
    world.set_state(Phase::Playing).unwrap();
    (world, hero, monster)
}

fn play(world: &mut World, actions: &[Action]) {
    actions.iter().for_each(|&action| rules::play(world, action).unwrap());
}

fn press(app: &mut App, keys: &str) {
    keys.chars().for_each(|key| app.press(KeyCode::Char(key)).unwrap());
}

fn started(file: PathBuf) -> App {
    let mut app = App::new(1, file).unwrap();
    press(&mut app, "n");
    app
}

fn screen(app: &App, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| view::draw(frame, app)).unwrap();
    terminal.backend().to_string()
}

fn text(world: &World) -> String {
    let mut file = Vec::new();
    world.save_as(Format::Ron, &mut file).unwrap();
    String::from_utf8(file).unwrap()
}

fn scratch(name: &str) -> PathBuf {
    env::temp_dir().join(format!("dungeon-{}-{name}.ron", process::id()))
}

#[test]
fn the_dead_drop_their_pack_and_the_amulet_wins() {
    let (mut world, _, lich) = duel(Creature::Lich, &[Item::Amulet, Item::Potion]);
    world.get_mut::<Health>(lich).unwrap().0 = 1;
    play(&mut world, &[EAST]);
    assert_eq!(world.lookup::<Lying, Entity>().find(START.step(1, 0)).count(), 2);
    play(&mut world, &[EAST, Action::PickUp, Action::PickUp]);
    assert_eq!(phase(&world), Phase::Playing);
    play(&mut world, &[Action::Move(-1, 0)]);
    assert_eq!(phase(&world), Phase::Over(Ending::Won));
}

#[test]
fn a_rat_bites_five_times_in_three_turns_and_kills_in_the_end() {
    let (mut world, hero, _) = duel(Creature::Rat, &[]);
    play(&mut world, &[Action::Wait; 3]);
    assert_eq!(world.get::<Health>(hero).unwrap().0, FULL_HEALTH - 5);
    play(&mut world, &[Action::Wait; 20]);
    assert_eq!(phase(&world), Phase::Over(Ending::Died));
}

#[test]
fn rock_blocks_the_way_and_costs_no_turn() {
    let (mut world, ..) = duel(Creature::Rat, &[]);
    world.spawn((START.step(0, 1), Solid));
    let before = text(&world);
    play(&mut world, &[Action::Move(0, 1)]);
    assert_eq!(text(&world), before);
}

#[test]
fn a_loaded_game_plays_on_as_the_saved_one_does() {
    let file = scratch("resume");
    let (mut world, _, orc) = duel(Creature::Orc, &[Item::Potion]);
    play(&mut world, &[EAST]);
    save::save(&world, &file).unwrap();
    let mut loaded = save::load(&file).unwrap();
    play(&mut world, &[EAST; 9]);
    play(&mut loaded, &[EAST; 9]);
    assert!(!loaded.contains(orc));
    assert_eq!(text(&loaded), text(&world));
    fs::remove_file(file).unwrap();
}

#[test]
fn a_save_of_the_first_release_plays_on() {
    let file = scratch("first");
    let old = r#"{"version": 1, "tables": [{"entities": [(1, 1), (2, 1)], "values": {
        "Creature": [Hero, Rat], "Health": [(30), (3)], "NextTurn": [(0), (0)],
        "Pos": [(x: 5, y: 5), (x: 6, y: 5)], "Solid": [(), ()]}}],
        "resources": {"Dice": [(1)], "Quest": [(seed: 1, hero: (1, 1), stairs: (x: 5, y: 5))]},
        "free": [], "retired": [], "delicate": 0}"#;
    fs::write(&file, old).unwrap();
    assert_eq!(text(&save::load(&file).unwrap()), text(&duel(Creature::Rat, &[]).0));
    fs::remove_file(file).unwrap();
}

#[test]
fn a_bad_file_is_explained_and_the_game_goes_on() {
    let file = scratch("bad");
    let mut app = started(file.clone());
    let good = text(&app.world);
    press(&mut app, "ry");
    assert!(app.message.starts_with("Cannot load"), "{}", app.message);

    let (mut crowded, ..) = duel(Creature::Rat, &[]);
    crowded.spawn((START, Solid));
    for (content, cause) in [
        (good[..good.len() / 2].to_owned(), "at line"),
        (text(&World::new()), "no quest"),
        (text(&crowded), "one tile"),
    ] {
        fs::write(&file, content).unwrap();
        press(&mut app, "ry");
        assert!(app.message.contains(cause), "{}", app.message);
        assert_eq!(text(&app.world), good);
    }
    fs::remove_file(file).unwrap();
}

#[test]
fn an_old_save_survives_a_stray_key_and_a_failed_save() {
    let file = scratch("old");
    fs::write(&file, "old").unwrap();
    let mut app = started(file.clone());
    press(&mut app, "ss");
    // A directory in the draft's place makes the write fail.
    let draft = file.with_added_extension(format!("{}.tmp", process::id()));
    fs::create_dir(&draft).unwrap();
    press(&mut app, "sy");
    assert!(app.message.starts_with("Cannot save"), "{}", app.message);
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");
    fs::remove_dir(draft).unwrap();
    fs::remove_file(file).unwrap();
}

#[test]
fn it_draws_at_any_size() {
    let app = started(scratch("unused"));
    for (width, height, sign) in [(1, 1, "E"), (39, 11, "Enlarge"), (40, 12, "@"), (99, 40, "@")] {
        assert!(screen(&app, width, height).contains(sign), "{width}x{height}");
    }
}

#[test]
fn the_menu_leads_to_play_and_the_games_end_back_to_the_menu() {
    let mut app = App::new(1, scratch("unused")).unwrap();
    for seed in [1, 2] {
        press(&mut app, "hs");
        assert!(screen(&app, 80, 24).contains("n:new game"));
        assert_eq!((phase(&app.world), app.world.query::<&Pos>().len()), (Phase::Menu, 0));
        press(&mut app, "n");
        assert!(screen(&app, 80, 24).contains(&format!("Seed {seed}")));
        assert!(app.world.query::<&Banner>().is_empty());
        app.world.get_mut::<Health>(quest(&app.world).hero).unwrap().0 = 0;
        press(&mut app, ".ns");
        assert!(screen(&app, 80, 24).contains("You died"));
        press(&mut app, "m");
    }
}
