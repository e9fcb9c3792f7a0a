//! One mesh for a whole frame, and the pictures that it is made of.

use super::camera::Camera;
use ecs::prelude::*;
use egui::{
    Color32, ColorImage, Context, Mesh, Rect, TextureFilter, TextureHandle, TextureOptions, pos2,
};
use glam::{Vec2, vec2};

/// The pixels to a side of a sprite.
const CELL: usize = 64;

#[derive(Clone, Copy)]
pub enum Sprite {
    Disc,
    Ring,
    Square,
    Diamond,
    Star,
    Glow,
}

impl Sprite {
    const ALL: [Self; 6] =
        [Self::Disc, Self::Ring, Self::Square, Self::Diamond, Self::Star, Self::Glow];

    /// How opaque it is at a point, both of whose coordinates are between -1 and 1.
    fn cover(self, at: Vec2) -> f32 {
        let within = |extent: f32| ((0.85 - extent) * 24.0).clamp(0.0, 1.0);
        match self {
            Self::Disc => within(at.length()),
            Self::Ring => within(at.length()) - within(at.length() + 0.16),
            Self::Square => within((at.abs() - 0.6).max(Vec2::ZERO).length() + 0.6),
            Self::Diamond => within(at.abs().element_sum()),
            Self::Star => within(at.abs().powf(0.65).element_sum() - 0.1),
            Self::Glow => (1.0 - at.length()).max(0.0).powi(2),
        }
    }

    fn uv(self) -> Rect {
        let edge = |cell: usize| cell as f32 / Self::ALL.len() as f32;
        Rect::from_min_max(pos2(edge(self as usize), 0.0), pos2(edge(self as usize + 1), 1.0))
    }
}

/// What the systems of the schedule `Draw` paint on.
#[derive(Resource)]
#[resource(transient)]
pub struct Canvas {
    pub camera: Camera,
    mesh: Mesh,
    sprites: TextureHandle,
}

impl Canvas {
    pub fn new(context: &Context) -> Self {
        let width = CELL * Sprite::ALL.len();
        let pixel = |at: usize| {
            let within = (vec2((at % CELL) as f32, (at / width) as f32) + 0.5) / CELL as f32;
            Color32::from_white_alpha(
                (Sprite::ALL[at % width / CELL].cover(within * 2.0 - 1.0) * 255.0) as u8,
            )
        };
        let image = ColorImage::new([width, CELL], (0..width * CELL).map(pixel).collect());
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(TextureFilter::Linear));
        let sprites = context.load_texture("sprites", image, options);
        Self { camera: Camera::default(), mesh: Mesh::with_texture(sprites.id()), sprites }
    }

    /// `size` is in tiles.
    pub fn sprite(&mut self, sprite: Sprite, at: Vec2, size: f32, color: Color32) {
        let size = egui::Vec2::splat(size * self.camera.scale());
        let rect = Rect::from_center_size(self.camera.to_screen(at), size);
        if rect.intersects(self.camera.screen) {
            self.mesh.add_rect_with_uv(rect, sprite.uv(), color);
        }
    }

    /// A line that brightens towards its end.
    pub fn streak(&mut self, from: Vec2, to: Vec2, color: Color32) {
        let (side, first) =
            ((to - from).normalize_or_zero().perp() * 0.16, self.mesh.vertices.len() as u32);
        for (at, color) in [(from, Color32::TRANSPARENT), (to + side, color), (to - side, color)] {
            let (pos, uv) = (self.camera.to_screen(at), Sprite::Disc.uv().center());
            self.mesh.vertices.push(egui::epaint::Vertex { pos, uv, color });
        }
        self.mesh.add_triangle(first, first + 1, first + 2);
    }

    /// Takes what has been painted.
    pub fn finish(&mut self) -> Mesh {
        std::mem::replace(&mut self.mesh, Mesh::with_texture(self.sprites.id()))
    }
}
