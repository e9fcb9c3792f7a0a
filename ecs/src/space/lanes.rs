//! Places side by side, an array for each coordinate, so that one instruction tests several.
//!
//! Every loop here has a fixed length and no branch, which is what lets the compiler use vectors.
//! All that such a loop calls is `inline(always)`: with `Place::touches` left to the compiler,
//! `Overlaps` in three dimensions took ten times as long. A debug build has no vectors to gain,
//! so there only what is called for each lane is.

#![allow(
    clippy::needless_range_loop,
    reason = "an index keeps the loops plain enough to vectorise"
)]

use super::float::{Bits, Float};
use super::place::{Bounds, Place};
use crate::support::top_bits;

/// The most entries in a leaf or a node.
pub(super) const LANES: usize = 64;

/// A set of lanes. As an iterator it gives them up, lowest first.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mask(pub u64);

impl Mask {
    /// The lanes below `count`.
    #[inline]
    pub fn first(count: usize) -> Self {
        Self(!u64::MAX.unbounded_shl(count as u32))
    }

    /// The lanes that pass.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(passes: impl Fn(usize) -> bool) -> Self {
        let mut flags = [0; LANES];
        for lane in 0..LANES {
            flags[lane] = if passes(lane) { u8::MAX } else { 0 };
        }
        Self::of_flags(&flags)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of_flags(flags: &[u8; LANES]) -> Self {
        let mut mask = 0;
        for (at, flags) in flags.as_chunks().0.iter().enumerate() {
            mask |= u64::from(top_bits(flags)) << (16 * at);
        }
        Self(mask)
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Any lane, if it is empty.
    #[inline]
    pub fn lowest(self) -> usize {
        self.0.trailing_zeros() as usize % LANES
    }

    /// The first lane, if it is empty.
    #[inline]
    pub fn highest(self) -> usize {
        (self.0 | 1).ilog2() as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl std::ops::BitAnd for Mask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Iterator for Mask {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lane as usize)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lanes<'a, F, const D: usize, const C: usize> {
    arrays: [[&'a [F; LANES]; D]; C],
    /// The later lanes hold anything.
    pub len: usize,
}

impl<'a, F: Float, const D: usize, const C: usize> Lanes<'a, F, D, C> {
    /// Each array starts `stride` after the last.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(coordinates: &'a [F], stride: usize, len: usize) -> Self {
        let coordinates = &coordinates[..C * D * LANES];
        let array = |start: usize| coordinates[start..].first_chunk().expect("it is long enough");
        let mut arrays = [[array(0); D]; C];
        for (number, start) in arrays.as_flattened_mut().iter_mut().enumerate() {
            *start = array(number * stride);
        }
        Self { arrays, len }
    }

    #[inline]
    pub fn as_boxes(self) -> Lanes<'a, F, D, 2> {
        Lanes { arrays: [self.arrays[0], self.arrays[C - 1]], len: self.len }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Place<F, D, C> {
        let mut place = [[F::ZERO; D]; C];
        for (corner, point) in place.iter_mut().enumerate() {
            for (axis, coordinate) in point.iter_mut().enumerate() {
                *coordinate = self.arrays[corner][axis][lane];
            }
        }
        Place(place)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn select(&self, region: &impl Region<F, D>) -> Mask {
        Mask::of(
            #[inline(always)]
            |lane| region.reaches(&self.get(lane)),
        ) & Mask::first(self.len)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bounds(&self) -> Bounds<F, D> {
        let mut bounds = [[F::ZERO; D]; 2];
        for axis in 0..D {
            bounds[0][axis] =
                F::from_ordered(self.least(|lane| self.arrays[0][axis][lane].ordered()));
            bounds[1][axis] =
                F::from_ordered(!self.least(|lane| !self.arrays[C - 1][axis][lane].ordered()));
        }
        Place(bounds)
    }

    /// For each lane, all ones if it is not in use.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unused<B: Bits>(&self) -> &'static [B; LANES] {
        B::STEP.as_flattened()[LANES - self.len..].first_chunk().expect("it is long enough")
    }

    /// The least value of the lanes in use.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn least<B: Bits>(&self, value: impl Fn(usize) -> B) -> B {
        let unused = self.unused::<B>();
        least(|lane| value(lane) | unused[lane])
    }

    /// The bits of each lane's measure. All ones if it is not in use.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn measures(&self, metric: &impl Metric<F, D>) -> [F::Bits; LANES] {
        let (mut measures, unused) = ([F::Bits::MAX; LANES], self.unused::<F::Bits>());
        for lane in 0..LANES {
            measures[lane] = metric.measure(&self.get(lane)).bits() | unused[lane];
        }
        measures
    }
}

/// The least of all lanes' values. Only that of integers can be found with vectors.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn least<B: Bits>(value: impl Fn(usize) -> B) -> B {
    let mut least = B::MAX;
    for lane in 0..LANES {
        least = least.min(value(lane));
    }
    least
}

/// The lane that a tie has among these, or would have, once they are in order.
#[inline]
pub(super) fn count_below(ties: &[u32], tie: u32) -> usize {
    ties.iter().map(|&listed| u32::from(listed < tie)).sum::<u32>() as usize
}

/// How far places are from something, for searches that give the closest first.
pub trait Metric<F, const D: usize>: Copy {
    /// At least +0, and no more for a box than for a place inside it. NaN if it is never reached.
    fn measure<const C: usize>(&self, place: &Place<F, D, C>) -> F;

    /// The greatest measure that is found. Nothing is, if this is negative or NaN.
    fn limit(&self) -> F;

    /// The distance that a measure stands for.
    fn distance(measure: F) -> F;
}

/// Where a search looks.
pub trait Region<F, const D: usize>: Copy {
    type Hull: Region<F, D>;

    /// If it reaches a place, it reaches every box around that place.
    fn reaches<const C: usize>(&self, place: &Place<F, D, C>) -> bool;

    /// A region that reaches all that this one does, and is quicker to test against boxes.
    fn hull(&self) -> Self::Hull;
}
