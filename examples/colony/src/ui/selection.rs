//! Picking units.

use super::camera::Camera;
use crate::rules::map::{Pos, Team};
use crate::rules::movement::Speed;
use crate::rules::units::Armies;
use ecs::prelude::*;
use egui::{Color32, Painter, PointerButton, Rect, Response, StrokeKind};
use glam::Vec2;

/// How far from a unit a click may be, in tiles.
const SLACK: f32 = 4.0;

/// It is no part of the game, so it is not saved, and stays through a rewind.
#[derive(Component)]
#[component(transient)]
pub struct Selected;

/// What a click or a dragged box has picked in this frame, if it ended one.
pub fn picked(
    world: &World,
    view: &Response,
    camera: Camera,
    painter: &Painter,
) -> Option<Vec<Entity>> {
    let pointer = view.interact_pointer_pos()?;
    if view.clicked() {
        return Some(nearest(world, camera.to_map(pointer), SLACK).into_iter().collect());
    }
    // egui forgets where the press was as soon as the button is up.
    if let Some(origin) = view.ctx.input(|input| input.pointer.press_origin()) {
        view.ctx.data_mut(|data| data.insert_temp(view.id, origin));
    }
    let dragged = Rect::from_two_pos(view.ctx.data(|data| data.get_temp(view.id))?, pointer);
    if view.dragged_by(PointerButton::Primary) {
        painter.rect(
            dragged,
            2.0,
            Color32::from_white_alpha(14),
            (1.0, Color32::WHITE),
            StrokeKind::Inside,
        );
    }
    let ended = view.drag_stopped_by(PointerButton::Primary);
    ended.then(|| in_box(world, camera.to_map(dragged.min), camera.to_map(dragged.max)))
}

pub fn nearest(world: &World, at: Vec2, within: f32) -> Option<Entity> {
    let armies = world.lookup::<Armies, Entity>();
    let of_each = Team::BOTH.map(|team| armies.among(team).nearest(at, within).next());
    of_each
        .into_iter()
        .flatten()
        .min_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, unit)| unit)
}

fn in_box(world: &World, min: Vec2, max: Vec2) -> Vec<Entity> {
    let armies = world.lookup::<Armies, Entity>();
    Team::BOTH.into_iter().flat_map(|team| armies.among(team).in_box(min, max)).collect()
}

/// Makes these the selected ones.
pub fn select(world: &mut World, units: Vec<Entity>) -> Result<(), RunError> {
    world.run_once(move |before: Query<Entity, With<Selected>>, mut commands: Commands| {
        before.iter().for_each(|unit| commands.remove::<Selected>(unit));
        units.iter().for_each(|&unit| commands.insert(unit, Selected));
    })
}

/// The selected ones.
pub fn selected(world: &World) -> Vec<Entity> {
    world.query_filtered::<Entity, With<Selected>>().iter().collect()
}

/// Those of them that take orders, and where they are. A client is told the `Speed` of its own units only.
pub fn sendable(world: &World) -> Vec<(Entity, Vec2)> {
    let units = world.query_filtered::<(Entity, &Pos), (With<Selected>, With<Speed>)>();
    units.iter().map(|(unit, pos)| (unit, pos.0)).collect()
}
