//! The inspector, used as a person would use it.

mod editing;

use ecs::prelude::*;
use ecs_egui::Inspector;
use egui::accesskit::Role;
use egui::{Key, Modifiers};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
#[index]
struct Health(u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
enum Task {
    Rest,
    Dig { depth: f32, tools: Vec<String>, until: Option<u32> },
}

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
struct Friend(Entity);

#[derive(Component)]
struct Pos {
    east: i32,
}

#[derive(Resource, Serialize, Deserialize)]
#[resource(save)]
struct Weather {
    rain: bool,
}

type Window = Harness<'static, World>;

fn open(world: World) -> Window {
    let builder = Harness::builder().with_size([500.0, 700.0]).with_max_steps(100);
    builder.build_ui_state(|ui, world| _ = Inspector::default().ui(ui, world), world)
}

/// A world of one entity, which is selected.
fn open_on(bundle: impl ecs::Bundle) -> (Window, Entity) {
    let mut world = World::new();
    let entity = world.spawn(bundle);
    let mut window = open(world);
    click(&mut window, "1v1");
    (window, entity)
}

fn click(window: &mut Window, text: &str) {
    window.get_by_label_contains(text).click();
    window.run();
}

fn type_into(window: &mut Window, field: &str, text: &str) {
    window.get_by_role_and_label(Role::TextInput, field).click();
    window.run();
    window.key_press_modifiers(Modifiers::COMMAND, Key::A);
    window.event(egui::Event::Text(text.into()));
    window.run();
}

fn enter(window: &mut Window, field: &str, text: &str) {
    type_into(window, field, text);
    window.key_press(Key::Enter);
    window.run();
}

fn shows(window: &Window, text: &str) -> bool {
    window.query_all_by_label_contains(text).next().is_some()
}

fn health(window: &Window, entity: Entity) -> u8 {
    window.state().get::<Health>(entity).unwrap().0
}

#[test]
fn an_edit_is_written() {
    let (mut window, ada) = open_on(Health(5));
    enter(&mut window, "Health", "42");
    assert_eq!(health(&window, ada), 42);
}

#[test]
fn a_wrong_edit_shows_its_error_and_changes_nothing() {
    let (mut window, ada) = open_on(Health(5));
    for (text, error) in [("300", "expected u8"), ("lots", "\"lots\" is not a whole number")] {
        enter(&mut window, "Health", text);
        assert!(shows(&window, error));
        assert_eq!(health(&window, ada), 5);
    }
    enter(&mut window, "Health", "6");
    assert!(!shows(&window, "is not a whole number"));
}

#[test]
fn typing_outlasts_a_running_game_and_escape_cancels_it() {
    let (mut window, ada) = open_on(Health(5));
    for (key, expected) in [(Key::Escape, 4), (Key::Enter, 77)] {
        type_into(&mut window, "Health", "77");
        window.state_mut().insert(ada, (Health(4), Pos { east: 0 })).unwrap();
        window.run();
        window.key_press(key);
        window.run();
        assert_eq!(health(&window, ada), expected);
    }
}

#[test]
fn variants_lists_and_options_are_edited() {
    let (mut window, ada) = open_on(Task::Rest);
    window.get_by_role_and_label(Role::ComboBox, "Task").click();
    window.run();
    for text in ["Dig", "add", "None"] {
        click(&mut window, text);
    }
    enter(&mut window, "tools", " a pick ");
    enter(&mut window, "depth", "0.1");
    let dig = Task::Dig { depth: 0.1, tools: vec![" a pick ".into()], until: Some(0) };
    assert_eq!(*window.state().get::<Task>(ada).unwrap(), dig);
}

#[test]
fn an_unsaved_component_is_shown_but_not_edited() {
    let (window, _) = open_on(Pos { east: -17 });
    assert!(shows(&window, "east") && shows(&window, "-17"));
    assert!(window.query_by_role(Role::TextInput).is_none());
}

#[test]
fn children_unfold_and_handles_are_followed() {
    let mut world = World::new();
    let parent = world.spawn(());
    let child = world.spawn(Friend(parent));
    let friend = world.spawn(Pos { east: 99 });
    world.set_parent(child, parent).unwrap();
    let mut window = open(world);
    assert!(!shows(&window, "2v1"));
    click(&mut window, "Children of 1v1");
    click(&mut window, "2v1");
    enter(&mut window, "Friend", "3v1");
    window.get_all_by_label("show").last().unwrap().click();
    window.run();
    assert!(shows(&window, "Entity 3v1") && shows(&window, "99"));

    window.state_mut().despawn(friend).unwrap();
    window.run();
    assert!(!shows(&window, "99"));
}

#[test]
fn a_resource_is_edited() {
    let mut world = World::new();
    world.insert_resource(Weather { rain: false });
    let mut window = open(world);
    click(&mut window, "Resources");
    click(&mut window, "Weather");
    window.get_by_role_and_label(Role::CheckBox, "rain").click();
    window.run();
    assert!(window.state().resource::<Weather>().unwrap().rain);
}

#[test]
fn a_large_value_is_copied_on_request_and_edited_only_while_it_is_followed() {
    #[derive(Resource, Serialize, Deserialize)]
    #[resource(save)]
    struct Heights(Vec<u32>);
    let mut world = World::new();
    world.insert_resource(Heights(vec![111; 10_000]));
    let mut window = open(world);
    click(&mut window, "Resources");
    click(&mut window, "Heights");
    window.state().resource_mut::<Heights>().unwrap().0[0] = 222;
    window.run();
    assert!(!shows(&window, "222") && window.query_by_label("add").is_none());
    click(&mut window, "Refresh");
    assert!(shows(&window, "222"));

    window.state().resource_mut::<Heights>().unwrap().0[1] = 333;
    click(&mut window, "Follow and edit");
    click(&mut window, "add");
    let heights = window.state().resource::<Heights>().unwrap();
    assert_eq!((&heights.0[..3], heights.0.len()), (&[222, 333, 111][..], 10_001));
}

#[test]
fn a_nested_value_stays_in_view() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Chain {
        link: u8,
        next: Option<Box<Chain>>,
    }
    let chain = (0..6).fold(None, |next, link| Some(Box::new(Chain { link, next })));
    let (window, _) = open_on(*chain.unwrap());
    let fields = window.get_all_by_role_and_label(Role::TextInput, "link");
    assert_eq!(fields.filter(|field| field.rect().right() < 300.0).count(), 6);
}

