//! The screen, used as a player would use it.

use colony::rules::empty_world;
use colony::rules::map::{Kind, SIZE, Team};
use colony::rules::movement::Order;
use colony::rules::prefabs::Prefabs;
use colony::ui::App;
use colony::{Result, SaveSlot};
use ecs::Tick;
use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Shape, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::cell::RefCell;

struct Memory(RefCell<Vec<u8>>);

impl SaveSlot for Memory {
    fn write(&self, file: &[u8]) -> Result {
        self.0.replace(file.into());
        Ok(())
    }

    fn read(&self) -> Result<Vec<u8>> {
        Ok(self.0.borrow().clone())
    }
}

/// A frame is a quarter of a second.
struct Window(Harness<'static, Option<App>>);

impl Window {
    /// A paused game of one unit, in the middle of the map. Its slot holds a world that is no game.
    fn open(width: f32) -> Self {
        let start = |context: &egui::Context| -> Result<App> {
            let (mut world, mut file) = (empty_world()?, Vec::new());
            let prefabs = world.resource::<Prefabs>().unwrap().clone();
            prefabs.order(Kind::Archer, Team::Amber, SIZE / 2.0)(&mut world);
            ecs::World::new().save_as(ecs::Format::Binary, &mut file)?;
            App::new(context, Box::new(Memory(file.into())), world, 40)
        };
        let frame = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            app.get_or_insert_with(|| start(ui.ctx()).unwrap()).ui(ui)
        };
        let mut window =
            Self(Harness::builder().with_size([width, 800.0]).build_ui_state(frame, None));
        window.click("Pause");
        window
    }

    fn settle(&mut self) {
        self.0.run_steps(2);
    }

    fn click(&mut self, button: &str) {
        self.0.get_by_role_and_label(Role::Button, button).click();
        self.settle();
    }

    fn click_map(&mut self, offset: f32, button: PointerButton) {
        let pos = self.rect("Map").center() + vec2(offset, 0.0);
        self.0.event(Event::PointerMoved(pos));
        for pressed in [true, false] {
            self.0.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        }
        self.settle();
    }

    fn type_step(&mut self, step: u64) {
        self.0.get_by_role(Role::SpinButton).focus();
        self.settle();
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(step.to_string()));
        self.settle();
    }

    fn go_to(&mut self, step: u64) {
        self.type_step(step);
        self.press(Key::Enter);
    }

    fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.settle();
    }

    fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    fn rect(&self, text: &str) -> Rect {
        self.0.get_by_label_contains(text).rect()
    }

    fn world(&self) -> &ecs::World {
        self.0.state().as_ref().unwrap().world()
    }

    fn step(&self) -> u64 {
        self.world().resource::<Tick>().unwrap().0
    }

    /// The corners of all that is drawn on the map.
    fn picture(&self) -> Vec<Pos2> {
        let meshes = self.0.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Mesh(mesh) => Some(mesh.vertices.iter().map(|vertex| vertex.pos)),
            _ => None,
        });
        meshes.flatten().collect()
    }
}

#[test]
fn only_an_order_that_reaches_a_unit_starts_a_new_future() {
    let mut window = Window::open(1400.0);
    for (selects, latest) in [(false, 30), (true, 10)] {
        window.go_to(10);
        if selects {
            window.click_map(0.0, PointerButton::Primary);
        }
        window.click_map(100.0, PointerButton::Secondary);
        window.go_to(30);
        assert_eq!(window.step(), latest);
    }
}

#[test]
fn an_order_is_marked_until_the_unit_is_there() {
    let mut window = Window::open(1400.0);
    window.click_map(0.0, PointerButton::Primary);
    let (unmarked, place) = (window.picture().len(), window.rect("Map").center() + vec2(30.0, 0.0));
    let is_marked =
        |window: &Window| window.picture().iter().any(|corner| corner.distance(place) < 6.0);
    assert!(!is_marked(&window));
    window.click_map(30.0, PointerButton::Secondary);
    assert!(is_marked(&window));
    window.click("Play");
    window.0.run_steps(30);
    assert_eq!((window.world().query::<&Order>().len(), window.picture().len()), (0, unmarked));
}

#[test]
fn a_save_names_its_step_for_a_moment() {
    let mut window = Window::open(1400.0);
    window.click("Save");
    assert!(window.shows(&format!("Saved step {}.", window.step())));
    window.0.run_steps(16);
    assert!(!window.shows("Saved") && window.shows("Click or drag"));
}

#[test]
fn a_load_pauses_and_keeps_the_view_and_the_inspector() {
    let mut window = Window::open(1400.0);
    window.click_map(0.0, PointerButton::Primary);
    let whole_map = window.picture();
    window.0.event(Event::PointerMoved(window.rect("Map").center() + vec2(40.0, 20.0)));
    window.0.event(Event::Zoom(3.0));
    window.click("Indexes");
    window.0.get_by_label_contains("Roster").click();
    window.settle();
    let (step, zoomed) = (window.step(), window.picture());
    assert!(zoomed != whole_map && window.shows("Search"));

    window.click("Load");
    assert!(window.shows("no game of colony") && window.step() == step);
    for button in ["Save", "Play", "Load"] {
        window.click(button);
    }
    assert_eq!((window.step(), window.picture()), (step, zoomed));
    assert!(["Play", "Search", "1 selected"].iter().all(|text| window.shows(text)));
}

#[test]
fn a_small_window_wraps_the_score_and_folds_the_inspector() {
    for (width, is_open) in [(1400.0, true), (1024.0, false), (390.0, false)] {
        let mut window = Window::open(width);
        for is_open in [is_open, !is_open] {
            assert_eq!(window.shows("Schedules"), is_open);
            for text in ["Amber", "Azure", "selected", "Inspector", "Click or drag"] {
                assert!(window.rect(text).right() <= width, "{text} at {width}");
            }
            assert!(window.0.get_by_role(Role::SpinButton).rect().right() <= width);
            assert!(window.rect("Map").size().min_elem() > 250.0);
            window.click("Inspector");
        }
    }
}

#[test]
fn the_inspector_keeps_its_tab_when_it_moves_under_the_map() {
    let mut window = Window::open(1400.0);
    window.click("Indexes");
    window.0.set_size(vec2(390.0, 800.0));
    window.settle();
    window.click("Inspector");
    assert!(window.rect("Roster").top() > window.rect("Map").bottom());
}

#[test]
fn space_is_one_pause_however_long_it_is_held_and_whatever_was_used_last() {
    let uses: [fn(&mut Window); 5] = [
        |_| {},
        |window| window.go_to(20),
        |window| window.type_step(20),
        |window| window.0.get_by_role(Role::Slider).focus(),
        |window| window.0.get_by_label("Play").focus(),
    ];
    for used in uses {
        let mut window = Window::open(1400.0);
        used(&mut window);
        window.settle();
        for button in ["Pause", "Play"] {
            for _ in 0..4 {
                window.0.key_down(Key::Space);
                window.0.event(Event::Text(" ".into()));
                window.settle();
                assert!(window.shows(button));
            }
            window.0.key_up(Key::Space);
        }
    }
}
