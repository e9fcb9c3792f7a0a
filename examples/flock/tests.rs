use crate::boids::{Grid, Pos, SIGHT, Vel, for_each_neighbour, scatter};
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
    let grid = world.lookup::<Grid, (&Pos, &Vel)>();
    let by_offset =
        |a: &(Vec2, Vec2), b: &(Vec2, Vec2)| a.0.x.total_cmp(&b.0.x).then(a.0.y.total_cmp(&b.0.y));

    let mut pairs = 0;
    for &(boid, pos, _) in &boids {
        let mut found = Vec::new();
        for_each_neighbour(&grid, &Pos(pos), |offset, vel| found.push((offset, vel.0)));
        let mut expected: Vec<_> = boids
            .iter()
            .filter(|&&(other, at, _)| other != boid && at.distance_squared(pos) < SIGHT * SIGHT)
            .map(|&(_, at, vel)| (at - pos, vel))
            .collect();
        found.sort_by(by_offset);
        expected.sort_by(by_offset);
        assert_eq!(found, expected, "around boid {boid}");
        pairs += found.len();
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
