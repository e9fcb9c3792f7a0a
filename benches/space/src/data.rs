//! The inputs, the same for every contender. Coordinates are multiples of 1/64, so that the
//! distances which decide a result are exact.

use crate::Spread;
use std::array::from_fn;

pub type Point<const D: usize> = [f32; D];

pub const SIGHT: f32 = 1.0;
pub const RAY_LENGTH: f32 = 200.0;

#[derive(Clone, Copy)]
pub struct Agent<const D: usize> {
    pub at: Point<D>,
    pub by: Point<D>,
    /// Half the side of its box, in the workloads that have boxes.
    pub half: f32,
    pub mass: u32,
}

pub(crate) fn mix(x: usize) -> u64 {
    let x = (x as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (x ^ (x >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// A point in a square or cube of this side.
fn within<const D: usize>(side: f32, seed: usize) -> Point<D> {
    from_fn(|axis| {
        (f32::from((mix(seed) >> (48 - 16 * axis)) as u16) / 65_536.0 * side * 64.0).floor() / 64.0
    })
}

/// The side of a square or cube that holds four of `n` agents to a unit.
pub fn side<const D: usize>(n: usize) -> f32 {
    if D == 2 { (n as f32 / 4.0).sqrt() } else { (n as f32 / 4.0).cbrt() }
}

pub fn agents<const D: usize>(n: usize, spread: Spread) -> Vec<Agent<D>> {
    let agent = |i: usize| {
        let at = match spread {
            Spread::Even => within(side::<D>(n), i),
            Spread::Clumped => {
                let home = within::<D>(20_000.0, n + i / 2 % 64);
                let offset = within::<D>(side::<D>(n / 64), i);
                from_fn(|axis| home[axis] + offset[axis])
            }
        };
        let by = within(0.5, i + 3 * n).map(|speed| speed - 0.25);
        Agent {
            at,
            by,
            half: if i.is_multiple_of(101) { 2.0 } else { 0.125 },
            mass: (i % 7 + 1) as u32,
        }
    };
    (0..n).map(agent).collect()
}

/// Agents pace: eight moves out, and eight back.
#[inline]
pub fn advance<const D: usize>(at: &mut Point<D>, by: Point<D>, moves: usize) {
    let sign = if (moves / 8).is_multiple_of(2) { 1.0 } else { -1.0 };
    *at = from_fn(|axis| at[axis] + by[axis] * sign);
}

/// The agents that move on this step, one in `one_in`, each with how often it has moved before.
pub fn movers(n: usize, one_in: usize, step: usize) -> impl Iterator<Item = (usize, usize)> {
    (step % one_in..n).step_by(one_in).map(move |i| (i, step / one_in))
}

/// 100 squares of side 8 or cubes of side 4, each with an agent's first place as its low corner.
pub fn regions<const D: usize>(agents: &[Agent<D>]) -> Vec<(Point<D>, Point<D>)> {
    let width = if D == 2 { 8.0 } else { 4.0 };
    (0..100)
        .map(|i| agents[mix(i) as usize % agents.len()].at)
        .map(|at| (at, at.map(|x| x + width)))
        .collect()
}

/// 1,000 origins outside every box, each with a unit direction into the crowd.
pub fn rays<const D: usize>(n: usize) -> Vec<(Point<D>, Point<D>)> {
    let ray = |i| {
        let angles = within::<D>(1.0, i + 7).map(|angle| angle - 0.493);
        let (yaw, pitch) = (angles[0], if D == 2 { 0.0 } else { angles[1] });
        let direction = [yaw.cos() * pitch.cos(), yaw.sin() * pitch.cos(), pitch.sin()];
        let mut origin = within(side::<D>(n), i).map(|x| x + 0.003);
        origin[0] = -8.0;
        (origin, from_fn(|axis| direction[axis]))
    };
    (0..1000).map(ray).collect()
}

impl<const D: usize> Agent<D> {
    #[inline]
    pub fn corners(&self) -> (Point<D>, Point<D>) {
        (self.at.map(|x| x - self.half), self.at.map(|x| x + self.half))
    }
}

#[inline]
pub fn squared<const D: usize>(a: Point<D>, b: Point<D>) -> f32 {
    (0..D).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum()
}

/// What a nearest neighbour adds to the checksum. Equally near ones add the same.
#[inline]
pub fn nearness<const D: usize>(a: Point<D>, b: Point<D>) -> u64 {
    (squared(a, b) * 4096.0) as u64
}

/// What a hit at this distance adds to the checksum. It is coarse, as contenders round differently.
#[inline]
pub fn hit(distance: f32) -> u64 {
    1 + u64::from(distance > 8.0) + u64::from(distance > 9.0)
}

/// A step in which every agent moves, and then `count` gives the checksum.
pub fn all_move<const D: usize>(
    n: usize,
    spread: Spread,
    mut count: impl FnMut(&[Agent<D>]) -> u64 + 'static,
) -> Option<crate::Step> {
    let (mut agents, mut step) = (agents(n, spread), 0);
    Some(Box::new(move || {
        agents.iter_mut().for_each(|agent| advance(&mut agent.at, agent.by, step));
        step += 1;
        count(&agents)
    }))
}
