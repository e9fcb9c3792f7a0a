//! The screen of a player whose game is on a server.

use super::canvas::{Canvas, Sprite};
use super::news::News;
use super::{draw, map, score, set_style};
use crate::Result;
use crate::online::{March, Player, Standing, sees};
use crate::rules::map::{SIZE, Team};
use crate::rules::units::Armies;
use ecs::prelude::*;
use egui::{Color32, Context, Panel, Ui};
use glam::vec2;
use std::time::Instant;

/// One colony, and what it sees.
pub struct Remote {
    player: Player,
    last_frame: Instant,
    news: News,
    /// Why the connection has ended. The last picture stays.
    end: Option<String>,
}

impl Remote {
    /// For a player that is joining.
    pub fn new(context: &Context, mut player: Player) -> Self {
        set_style(context);
        player.world.add_systems_to(draw::Draw, daylight);
        draw::add_to(&mut player.world, context);
        Self { player, last_frame: Instant::now(), news: News::default(), end: None }
    }

    /// Keeps up with the server. Call it before each frame, and while the window is hidden too.
    pub fn keep_up(&mut self, context: &Context) {
        if self.end.is_none() {
            let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
            self.end = self.player.frame(seconds.as_secs_f32()).err().map(|end| end.to_string());
            context.request_repaint();
        }
    }

    /// Whether its view has yet to arrive, and still may.
    pub fn is_joining(&self) -> bool {
        self.player.standing().is_none() && self.end.is_none()
    }

    /// One frame.
    pub fn ui(&mut self, ui: &mut Ui) {
        Panel::top("score").show(ui, |ui| ui.horizontal_wrapped(|ui| self.score(ui)));
        Panel::bottom("news").show(ui, |ui| match &self.end {
            Some(end) => {
                _ = ui.colored_label(ui.visuals().error_fg_color, format!("Offline: {end}"))
            }
            None => self.news.ui(ui),
        });
        if let Err(error) = self.map(ui) {
            self.news = News::failed(ui, error.to_string());
        }
    }

    fn score(&self, ui: &mut Ui) {
        let Some(Standing { team, step, crystals }) = self.player.standing() else {
            ui.heading(if self.is_joining() { "Joining…" } else { "Not joined" });
            return;
        };
        score::ui(ui, &self.player.world, Team::BOTH.map(|one| (one == team).then_some(crystals)));
        ui.colored_label(draw::color(team), format!("You play {team:?}, at step {}", step.0));
    }

    fn map(&mut self, ui: &mut Ui) -> Result {
        if let Some((units, to)) = map::ui(ui, &mut self.player.world)?.order {
            self.player.send(March { units: units.iter().map(|unit| unit.0).collect(), to });
        }
        Ok(())
    }
}

/// Lights the ground that the colony sees.
#[system]
fn daylight(standing: Option<Res<Standing>>, armies: Lookup<Armies>, mut canvas: ResMut<Canvas>) {
    const PATCH: f32 = 4.0;
    let Some(standing) = standing else { return };
    let patches = (SIZE / PATCH).as_uvec2();
    for at in 0..patches.element_product() {
        let place = (vec2((at % patches.x) as f32, (at / patches.x) as f32) + 0.5) * PATCH;
        if sees(&armies, standing.team, place) {
            canvas.sprite(Sprite::Glow, place, 5.0 * PATCH, Color32::from_rgb(5, 6, 7).additive());
        }
    }
}
