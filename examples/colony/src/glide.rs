//! Smooth movement, from places that arrive now and then.

use ecs::prelude::*;
use glam::Vec2;

/// A unit that has stood still for longer than this many steps has only just set off.
const LONGEST_GAP: u64 = 8;

/// Where a client draws a unit. It trails the unit's `Pos`, which jumps with each packet.
#[derive(Component, Clone, Copy)]
#[component(transient)]
pub struct Glide {
    place: Vec2,
    goal: Vec2,
    /// The server's tick that `goal` is from.
    tick: u64,
    steps_left: f32,
}

impl Glide {
    /// At rest.
    pub fn new(place: Vec2, tick: u64) -> Self {
        Self { place, goal: place, tick, steps_left: 0.0 }
    }

    /// Where it is now.
    pub fn place(&self) -> Vec2 {
        self.place
    }

    /// Lets some time pass, on the way to where the unit was at the server's `tick`.
    pub fn follow(&mut self, goal: Vec2, tick: u64, steps: f32) {
        if goal != self.goal {
            // The next place is likely to take as long as this one did. It may be a step late.
            self.steps_left = (tick.saturating_sub(self.tick).min(LONGEST_GAP) + 1) as f32;
            (self.goal, self.tick) = (goal, tick);
        }
        self.place = if steps < self.steps_left {
            self.place.lerp(goal, steps / self.steps_left)
        } else {
            goal
        };
        self.steps_left -= steps;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_is_even_however_seldom_its_places_arrive_and_ends_at_the_last() {
        for gap in [1, 3, 8] {
            let mut glide = Glide::new(Vec2::ZERO, 0);
            // A tile in each step, and four frames.
            for frame in 0..400 {
                let (before, tick) = (glide.place(), frame / 4 / gap * gap);
                glide.follow(Vec2::X * tick as f32, tick, 0.25);
                let stride = glide.place().x - before.x;
                assert!(
                    frame < 100 || (0.24..0.26).contains(&stride),
                    "{stride} at a gap of {gap}"
                );
            }
            glide.follow(Vec2::X * 100.0, 100, 10.0);
            assert_eq!(glide.place(), Vec2::X * 100.0);
        }
    }
}