#[test]
fn an_index_shows_its_present_members_before_any_use() {
    #[derive(Component)]
    #[component(sparse)]
    #[relation]
    struct Follows(Entity);
    let mut world = World::new();
    let [chief, _, follower] = [(); 3].map(|()| world.spawn(()));
    world.insert(follower, Follows(chief)).unwrap();
    world.run(()).unwrap();
    let mut window = open(world);
    click(&mut window, "Indexes");
    assert!(shows(&window, "Follows: 1 member,"));
    window.state_mut().spawn(Follows(chief));
    window.run();
    assert!(shows(&window, "Follows: 2 members"));
}

#[test]
fn an_index_is_searched_by_key() {
    let mut world = World::new();
    world.spawn_batch([3, 8, 3].map(Health));
    world.lookup::<Health, Entity>();
    let mut window = open(world);
    click(&mut window, "Indexes");
    click(&mut window, "Health: 3 members");
    enter(&mut window, "Health", "300");
    assert!(shows(&window, "wrong value for `Health`"));
    enter(&mut window, "Health", "3");
    assert!(shows(&window, "2 found") && !shows(&window, "2v1"));
    click(&mut window, "3v1");
    assert!(shows(&window, "Entity 3v1"));
}

#[test]
fn a_spatial_index_is_searched_around_a_point() {
    #[derive(Component)]
    #[index(spatial)]
    struct Spot(i16, i16);
    let mut world = World::new();
    world.spawn_batch([Spot(3, 4), Spot(30, 40)]);
    world.lookup::<Spot, Entity>();
    let mut window = open(world);
    for text in ["Indexes", "Spot: 2 members", "Search"] {
        click(&mut window, text);
    }
    assert!(shows(&window, "1 found"));
    enter(&mut window, "radius", "50");
    assert!(shows(&window, "2 found"));
}

