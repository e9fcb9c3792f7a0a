//! Between the map and the screen.

use crate::rules::map::SIZE;
use egui::{Pos2, Rect, Response};
use glam::Vec2;

#[derive(Clone, Copy)]
pub struct Camera {
    pub screen: Rect,
    centre: Vec2,
    /// At 1 the whole map is in view.
    zoom: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { screen: Rect::ZERO, centre: SIZE / 2.0, zoom: 1.0 }
    }
}

impl Camera {
    /// Points to a tile.
    pub fn scale(self) -> f32 {
        (self.screen.width() / SIZE.x).min(self.screen.height() / SIZE.y).max(0.1) * self.zoom
    }

    pub fn to_screen(self, place: Vec2) -> Pos2 {
        self.screen.center() + egui::Vec2::from(((place - self.centre) * self.scale()).to_array())
    }

    pub fn to_map(self, point: Pos2) -> Vec2 {
        self.centre + Vec2::from(<[f32; 2]>::from(point - self.screen.center())) / self.scale()
    }

    /// The wheel zooms about the pointer, and dragging with the right or the middle button pans.
    pub fn steer(&mut self, view: &Response) {
        self.screen = view.rect;
        let Some(pointer) = view.hover_pos() else { return };
        let panned = view.dragged() && !view.dragged_by(egui::PointerButton::Primary);
        let grabbed = self.to_map(if panned { pointer - view.drag_delta() } else { pointer });
        let zoom = view
            .ctx
            .input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp());
        self.zoom = (self.zoom * zoom).clamp(1.0, 12.0);
        self.centre += grabbed - self.to_map(pointer);
        let margin = SIZE / (2.0 * self.zoom);
        self.centre = self.centre.clamp(margin, SIZE - margin);
    }
}
