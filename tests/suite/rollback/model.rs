//! One world mispredicts and restores at random, and has transient components. Another does neither,
//! and takes no snapshot. They agree after every action.

use super::simulation::{act, world};
use super::{Draw, picture};
use crate::common::{count_from_env, list};
use ecs::prelude::*;
use fastrand::Rng;

const ACTIONS: usize = 120;

fn trial(seed: u64, threads: usize) {
    let mut rng = Rng::with_seed(seed);
    let actions = list((0..ACTIONS).map(|_| rng.u64(..)));
    let mut steady = world(1);
    let expected = list(actions.iter().map(|&action| act(&mut steady, action)));

    let mut world = world(threads);
    picture::module(&mut world);
    // How many of the right actions were done, or `None` after a wrong one.
    let mut done = Some(0);
    let mut snapshots: Vec<(Option<usize>, Snapshot)> = vec![(done, world.snapshot().unwrap())];
    while done != Some(ACTIONS) {
        match (rng.u32(0..20), done) {
            (0..3, _) => {
                snapshots.push((done, world.snapshot().unwrap()));
                if snapshots.len() > 6 {
                    let latest = (0..7).max_by_key(|&at| snapshots[at].0).unwrap();
                    snapshots.remove((latest + rng.usize(1..7)) % 7);
                }
            }
            (3, _) | (4..9, None) => {
                let (at, snapshot) = &snapshots[rng.usize(..snapshots.len())];
                world.restore(snapshot).unwrap();
                done = *at;
            }
            // Like any run, it takes the failures that were waiting for the next.
            (9 | 10, _) => done = world.run(Draw).ok().and(done),
            (11, None) => world.shrink_to_fit(),
            (12, _) | (_, None) => {
                act(&mut world, rng.u64(..));
                done = None;
            }
            (_, Some(at)) => {
                assert_eq!(act(&mut world, actions[at]), expected[at], "seed {seed}, action {at}");
                done = Some(at + 1);
            }
        }
        picture::check(&world);
    }
}

#[test]
fn a_world_that_rolls_back_agrees_with_one_that_does_not() {
    for seed in 0..count_from_env("ECS_ROLLBACK_TRIALS", 12) {
        trial(seed, 1 + seed as usize % 2);
    }
}
