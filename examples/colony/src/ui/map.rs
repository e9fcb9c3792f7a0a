//! The map, and what the pointer does on it.

use super::canvas::Canvas;
use super::{draw, selection};
use crate::Result;
use crate::rules::map::SIZE;
use ecs::prelude::*;
use egui::{CentralPanel, Color32, Frame, Rect, Sense, Ui};
use glam::Vec2;

/// What the player has done in a frame.
#[derive(Default)]
pub struct Gestures {
    /// The first of the units that were selected.
    pub picked: Option<Entity>,
    /// Some units with their places, and where they are sent.
    pub order: Option<(Vec<(Entity, Vec2)>, Vec2)>,
}

/// Fills what the panels have left.
pub fn ui(ui: &mut Ui, world: &mut World) -> Result<Gestures> {
    let panel = CentralPanel::no_frame().frame(Frame::NONE.fill(draw::GROUND));
    panel.show(ui, |ui| contents(ui, world)).inner
}

fn contents(ui: &mut Ui, world: &mut World) -> Result<Gestures> {
    let (view, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
    view.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, "Map"));
    canvas(world)?.camera.steer(&view);
    let camera = canvas(world)?.camera;
    let edge = Rect::from_two_pos(camera.to_screen(Vec2::ZERO), camera.to_screen(SIZE));
    painter.rect_filled(edge, 4.0, Color32::from_white_alpha(3));
    world.run(draw::Draw)?;
    painter.add(canvas(world)?.finish());

    let mut gestures = Gestures::default();
    if let Some(units) = selection::picked(world, &view, camera, &painter) {
        gestures.picked = units.first().copied();
        selection::select(world, units)?;
    }
    if let Some(pointer) = view.interact_pointer_pos().filter(|_| view.secondary_clicked()) {
        let units = selection::sendable(world);
        gestures.order = (!units.is_empty()).then_some((units, camera.to_map(pointer)));
    }
    Ok(gestures)
}

fn canvas(world: &World) -> Result<RefMut<'_, Canvas>> {
    Ok(world.resource_mut().ok_or("the game has no `Canvas`")?)
}
