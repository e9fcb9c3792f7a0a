//! How the map looks at the first step.

use super::economy::{Deposit, POPULATION, Stock, needed};
use super::map::{Kind, Pos, SIZE, Team, anywhere};
use super::prefabs::Prefabs;
use ecs::prelude::*;
use fastrand::Rng;
use glam::{Vec2, vec2};

const WORKERS: usize = POPULATION / 4;
/// A regiment is a square of this many soldiers to a side.
const RANKS: usize = 10;

/// Gives each colony its outposts, crystal fields, workers and regiments.
pub(super) fn settle(world: &mut World, prefabs: &Prefabs, dice: &mut Rng) {
    world.insert_resource(Stock([2000; 2]));
    for team in Team::BOTH {
        let outposts = grid(2, 6).map(|cell| vec2(14.0, 10.0) + cell * vec2(30.0, 31.0));
        let outposts: Vec<_> =
            outposts.map(|at| team.home(anywhere(dice, at, at + 16.0))).collect();
        for &outpost in &outposts {
            prefabs.order(Kind::Outpost, team, outpost.floor() + 0.5)(world);
            for _ in 0..2 {
                let field = anywhere(dice, outpost - 14.0, outpost + 14.0)
                    .clamp(Vec2::splat(5.0), SIZE - 5.0);
                world.spawn_batch(
                    (0..9).map(|_| (Pos(anywhere(dice, field - 4.0, field + 4.0)), Deposit::FULL)),
                );
            }
        }
        for &outpost in outposts.iter().cycle().take(WORKERS) {
            prefabs.order(Kind::Worker, team, anywhere(dice, outpost - 9.0, outpost + 9.0))(world);
        }
        let regiments = grid(5, 15).map(|cell| vec2(108.0, 3.0) + cell * vec2(-11.0, 12.5));
        for corner in regiments {
            let corner = anywhere(dice, corner, corner + 2.0);
            for place in grid(RANKS, RANKS).map(|cell| corner + cell * 0.85) {
                let kind = needed(dice, WORKERS);
                prefabs.order(kind, team, team.home(anywhere(dice, place, place + 0.1)))(world);
            }
        }
    }
}

fn grid(columns: usize, rows: usize) -> impl Iterator<Item = Vec2> {
    (0..columns * rows).map(move |at| vec2((at % columns) as f32, (at / columns) as f32))
}
