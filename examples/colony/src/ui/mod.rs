//! The game on a screen. It knows egui, and nothing of windows or browsers.

mod camera;
mod canvas;
mod draw;
mod selection;
mod timeline;

use crate::Result;
use crate::rules::economy::Stock;
use crate::rules::map::{Kind, Roster, SIZE, Team};
use crate::rules::{empty_world, new_game};
use canvas::Canvas;
use ecs::Tick;
use ecs::prelude::*;
use ecs_egui::Inspector;
use egui::{Button, CentralPanel, Context, Frame, Key, Panel, Rect, RichText, Sense, Slider, Ui};
use selection::Selected;
use timeline::Timeline;

const HINT: &str =
    "Click or drag to select, right-click to send. Scroll to zoom, right-drag to pan.";

/// Where a platform keeps the saved game.
pub trait SaveSlot {
    /// Replaces it, or fails and leaves it as it was.
    fn write(&self, file: &[u8]) -> Result;
    /// What was written last.
    fn read(&self) -> Result<Vec<u8>>;
}

/// The game, its controls and the inspector.
pub struct App {
    world: World,
    timeline: Timeline,
    paused: bool,
    inspector: Inspector,
    inspected: Option<Entity>,
    slot: Box<dyn SaveSlot>,
    /// What the player last did, or why it failed.
    news: std::result::Result<&'static str, String>,
}

impl App {
    /// A new game, of which `steps` have been played.
    pub fn new(
        context: &Context,
        slot: Box<dyn SaveSlot>,
        seed: u64,
        steps: usize,
    ) -> Result<Self> {
        context.set_theme(egui::Theme::Dark);
        context.global_style_mut(|style| {
            style.visuals.panel_fill = egui::Color32::from_rgb(22, 27, 34)
        });
        let mut world = new_game(seed)?;
        draw::add_to(&mut world, context);
        let mut timeline = Timeline::new(&world, 0)?;
        (0..steps).try_for_each(|_| timeline.step(&mut world))?;
        let inspector = Inspector::default();
        Ok(Self {
            world,
            timeline,
            paused: false,
            inspector,
            inspected: None,
            slot,
            news: Ok(HINT),
        })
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
        let outcomes = [
            self.play(ui),
            Panel::right("inspector").default_size(380.0).show(ui, |ui| self.inspect(ui)).inner,
            Panel::top("score").show(ui, |ui| ui.horizontal(|ui| self.score(ui)).inner).inner,
            Panel::bottom("controls").show(ui, |ui| self.controls(ui)).inner,
            CentralPanel::no_frame()
                .frame(Frame::NONE.fill(draw::GROUND))
                .show(ui, |ui| self.map(ui))
                .inner,
        ];
        if let Err(error) = outcomes.into_iter().collect::<Result>() {
            self.news = Err(error.to_string());
        }
    }

    fn play(&mut self, ui: &Ui) -> Result {
        self.paused ^=
            !ui.egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(Key::Space));
        if self.paused {
            return Ok(());
        }
        ui.request_repaint();
        self.timeline.pass(&mut self.world, ui.input(|input| input.stable_dt))
    }

    fn inspect(&mut self, ui: &mut Ui) -> Result {
        ui.add_space(4.0);
        let shown = self.inspector.ui(ui, &mut self.world);
        if std::mem::replace(&mut self.inspected, shown.selected) != shown.selected
            && let Some(entity) =
                shown.selected.filter(|&entity| !self.world.has::<Selected>(entity))
        {
            selection::select(&mut self.world, vec![entity])?;
        }
        if shown.edited { self.timeline.branch(&self.world) } else { Ok(()) }
    }

    fn score(&self, ui: &mut Ui) -> Result {
        ui.set_min_height(30.0);
        let roster = self.world.lookup::<Roster, Entity>();
        let stock = self.world.resource::<Stock>().ok_or("the game has no `Stock`")?;
        for team in Team::BOTH {
            let units = roster.find((team, ..Kind::Outpost)).count();
            let outposts = roster.find((team, Kind::Outpost)).count();
            ui.label(RichText::new(format!("{team:?}")).heading().color(draw::color(team)));
            ui.monospace(format!("{units:>5} units {outposts:>3} outposts"));
            ui.monospace(
                RichText::new(format!("{:>6} crystals   ", stock.0[team as usize]))
                    .color(draw::CRYSTAL),
            );
        }
        ui.weak(format!(
            "{} selected",
            self.world.query_filtered::<Entity, With<Selected>>().len()
        ));
        Ok(())
    }

    fn controls(&mut self, ui: &mut Ui) -> Result {
        ui.add_space(6.0);
        let mut step = self.timeline.now();
        let (save, load) = ui
            .horizontal(|ui| {
                let button =
                    |ui: &mut Ui, text| ui.add_sized([56.0, 22.0], Button::new(text)).clicked();
                self.paused ^= button(ui, if self.paused { "Play" } else { "Pause" });
                let clicked = (button(ui, "Save"), button(ui, "Load"));
                ui.spacing_mut().slider_width = (ui.available_width() - 100.0).max(40.0);
                let slider = Slider::new(&mut step, self.timeline.reach()).smart_aim(false);
                ui.add(slider.trailing_fill(true).text("step"));
                clicked
            })
            .inner;
        match &self.news {
            Ok(news) => ui.weak(*news),
            Err(error) => ui.colored_label(ui.visuals().error_fg_color, error),
        };
        if step != self.timeline.now() {
            self.paused = true;
            self.timeline.go_to(&mut self.world, step)?;
        } else if save {
            self.save()?;
        } else if load {
            self.load(ui.ctx())?;
        }
        Ok(())
    }

    fn save(&mut self) -> Result {
        let mut file = Vec::new();
        self.world.save_as(Format::Binary, &mut file)?;
        self.slot.write(&file)?;
        self.news = Ok("Saved.");
        Ok(())
    }

    fn load(&mut self, context: &Context) -> Result {
        let mut world = empty_world()?;
        world.load_as(Format::Binary, &self.slot.read()?[..])?;
        let now = world.resource::<Tick>().ok_or("the saved world is no game of colony")?.0;
        draw::add_to(&mut world, context);
        self.timeline = Timeline::new(&world, now)?;
        (self.world, self.news) = (world, Ok("Loaded."));
        Ok(())
    }

    fn map(&mut self, ui: &mut Ui) -> Result {
        let (view, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
        view.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, "Map"));
        self.canvas()?.camera.steer(&view);
        let camera = self.canvas()?.camera;
        let edge = Rect::from_two_pos(camera.to_screen(glam::Vec2::ZERO), camera.to_screen(SIZE));
        painter.rect_filled(edge, 4.0, egui::Color32::from_white_alpha(3));
        self.world.run(draw::Draw)?;
        painter.add(self.canvas()?.finish());

        if let Some(units) = selection::picked(&self.world, &view, camera, &painter) {
            if let Some(&first) = units.first() {
                self.inspector.select(first);
            }
            selection::select(&mut self.world, units)?;
        }
        if let Some(pointer) = view.interact_pointer_pos().filter(|_| view.secondary_clicked()) {
            selection::send_to(&mut self.world, camera.to_map(pointer))?;
            self.timeline.branch(&self.world)?;
        }
        Ok(())
    }

    fn canvas(&self) -> Result<RefMut<'_, Canvas>> {
        Ok(self.world.resource_mut().ok_or("the game has no `Canvas`")?)
    }
}
