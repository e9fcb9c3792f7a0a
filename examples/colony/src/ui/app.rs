//! The screen of a game that is played here.

use super::news::News;
use super::selection::{self, Selected};
use super::timeline::Timeline;
use super::{draw, map, score, set_style};
use crate::rules::economy::Stock;
use crate::rules::map::SIZE;
use crate::rules::movement::Order;
use crate::{Result, SaveSlot};
use ecs::Tick;
use ecs::prelude::*;
use ecs_egui::Inspector;
use egui::{Button, Context, Event, Id, Key, Panel, Slider, Ui, UiBuilder};

/// In a window of less width, the inspector is folded until the player opens it.
const ROOMY: f32 = 1200.0;
/// In one of less than this, it stands under the map, and the slider under the buttons.
const NARROW: f32 = 760.0;

/// The game, its controls and the inspector.
pub struct App {
    world: World,
    timeline: Timeline,
    paused: bool,
    inspector: Inspector,
    inspected: Option<Entity>,
    /// Whether the player has opened or folded the inspector.
    wants_inspector: Option<bool>,
    /// The slider or its field, while it has the keyboard.
    step_field: Option<Id>,
    slot: Box<dyn SaveSlot>,
    news: News,
}

impl App {
    /// Shows a world that has the rules, once it has played `steps` more.
    pub fn new(
        context: &Context,
        slot: Box<dyn SaveSlot>,
        mut world: World,
        steps: usize,
    ) -> Result<Self> {
        set_style(context);
        draw::add_to(&mut world, context);
        let mut timeline = Timeline::new(&world, now(&world)?)?;
        (0..steps).try_for_each(|_| timeline.step(&mut world))?;
        let (paused, inspector, inspected, wants_inspector, step_field, news) = Default::default();
        Ok(Self {
            world,
            timeline,
            paused,
            inspector,
            inspected,
            wants_inspector,
            step_field,
            slot,
            news,
        })
    }

    /// The game.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Stops the game with a unit selected, for a picture.
    pub fn pose(&mut self) {
        self.paused = true;
        if let Some(unit) = selection::nearest(&self.world, SIZE / 2.0, f32::INFINITY) {
            self.inspector.select(unit);
        }
    }

    /// One frame.
    pub fn ui(&mut self, ui: &mut Ui) {
        let (width, space) = (ui.available_width(), self.take_space(ui));
        let is_open = self.wants_inspector.unwrap_or(width >= ROOMY);
        let outcomes = [
            Panel::top("score").show(ui, |ui| self.score(ui)).inner,
            Panel::bottom("controls")
                .show(ui, |ui| self.controls(ui, width < NARROW, is_open))
                .inner,
            // After the controls, as leaving the step field may pause the game too.
            self.play(ui, space),
            if is_open { self.inspect(ui, width < NARROW) } else { Ok(()) },
            self.map(ui),
        ];
        if let Err(error) = outcomes.into_iter().collect::<Result>() {
            self.news = News::failed(ui, error.to_string());
        }
    }

    /// Whether Space has just gone down. Unless text is being typed, no widget gets that key.
    fn take_space(&mut self, ui: &Ui) -> bool {
        if ui.text_edit_focused() && self.step_field.is_none() {
            return false;
        }
        let mut is_pressed = false;
        ui.input_mut(|input| {
            input.events.retain(|event| match event {
                Event::Key { key: Key::Space, pressed, repeat, .. } => {
                    is_pressed ^= *pressed && !repeat;
                    false
                }
                Event::Text(text) => text != " ",
                _ => true,
            })
        });
        if let Some(field) = self.step_field.filter(|_| is_pressed) {
            ui.memory_mut(|memory| memory.surrender_focus(field));
        }
        is_pressed
    }

    fn play(&mut self, ui: &Ui, toggle: bool) -> Result {
        self.paused ^= toggle;
        if toggle || !self.paused {
            ui.request_repaint();
        }
        if self.paused {
            return Ok(());
        }
        self.timeline.pass(&mut self.world, ui.input(|input| input.stable_dt))
    }

