use crate::boids::{Near, Pos, SIGHT, Vel, scatter};
use ecs::prelude::*;
use glam::Vec2;

fn flown(boids: usize, ticks: u32, threads: usize) -> World {
    let mut world = scatter(boids);
    world.set_threads(threads);
    for _ in 0..ticks {
        world.tick().unwrap();
    }
    world
}

fn state(world: &World) -> Vec<(Entity, Vec2, Vec2)> {
    let boids = world.query::<(Entity, &Pos, &Vel)>();
    boids.iter().map(|(boid, pos, vel)| (boid, pos.0, vel.0)).collect()
}

#[test]
fn the_outcome_is_the_same_on_one_thread_and_two() {
    assert_eq!(state(&flown(4000, 10, 1)), state(&flown(4000, 10, 2)));
}

#[test]
fn neighbours_are_those_of_a_brute_force_search() {
    let world = flown(600, 30, 1);
    let boids = state(&world);
    let near = world.lookup::<Near, Entity>();

    let mut pairs = 0;
    for &(boid, pos, _) in &boids {
        let mut found: Vec<_> = near.near(pos, SIGHT).collect();
        found.sort();
        let in_sight = boids.iter().filter(|other| other.1.distance_squared(pos) <= SIGHT * SIGHT);
        assert_eq!(found, in_sight.map(|other| other.0).collect::<Vec<_>>(), "around boid {boid}");
        pairs += found.len() - 1;
    }
    assert!(pairs > boids.len(), "the boids are too far apart to test anything");
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut world = flown(2000, 50, 1);
    let allocations = allocation_counter::measure(|| {
        for _ in 0..10 {
            world.tick().unwrap();
        }
    });
    assert_eq!(allocations.count_total, 0);
}
