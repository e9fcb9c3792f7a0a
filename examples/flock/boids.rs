//! The simulation. Lengths are in units of how far a boid sees, and times are in ticks.

use ecs::prelude::*;
use glam::Vec2;
use std::f32::consts::TAU;

/// How far a boid sees.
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

/// Boids by place. No system keeps this up to date: the world does.
#[index(key = Pos, spatial)]
pub struct Near;

/// Reynolds's three rules: fly as your neighbours do, stay with them, and do not crowd them.
#[system(parallel, order = Near)]
fn steer(pos: &Pos, vel: &Vel, steering: &mut Steering, boids: Lookup<Near, (&Pos, &Vel)>) {
    let (mut seen, mut pull, mut push) = (0.0, Vec2::ZERO, Vec2::ZERO);
    for (other, other_vel) in boids.near(pos, SIGHT) {
        let offset = other.0 - pos.0;
        let crowding = (1.0 - offset.length_squared() / PERSONAL_SPACE.powi(2)).max(0.0);
        seen += 1.0;
        pull += (other_vel.0 - vel.0) * ALIGNMENT + offset * COHESION;
        push -= offset * crowding * SEPARATION;
    }
    // A boid finds itself too, which neither pulls nor pushes.
    seen -= 1.0;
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
