//! The picture. Its schedule is transient: it runs once a frame, and a rewind leaves its systems alone.

use super::canvas::{Canvas, Sprite};
use super::selection::Selected;
use crate::glide::Glide;
use crate::rules::combat::{Hit, Target};
use crate::rules::economy::{Cargo, Deposit, Depot};
use crate::rules::map::{Kind, Pos, Team};
use crate::rules::movement::Order;
use crate::rules::status::{Burning, Chilled, Effect};
use ecs::Tick;
use ecs::prelude::*;
use egui::Color32;
use glam::Vec2;

pub const GROUND: Color32 = Color32::from_rgb(15, 21, 27);
pub const CRYSTAL: Color32 = Color32::from_rgb(110, 240, 170);
const FIRE: Color32 = Color32::from_rgb(255, 84, 40);
const FROST: Color32 = Color32::from_rgb(190, 170, 255);
pub const MARK: Color32 = Color32::from_rgb(255, 120, 220);

/// For how many steps a hit is seen.
const AFTERGLOW: u64 = 9;

pub fn color(team: Team) -> Color32 {
    match team {
        Team::Amber => Color32::from_rgb(255, 176, 59),
        Team::Azure => Color32::from_rgb(72, 178, 255),
    }
}

#[schedule(transient)]
pub struct Draw;

pub fn add_to(world: &mut World, context: &egui::Context) {
    world.insert_resource(Canvas::new(context));
    world.add_systems_to(Draw, (territory, deposits, units, outposts, hits, orders, selection));
}

#[system(with = Depot)]
fn territory(pos: &Pos, team: &Team, mut canvas: ResMut<Canvas>) {
    canvas.sprite(Sprite::Glow, pos.0, 70.0, color(*team).gamma_multiply(0.11).additive());
}

#[system]
fn deposits(pos: &Pos, deposit: &Deposit, mut canvas: ResMut<Canvas>) {
    let size = 1.2 + 1.3 * (deposit.0 as f32 / Deposit::FULL.0 as f32).min(2.0);
    canvas.sprite(Sprite::Glow, pos.0, size * 3.5, CRYSTAL.gamma_multiply(0.22).additive());
    canvas.sprite(Sprite::Diamond, pos.0, size, CRYSTAL);
}

#[system]
#[allow(clippy::too_many_arguments, reason = "they are a row's components")]
fn units(
    pos: &Pos,
    glide: Option<&Glide>,
    team: &Team,
    kind: &Kind,
    cargo: Option<&Cargo>,
    burning: Option<&Burning>,
    chilled: Option<&Chilled>,
    mut canvas: ResMut<Canvas>,
) {
    let own = color(*team);
    let (sprite, size, color) = match kind {
        Kind::Worker if cargo.is_some_and(|cargo| cargo.0 > 0) => {
            (Sprite::Disc, 0.62, CRYSTAL.gamma_multiply(0.7))
        }
        Kind::Worker => (Sprite::Disc, 0.62, own.gamma_multiply(0.55)),
        Kind::Spearman => (Sprite::Disc, 0.8, own),
        Kind::Archer => (Sprite::Diamond, 0.95, own.lerp_to_gamma(Color32::WHITE, 0.3)),
        Kind::Bomber => (Sprite::Square, 0.95, own.lerp_to_gamma(FIRE, 0.3)),
        Kind::Frostmage => (Sprite::Star, 1.4, own.lerp_to_gamma(Color32::WHITE, 0.7)),
        Kind::Outpost | Kind::Turret => return,
    };
    let color = burning.map(|_| FIRE).or(chilled.map(|_| FROST)).unwrap_or(color);
    canvas.sprite(sprite, place(pos, glide), size, color);
}

/// Where to draw a unit.
fn place(pos: &Pos, glide: Option<&Glide>) -> Vec2 {
    glide.map_or(pos.0, Glide::place)
}

#[system]
fn outposts(
    walls: Query<(&Pos, &Team), With<Depot>>,
    turrets: Query<(&Pos, &Team), With<Parent>>,
    mut canvas: ResMut<Canvas>,
) {
    for (pos, &team) in &walls {
        canvas.sprite(Sprite::Square, pos.0, 4.6, GROUND);
        canvas.sprite(Sprite::Square, pos.0, 3.7, color(team));
        canvas.sprite(Sprite::Square, pos.0, 2.5, GROUND);
        canvas.sprite(Sprite::Diamond, pos.0, 1.6, color(team));
    }
    for (pos, &team) in &turrets {
        canvas.sprite(Sprite::Disc, pos.0, 1.5, color(team).lerp_to_gamma(Color32::WHITE, 0.6));
    }
}

#[system]
fn hits(
    mut new: EventReader<Hit>,
    mut recent: Local<Vec<Hit>>,
    clock: Res<Tick>,
    mut canvas: ResMut<Canvas>,
) {
    recent.extend(new.read());
    // After a rewind, those of the future go too.
    recent.retain(|hit| (1..=AFTERGLOW).contains(&clock.0.wrapping_sub(hit.step)));
    for hit in recent.iter() {
        let age = clock.0.wrapping_sub(hit.step) as f32 / AFTERGLOW as f32;
        let light =
            |color: Color32, strength: f32| color.gamma_multiply(strength * (1.1 - age)).additive();
        canvas.streak(hit.from.lerp(hit.at, age), hit.at, light(color(hit.team), 0.3));
        if let Some(blast) = hit.weapon.blast {
            let color = if blast.effect == Effect::Fire { FIRE } else { FROST };
            canvas.sprite(Sprite::Glow, hit.at, blast.radius * 5.0, light(color, 0.22));
            canvas.sprite(
                Sprite::Ring,
                hit.at,
                blast.radius * (1.2 + 1.2 * age),
                light(color, 0.3),
            );
        }
    }
}

/// Marks where each unit has been sent, until it is there.
#[system]
fn orders(order: &Order, mut canvas: ResMut<Canvas>) {
    canvas.sprite(Sprite::Glow, order.0, 5.0, MARK.gamma_multiply(0.15).additive());
    canvas.sprite(Sprite::Star, order.0, 1.3, MARK);
}

#[system(with = Selected)]
fn selection(
    pos: &Pos,
    glide: Option<&Glide>,
    target: Option<&Target>,
    places: Query<&Pos>,
    mut canvas: ResMut<Canvas>,
) {
    let at = place(pos, glide);
    if let Some(enemy) = target.and_then(|target| places.get(target.0?).ok()) {
        canvas.streak(at, enemy.0, Color32::from_white_alpha(70));
    }
    canvas.sprite(Sprite::Ring, at, 1.35, Color32::WHITE);
}