#[test]
fn schedules_show_their_stages_and_times() {
    fn heal(_: &mut Health) {}
    fn count(_: &Health) {}
    let mut world = World::new();
    world.spawn(Health(1));
    world.add_systems((heal, count));
    let mut window = open(world);
    click(&mut window, "Schedules");
    assert!(shows(&window, "stage 2") && shows(&window, "heal") && !shows(&window, " ms"));
    window.state_mut().tick().unwrap();
    window.run();
    assert!(shows(&window, " ms"));
}

#[test]
fn of_a_million_entities_only_the_rows_in_view_are_drawn() {
    let mut world = World::new();
    world.spawn_batch((0..1_000_000).map(|_| Health(1)));
    let mut window = open(world);
    assert!(shows(&window, "1000000 entities"));
    assert!((20..60).contains(&window.query_all_by_label_contains("v1").count()));

    // The list is made over several frames, and its end is reached by scrolling.
    window.run_steps(32);
    window.hover_at(egui::pos2(200.0, 300.0));
    let (unit, phase, modifiers) =
        (egui::MouseWheelUnit::Point, egui::TouchPhase::Move, Modifiers::NONE);
    window.event(egui::Event::MouseWheel {
        unit,
        delta: egui::vec2(0.0, -1e9),
        phase,
        modifiers,
        source: egui::MouseWheelSource::Unknown,
    });
    window.run_steps(8);
    assert!(shows(&window, "1000000v1"));
}

#[test]
fn a_filter_shows_its_count() {
    let mut world = World::new();
    world.spawn_batch([Health(1), Health(2)]);
    world.spawn(());
    let mut window = open(world);
    window.get_by_role(Role::ComboBox).click();
    window.run();
    window.get_by_label("Health").click();
    window.run();
    assert!(shows(&window, "2 of 3 entities"));
}

#[test]
fn an_entity_that_is_picked_outside_is_scrolled_to() {
    let mut world = World::new();
    let all = world.spawn_batch((0..500).map(|_| Health(1))).to_vec();
    world.set_parent(all[3], all[400]).unwrap();
    let mut inspector = Inspector::default();
    inspector.select(all[3]);
    let mut window = Harness::new_ui_state(move |ui, world| _ = inspector.ui(ui, world), world);
    window.run();
    assert!(shows(&window, "Parent") && shows(&window, "402v1"));
    assert!(
        window
            .get_all_by_role(Role::Button)
            .any(|row| row.accesskit_node().label().is_some_and(|label| label.starts_with("4v1")))
    );
}

#[test]
fn an_index_shows_its_groups_and_totals() {
    #[derive(Component)]
    struct Team(u8);
    #[index(key = Team, sum = Health)]
    struct Strength;
    let mut world = World::new();
    world
        .spawn_batch([(7, 10), (8, 1), (7, 20)].map(|(team, health)| (Team(team), Health(health))));
    world.lookup::<Strength, Entity>();
    let mut window = open(world);
    for text in ["Indexes", "Strength: 3 members", "Groups"] {
        click(&mut window, text);
    }
    assert!(shows(&window, "2 groups") && shows(&window, "8: 1 member, Health 1 in all"));
    click(&mut window, "7: 2 members");
    assert!(shows(&window, "2 found, Health 30 in all") && shows(&window, "3v1"));
}

#[test]
fn each_kind_of_entity_is_told_apart_and_one_is_disabled_and_enabled() {
    #[derive(Component)]
    #[component(label)]
    struct Name(&'static str);

    let mut world = World::new();
    let (ada, cave) = (world.spawn(Name("Ada")), world.spawn(()));
    let hat = world.spawn_child(ada, ()).unwrap();
    world.insert(ada, Friend(cave)).unwrap();
    world.spawn(Transient);
    let _chunk = world.unload([cave]).unwrap();
    let mut window = open(world);
    assert!(shows(&window, "[transient]"));
    click(&mut window, "1v1 \"Ada\"");
    for (button, expected) in [("Disable", true), ("Enable", false)] {
        window.get_by_role_and_label(Role::Button, button).click();
        window.run();
        assert_eq!(window.state().has::<Disabled>(hat), expected);
        assert_eq!(shows(&window, "[disabled]"), expected);
    }
    click(&mut window, "show");
    assert!(shows(&window, "Entity 2v1 [unloaded]"));
}
