//! The Z-order curve through all floating-point places, which needs no bounds and no cell size.
//!
//! A position on it is a string of bits: the signs of a point, then its coordinates' magnitudes as
//! fixed-point numbers, interleaved, then a tie. Positions with a common prefix make a **cell**,
//! which is a box. The string is thousands of bits long, so only pieces of it are ever worked out.

use super::float::Float;
use crate::support::pick;

/// How many bits of a position come before a given one.
pub(super) type Depth = u32;

/// The bits of a magnitude, which holds any `f64` and infinity. They are its levels, from the top.
const LEVELS: u32 = 2100;
const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;
const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub(super) struct Position<const D: usize> {
    point: [f64; D],
    pub tie: u32,
}

impl<const D: usize> Position<D> {
    const AXES: u32 = D as u32;
    const MAGNITUDES: Depth = Self::AXES;
    const TIE: Depth = Self::MAGNITUDES + Self::AXES * LEVELS;
    /// How many bits of each magnitude a code has.
    const CODED: u32 = u32::BITS / Self::AXES - 1;

    /// Each byte, with its bits `D` apart.
    const SPREAD: [u32; 256] = {
        let (mut table, mut byte) = ([0; 256], 1);
        while byte < table.len() {
            table[byte] = table[byte / 2] << D | byte as u32 & 1;
            byte += 1;
        }
        table
    };

    /// The point holds no NaN, and no -0.
    #[inline]
    pub fn new<F: Float>(point: [F; D], tie: u32) -> Self {
        Self { point: std::array::from_fn(|axis| point[axis].into()), tie }
    }

    /// The first bit in which two positions differ. Past the end, if none does.
    #[inline]
    pub fn fork(&self, other: &Self) -> Depth {
        self.compare(other) / 2
    }

    #[inline]
    pub fn precedes(&self, other: &Self) -> bool {
        self.compare(other) & 1 == 0
    }

    /// Twice the fork, plus the bit that `self` has there.
    #[inline]
    fn compare(&self, other: &Self) -> u32 {
        let by_tie = Self::TIE + (self.tie ^ other.tie).leading_zeros();
        let mut first = 2 * by_tie + u32::from(self.tie > other.tie);
        for (axis, (own, other)) in (0..).zip(self.point.into_iter().zip(other.point)) {
            let (own, other) = (own.to_bits(), other.to_bits());
            let by_magnitude = 2 * (Self::MAGNITUDES + fork(own, other) * Self::AXES + axis)
                + u32::from(own > other);
            let by_sign = 2 * axis + u32::from(own < other);
            first = first.min(pick((own ^ other) < SIGN, by_magnitude, by_sign));
        }
        first
    }

    /// The first level at which the magnitudes of any two positions differ, if there is one.
    #[inline]
    pub fn first_level(positions: impl Iterator<Item = Self>) -> Option<u32> {
        let (mut low, mut high) = ([f64::INFINITY; D], [0.0; D]);
        for Self { point, .. } in positions {
            for axis in 0..D {
                low[axis] = low[axis].at_most(point[axis].abs());
                high[axis] = high[axis].at_least(point[axis].abs());
            }
        }
        let levels = (0..D).map(|axis| fork(low[axis].to_bits(), high[axis].to_bits()));
        levels.min().filter(|&level| level < LEVELS)
    }

    /// The signs, then the magnitudes from a level on.
    #[inline]
    pub fn code(&self, level: u32) -> u32 {
        self.point.iter().fold(0, |woven, &own| {
            let bits =
                usize::from(own >= 0.0) << Self::CODED | piece(own.to_bits(), level, Self::CODED);
            woven << 1 | Self::SPREAD[bits >> 8] << (8 * Self::AXES) | Self::SPREAD[bits & 0xFF]
        })
    }
}

/// How far the mantissa of a number with these bits is shifted in its magnitude.
#[inline]
fn shift(bits: u64) -> u32 {
    (((bits & !SIGN) >> FRACTION) as u32).saturating_sub(1)
}

/// `count` bits of a number's magnitude, from a level on.
#[inline]
fn piece(bits: u64, level: u32, count: u32) -> usize {
    let mantissa = (bits & !SIGN) - (u64::from(shift(bits)) << FRACTION);
    let below = LEVELS.wrapping_sub(level + count + shift(bits));
    let piece = mantissa.unbounded_shr(below) | mantissa.unbounded_shl(below.wrapping_neg());
    piece as usize & ((1 << count) - 1)
}

/// The first level at which two numbers of one sign differ. If none does, one that is past any tie.
#[inline]
fn fork(one: u64, other: u64) -> u32 {
    let level = LEVELS - 1 - shift(one.max(other)) - ((one ^ other) | 1).ilog2().min(FRACTION);
    pick(one == other, 2 * LEVELS, level)
}
