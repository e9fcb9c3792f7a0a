//! Draws each boid as a streak of light, coloured by its heading.

use crate::boids::{Pos, Sky, Vel};
use ecs::prelude::*;
use glam::{Vec2, Vec3};
use std::{f32::consts::TAU, io};

const WIDTH: u32 = 1920;
const HEIGHT: u32 = 1080;
const NIGHT: Vec3 = Vec3::new(0.02, 0.025, 0.06);
/// How much more than the sky is shown, since boids overshoot its edge.
const MARGIN: f32 = 1.16;
/// The length of a streak, in pixels.
const STREAK: u8 = 8;
const BRIGHTNESS: f32 = 0.8;

/// The light that has fallen on each pixel, row by row.
pub struct Picture(Vec<Vec3>);

pub fn draw(world: &World) -> Picture {
    let sky = world.resource::<Sky>().expect("a world of boids has a sky");
    let centre = Vec2::new(WIDTH as f32, HEIGHT as f32) / 2.0;
    let scale = centre / (sky.corner * MARGIN);

    let mut picture = Picture(vec![NIGHT; (WIDTH * HEIGHT) as usize]);
    for (pos, vel) in &world.query::<(&Pos, &Vel)>() {
        let (head, heading) = (centre + pos.0 * scale, vel.0.normalize());
        let colour = hue(heading.to_angle()) * BRIGHTNESS;
        for behind in (0..STREAK).map(f32::from) {
            picture.shine(head - heading * behind, colour * (1.0 - behind / f32::from(STREAK)));
        }
    }
    picture
}

/// The colour at an angle on the colour wheel.
fn hue(angle: f32) -> Vec3 {
    Vec3::new(0.0, 1.0, 2.0).map(|third| 0.55 + 0.45 * (angle - third * TAU / 3.0).cos()).powf(1.5)
}

impl Picture {
    fn shine(&mut self, at: Vec2, light: Vec3) {
        if (0.0..WIDTH as f32).contains(&at.x) && (0.0..HEIGHT as f32).contains(&at.y) {
            self.0[at.y as usize * WIDTH as usize + at.x as usize] += light;
        }
    }

    pub fn write_png(&self, file: impl io::Write) -> io::Result<()> {
        // As on film, more light adds less and less, so dense flocks keep their detail.
        let expose = |light: f32| (255.0 * (1.0 - (-light).exp())) as u8;
        let bytes: Vec<u8> = self.0.iter().flat_map(|pixel| pixel.to_array().map(expose)).collect();

        let mut encoder = png::Encoder::new(file, WIDTH, HEIGHT);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        Ok(writer.finish()?)
    }
}
