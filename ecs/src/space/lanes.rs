//! Places side by side, an array for each coordinate, so that one instruction tests several.
//!
//! Every loop here has a fixed length and no branch, which is what lets the compiler use vectors.
//! All that such a loop calls is `inline(always)`: with `Place::touches` left to the compiler,
//! `Overlaps` in three dimensions took ten times as long.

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
    #[inline(always)]
    pub fn of(passes: impl Fn(usize) -> bool) -> Self {
        let mut flags = [0; LANES];
        for (lane, flag) in flags.iter_mut().enumerate() {
            *flag = if passes(lane) { u8::MAX } else { 0 };
        }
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
    coordinates: &'a [F],
    /// From one coordinate's array to the next.
    stride: usize,
    /// The later lanes hold anything.
    pub len: usize,
}

impl<'a, F: Float, const D: usize, const C: usize> Lanes<'a, F, D, C> {
    #[inline(always)]
    pub fn new(coordinates: &'a [F], stride: usize, len: usize) -> Self {
        Self { coordinates: &coordinates[..C * D * LANES], stride, len }
    }

    #[inline(always)]
    fn array(&self, corner: usize, axis: usize) -> &'a [F; LANES] {
        self.coordinates[(corner * D + axis) * self.stride..]
            .first_chunk()
            .expect("it is long enough")
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Place<F, D, C> {
        let mut place = [[F::ZERO; D]; C];
        for (corner, own) in place.iter_mut().enumerate() {
            for (axis, own) in own.iter_mut().enumerate() {
                *own = self.array(corner, axis)[lane];
            }
        }
        Place(place)
    }

    #[inline(always)]
    pub fn select(&self, region: &impl Region<F, D>) -> Mask {
        Mask::of(
            #[inline(always)]
            |lane| region.reaches(&self.get(lane)),
        ) & Mask::first(self.len)
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds<F, D> {
        let mut bounds = [[F::ZERO; D]; 2];
        for axis in 0..D {
            bounds[0][axis] =
                F::from_ordered(self.least(|lane| self.array(0, axis)[lane].ordered()));
            bounds[1][axis] =
                F::from_ordered(!self.least(|lane| !self.array(C - 1, axis)[lane].ordered()));
        }
        Place(bounds)
    }

    /// For each lane, all ones if it is not in use.
    #[inline(always)]
    pub fn unused<B: Bits>(&self) -> &'static [B; LANES] {
        B::STEP.as_flattened()[LANES - self.len..].first_chunk().expect("it is long enough")
    }

    /// The least of the lanes' values. Only that of integers can be found with vectors.
    #[inline(always)]
    pub fn least<B: Bits>(&self, value: impl Fn(usize) -> B) -> B {
        let (mut least, unused) = (B::MAX, self.unused::<B>());
        for lane in 0..LANES {
            let value = value(lane);
            least = least.min(value | unused[lane]);
        }
        least
    }
}

/// Where a search looks.
pub trait Region<F, const D: usize>: Copy {
    type Hull: Region<F, D>;

    /// If it reaches a place, it reaches every box around that place.
    fn reaches<const C: usize>(&self, place: &Place<F, D, C>) -> bool;

    /// A region that reaches all that this one does, and is quicker to test against boxes.
    fn hull(&self) -> Self::Hull;
}
