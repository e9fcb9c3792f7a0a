//! The proof that rolling back is exact.

use crate::Result;
use ecs::prelude::*;

/// The furthest that a rollback goes, in steps.
const MAX_ROLLBACK: usize = 12;

/// Plays some steps. Now and then it restores a recent snapshot and plays the steps since again, each
/// of which must give the same checksum. Returns how many were played again.
pub fn play_with_rollbacks(world: &mut World, steps: usize, seed: u64) -> Result<usize> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let (mut played, mut replayed) = (0, 0);
    while played < steps {
        let start = world.snapshot()?;
        let stretch = dice.usize(1..=MAX_ROLLBACK).min(steps - played);
        let checksums = (0..stretch).map(|_| step(world)).collect::<Result<Vec<_>>>()?;
        // The first stretch is always played again, so that no game passes unchecked.
        if played == 0 || dice.bool() {
            world.restore(&start)?;
            for (number, checksum) in (played + 1..).zip(checksums) {
                if step(world)? != checksum {
                    return Err(
                        format!("step {number} differs after a rollback to step {played}").into()
                    );
                }
            }
            replayed += stretch;
        }
        played += stretch;
    }
    Ok(replayed)
}

fn step(world: &mut World) -> Result<u64> {
    world.tick()?;
    Ok(world.checksum()?)
}