    fn inspect(&mut self, ui: &mut Ui, is_narrow: bool) -> Result {
        let panel = if is_narrow {
            Panel::bottom("inspector below").exact_size(ui.available_height() * 0.55)
        } else {
            Panel::right("inspector").default_size(380.0).max_size(ui.available_width() * 0.6)
        };
        let shown = panel.show(ui, |ui| {
            ui.add_space(4.0);
            // The inspector keeps its state under this id, whichever panel it is in.
            let scope = UiBuilder::new().scope_id(Id::unique("the inspector"));
            ui.scope_builder(scope, |ui| self.inspector.ui(ui, &mut self.world)).inner
        });
        let (selected, edited) = (shown.inner.selected, shown.inner.edited);
        if std::mem::replace(&mut self.inspected, selected) != selected
            && let Some(entity) = selected.filter(|&entity| !self.world.has::<Selected>(entity))
        {
            selection::select(&mut self.world, vec![entity])?;
        }
        if edited { self.timeline.branch(&self.world) } else { Ok(()) }
    }

    fn score(&self, ui: &mut Ui) -> Result {
        let stock = self.world.resource::<Stock>().ok_or("the game has no `Stock`")?;
        ui.horizontal_wrapped(|ui| score::ui(ui, &self.world, stock.0.map(Some)));
        Ok(())
    }

    fn controls(&mut self, ui: &mut Ui, is_narrow: bool, shows_inspector: bool) -> Result {
        ui.add_space(6.0);
        let mut step = self.timeline.now();
        let buttons = ui.horizontal(|ui| {
            let button =
                |ui: &mut Ui, text| ui.add_sized([56.0, 22.0], Button::new(text)).clicked();
            self.paused ^= button(ui, if self.paused { "Play" } else { "Pause" });
            let clicked = (button(ui, "Save"), button(ui, "Load"));
            if ui
                .add_sized([72.0, 22.0], Button::new("Inspector").selected(shows_inspector))
                .clicked()
            {
                self.wants_inspector = Some(!shows_inspector);
            }
            if !is_narrow {
                self.slider(ui, &mut step);
            }
            clicked
        });
        if is_narrow {
            self.slider(ui, &mut step);
        }
        self.news.ui(ui);
        let (save, load) = buttons.inner;
        if step != self.timeline.now() {
            self.paused = true;
            self.timeline.go_to(&mut self.world, step)?;
        } else if save {
            crate::save(&self.world, &*self.slot)?;
            self.news = News::done(ui, format!("Saved step {step}."));
        } else if load {
            self.load()?;
            self.news = News::done(ui, format!("Loaded step {}.", self.timeline.now()));
        }
        Ok(())
    }

    fn slider(&mut self, ui: &mut Ui, step: &mut u64) {
        ui.spacing_mut().slider_width = (ui.available_width() - 100.0).max(40.0);
        let slider = Slider::new(step, self.timeline.reach()).smart_aim(false);
        let slider = ui.add(slider.update_while_editing(false).trailing_fill(true).text("step"));
        // The game would run away from the number in the field.
        self.paused |= slider.gained_focus();
        self.step_field = slider.has_focus().then_some(slider.id);
    }

    /// The camera is in a transient resource, so it stays.
    fn load(&mut self) -> Result {
        let selected = selection::selected(&self.world);
        crate::load(&mut self.world, &*self.slot)?;
        (self.timeline, self.paused) = (Timeline::new(&self.world, now(&self.world)?)?, true);
        Ok(selection::select(&mut self.world, selected)?)
    }

    fn map(&mut self, ui: &mut Ui) -> Result {
        let gestures = map::ui(ui, &mut self.world)?;
        if let Some(unit) = gestures.picked {
            self.inspector.select(unit);
        }
        let Some((units, place)) = gestures.order else { return Ok(()) };
        for (unit, order) in Order::for_all(&units, place) {
            self.world.insert(unit, order)?;
        }
        self.timeline.branch(&self.world)
    }
}

fn now(world: &World) -> Result<u64> {
    Ok(world.resource::<Tick>().ok_or("the game has no `Tick`")?.0)
}
