//! The simulation. Lengths are in units of how far a boid sees, and times are in ticks.

use ecs::prelude::*;
use glam::Vec2;
use std::f32::consts::TAU;

/// How far a boid sees. It is also the side of a cell, so all that it sees is in nine cells.
pub const SIGHT: f32 = 1.0;
const PERSONAL_SPACE: f32 = 0.8;
const SPEED: f32 = 0.5;
const SKY_PER_BOID: f32 = 0.8;

// The strength of each urge.
const ALIGNMENT: f32 = 0.9;
const COHESION: f32 = 0.01;
const SEPARATION: f32 = 0.15;
const HOMING: f32 = 0.005;

#[derive(Component)]
pub struct Pos(pub Vec2);

#[derive(Component)]
pub struct Vel(pub Vec2);

/// The turn that a boid has decided on. It is apart from `Vel`, which its neighbours are reading.
#[derive(Component)]
struct Steering(Vec2);

/// Boids turn back once they are outside `-corner..corner`.
#[derive(Resource)]
pub struct Sky {
    pub corner: Vec2,
}

#[derive(Key)]
pub struct Cell(i32, i32);

impl From<&Pos> for Cell {
    fn from(pos: &Pos) -> Self {
        let cell = (pos.0 / SIGHT).floor();
        Cell(cell.x as i32, cell.y as i32)
    }
}

/// Boids by cell. No boid stores its cell, and no system keeps this up to date: the world does.
#[index(key = Pos as Cell)]
pub struct Grid;

/// Calls `visit` for each other boid in sight of `pos`, with the way to it and its velocity.
pub fn for_each_neighbour(
    grid: &Lookup<Grid, (&Pos, &Vel)>,
    pos: &Pos,
    mut visit: impl FnMut(Vec2, &Vel),
) {
    let Cell(x, y) = Cell::from(pos);
    for dy in [-1, 0, 1] {
        for dx in [-1, 0, 1] {
            for (other, vel) in grid.find(Cell(x + dx, y + dy)) {
                let offset = other.0 - pos.0;
                if offset != Vec2::ZERO && offset.length_squared() < SIGHT * SIGHT {
                    visit(offset, vel);
                }
            }
        }
    }
}

/// Reynolds's three rules: fly as your neighbours do, stay with them, and do not crowd them.
#[system(parallel)]
fn steer(pos: &Pos, vel: &Vel, steering: &mut Steering, grid: Lookup<Grid, (&Pos, &Vel)>) {
    let (mut seen, mut pull, mut push) = (0.0, Vec2::ZERO, Vec2::ZERO);
    for_each_neighbour(&grid, pos, |offset, other_vel| {
        let crowding = (1.0 - offset.length_squared() / PERSONAL_SPACE.powi(2)).max(0.0);
        seen += 1.0;
        pull += (other_vel.0 - vel.0) * ALIGNMENT + offset * COHESION;
        push -= offset * crowding * SEPARATION;
    });
    // Only the pull is an average, so the push wins in a crowd and no flock collapses to a point.
    steering.0 = pull / f32::max(seen, 1.0) + push;
}

#[system(parallel)]
fn fly(pos: &mut Pos, vel: &mut Vel, steering: &Steering, sky: Res<Sky>) {
    let way_home = pos.0.clamp(-sky.corner, sky.corner) - pos.0;
    vel.0 = (vel.0 + steering.0 + way_home * HOMING).normalize_or(Vec2::X) * SPEED;
    pos.0 += vel.0;
}

/// A world of `count` boids in random places, with random headings. It is the same every time.
pub fn scatter(count: usize) -> World {
    let shape = Vec2::new(16.0, 9.0);
    let size = shape * (count as f32 * SKY_PER_BOID / shape.element_product()).sqrt();
    let mut rng = fastrand::Rng::with_seed(1);

    let mut world = World::new();
    world.insert_resource(Sky { corner: size / 2.0 });
    world.spawn_batch((0..count).map(|_| {
        let pos = (Vec2::new(rng.f32(), rng.f32()) - 0.5) * size;
        let vel = Vec2::from_angle(rng.f32() * TAU) * SPEED;
        (Pos(pos), Vel(vel), Steering(Vec2::ZERO))
    }));
    world.add_systems((steer, fly));
    world
}
