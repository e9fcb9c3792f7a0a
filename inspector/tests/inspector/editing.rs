//! No edit is lost, however the user leaves a field.

use super::*;
use std::collections::HashMap;

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save)]
struct Hero {
    age: u32,
    name: String,
    gold: u32,
    notes: Vec<String>,
    bag: HashMap<u8, u32>,
    rival: Option<Entity>,
}

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
#[relation]
struct Allies(Vec<Entity>);

fn hero(window: &Window, entity: Entity) -> Hero {
    window.state().get::<Hero>(entity).unwrap().clone()
}

fn click_nth(window: &mut Window, role: Role, label: &str, nth: usize) {
    window.get_all_by_role_and_label(role, label).nth(nth).unwrap().click();
    window.run();
}

/// Into the field that has the focus.
fn type_here(window: &mut Window, text: &str) {
    window.event(egui::Event::Text(text.into()));
    window.run();
}

fn replace_nth(window: &mut Window, label: &str, nth: usize, text: &str) {
    click_nth(window, Role::TextInput, label, nth);
    window.key_press_modifiers(Modifiers::COMMAND, Key::A);
    type_here(window, text);
}

fn press(window: &mut Window, key: Key) {
    window.key_press(key);
    window.run();
}

/// The whole panel is too short for a `Hero`, so the window is tall.
fn open_hero(hero: Hero) -> (Window, Entity) {
    let mut world = World::new();
    let [entity, _] = [world.spawn(hero), world.spawn(Health(1))];
    let builder = Harness::builder().with_size([500.0, 1600.0]).with_max_steps(100);
    let mut window =
        builder.build_ui_state(|ui, world| _ = Inspector::default().ui(ui, world), world);
    click(&mut window, "1v1");
    (window, entity)
}

#[test]
fn text_is_written_wherever_the_mouse_goes_next() {
    let (mut window, ada) = open_hero(Hero::default());
    // A later field, an earlier one, another tab, and another entity.
    type_into(&mut window, "name", "Ada");
    type_into(&mut window, "gold", "7");
    type_into(&mut window, "age", "36");
    click(&mut window, "Resources");
    assert_eq!(
        hero(&window, ada),
        Hero { age: 36, name: "Ada".into(), gold: 7, ..Hero::default() }
    );
    click(&mut window, "Entities");
    type_into(&mut window, "gold", "8");
    click(&mut window, "2v1");
    assert_eq!(hero(&window, ada).gold, 8);
}

#[test]
fn tab_writes_one_field_and_selects_the_next() {
    let (mut window, ada) = open_hero(Hero { name: "old".into(), gold: 14, ..Hero::default() });
    type_into(&mut window, "age", "3");
    for text in ["new", "50"] {
        press(&mut window, Key::Tab);
        type_here(&mut window, text);
    }
    press(&mut window, Key::Enter);
    assert_eq!(
        hero(&window, ada),
        Hero { age: 3, name: "new".into(), gold: 50, ..Hero::default() }
    );
}

#[test]
fn a_click_puts_the_cursor_in_the_text() {
    let (mut window, ada) = open_hero(Hero { name: "Ada".into(), ..Hero::default() });
    click_nth(&mut window, Role::TextInput, "name", 0);
    type_here(&mut window, "m");
    press(&mut window, Key::Enter);
    assert_eq!(hero(&window, ada).name, "Adam");
}

#[test]
fn text_in_a_list_is_written_before_a_click_moves_its_item() {
    let (mut window, ada) =
        open_hero(Hero { notes: ["a", "b"].map(String::from).into(), ..Hero::default() });
    replace_nth(&mut window, "notes", 1, "kept");
    click_nth(&mut window, Role::Button, "×", 0);
    assert_eq!(hero(&window, ada).notes, ["kept"]);
    replace_nth(&mut window, "notes", 0, "first");
    click_nth(&mut window, Role::Button, "add", 0);
    assert_eq!(hero(&window, ada).notes, ["first", ""]);
}

#[test]
fn the_rows_of_a_map_stay_in_place_and_no_pair_is_overwritten() {
    let bag = HashMap::from_iter((0..6).map(|slot| (slot, 0)));
    let (mut window, ada) = open_hero(Hero { bag, ..Hero::default() });
    (0..6).for_each(|slot| replace_nth(&mut window, "bag", 2 * slot + 1, &format!("{slot}00")));
    replace_nth(&mut window, "bag", 0, "1");
    press(&mut window, Key::Enter);
    let mut expected = HashMap::from_iter((0..6).map(|slot| (slot, 100 * u32::from(slot))));
    assert_eq!(hero(&window, ada).bag, expected);

    click_nth(&mut window, Role::Button, "add", 1);
    click(&mut window, "OK");
    assert_eq!(hero(&window, ada).bag, expected);
    replace_nth(&mut window, "Fill in the new part", 0, "9");
    replace_nth(&mut window, "Fill in the new part", 1, "90");
    click(&mut window, "OK");
    expected.insert(9, 90);
    assert_eq!(hero(&window, ada).bag, expected);
    assert!(!shows(&window, "Fill in"));
}

#[test]
fn a_new_handle_is_asked_for() {
    let (mut window, ada) = open_hero(Hero::default());
    for button in ["None", "Cancel", "None"] {
        click(&mut window, button);
        assert_eq!(hero(&window, ada).rival, None);
    }
    type_here(&mut window, "2v1");
    press(&mut window, Key::Enter);
    assert_eq!(hero(&window, ada).rival.unwrap().to_string(), "2v1");
}

#[test]
fn a_relation_takes_only_living_entities() {
    let (mut window, ada) = open_on(Allies(Vec::new()));
    let allies = |window: &Window| window.state().get::<Allies>(ada).unwrap().0.clone();
    click(&mut window, "add");
    assert_eq!(allies(&window), []);
    enter(&mut window, "Fill in the new part", "1v1");
    enter(&mut window, "Allies", "99v1");
    window.state_mut().run(()).unwrap();
    assert!(shows(&window, "no living entity has the id 99v1"));
    assert_eq!(allies(&window), [ada]);
}

#[test]
fn an_error_goes_with_the_selection() {
    let (mut window, _) = open_hero(Hero::default());
    enter(&mut window, "age", "old");
    assert!(shows(&window, "is not a whole number"));
    click(&mut window, "2v1");
    click(&mut window, "1v1");
    assert!(!shows(&window, "is not a whole number"));
}

#[test]
fn a_search_follows_the_mouse_and_the_parts_used() {
    #[derive(Component)]
    struct Team(u8);
    #[index(key = (Team, Health), sorted)]
    struct Ranks;
    let mut world = World::new();
    world.spawn_batch([(1, 5), (1, 6), (2, 5)].map(|(team, health)| (Team(team), Health(health))));
    world.lookup::<Ranks, Entity>();
    let mut window = open(world);
    click(&mut window, "Indexes");
    click(&mut window, "Ranks: 3 members");
    type_into(&mut window, "Team", "1");
    type_into(&mut window, "Health", "5");
    click(&mut window, "Search");
    assert!(shows(&window, "1 found"));
    window.get_by_role_and_label(Role::SpinButton, "parts used").focus();
    window.run();
    window.key_press_modifiers(Modifiers::COMMAND, Key::A);
    type_here(&mut window, "1");
    assert!(shows(&window, "2 found"));
}
