//! A fixed step beside the frame, and a past to go back to.

use crate::Result;
use crate::rules::STEPS_PER_SECOND;
use ecs::prelude::*;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const STEPS_PER_SNAPSHOT: u64 = 15;
/// How far back the past reaches, however many snapshots the player's orders add to it.
const STEPS_KEPT: u64 = 40 * STEPS_PER_SECOND as u64;
/// A machine that cannot keep up plays more slowly, and still draws.
const MAX_STEPS_PER_FRAME: f32 = 3.0;

/// The steps between two snapshots are played again, as they always come out the same.
pub struct Timeline {
    snapshots: BTreeMap<u64, Snapshot>,
    now: u64,
    latest: u64,
    /// Steps that are due.
    owed: f32,
}

impl Timeline {
    pub fn new(world: &World, now: u64) -> Result<Self> {
        Ok(Self { snapshots: [(now, world.snapshot()?)].into(), now, latest: now, owed: 0.0 })
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    /// The steps that [`go_to`](Self::go_to) can reach.
    pub fn reach(&self) -> RangeInclusive<u64> {
        self.snapshots.keys().next().map_or(self.now, |&first| first)..=self.latest
    }

    /// Plays the steps that fall due in this much time.
    pub fn pass(&mut self, world: &mut World, seconds: f32) -> Result {
        self.owed = (self.owed + seconds * STEPS_PER_SECOND).min(MAX_STEPS_PER_FRAME);
        while self.owed >= 1.0 {
            self.owed -= 1.0;
            self.step(world)?;
        }
        Ok(())
    }

    pub fn step(&mut self, world: &mut World) -> Result {
        // A step that fails is still played to its end.
        let outcome = world.tick();
        self.now = self.now.saturating_add(1);
        if self.now > self.latest {
            self.latest = self.now;
            if self.now.is_multiple_of(STEPS_PER_SNAPSHOT) {
                self.remember(world)?;
            }
        } else if let Some(snapshot) = self.snapshots.get(&self.now) {
            // It may hold something that the player did.
            world.restore(snapshot)?;
        }
        Ok(outcome?)
    }

    pub fn go_to(&mut self, world: &mut World, step: u64) -> Result {
        let (&start, snapshot) =
            self.snapshots.range(..=step).next_back().ok_or("that step is forgotten")?;
        world.restore(snapshot)?;
        self.now = start;
        (start..step).try_for_each(|_| self.step(world))
    }

    /// The player has changed the world, so what came after is no longer its future.
    pub fn branch(&mut self, world: &World) -> Result {
        self.snapshots.split_off(&self.now);
        self.latest = self.now;
        self.remember(world)
    }

    fn remember(&mut self, world: &World) -> Result {
        self.snapshots.insert(self.now, world.snapshot()?);
        while self.snapshots.keys().nth(1).is_some_and(|&next| self.now - next >= STEPS_KEPT) {
            self.snapshots.pop_first();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_past_reaches_forty_seconds_back_with_an_order_at_every_step() -> Result {
        let mut world = World::new();
        let mut timeline = Timeline::new(&world, 0)?;
        for _ in 0..1500 {
            timeline.step(&mut world)?;
            world.spawn(());
            timeline.branch(&world)?;
        }
        assert_eq!(timeline.reach(), 300..=1500);
        timeline.go_to(&mut world, 300)?;
        assert_eq!(world.len(), 300);
        Ok(())
    }
}
