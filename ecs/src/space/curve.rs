//! The Z-order curve through all floating-point places, which needs no bounds and no cell size.
//!
//! A position on it is a string of bits: the signs of a point, then its coordinates' magnitudes as
//! fixed-point numbers, interleaved, then a tie. Those of negative coordinates are inverted, so a point
//! never comes before one that is nowhere greater.
//!
//! Positions with a common prefix make a **cell**,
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
        for (axis, (one, other)) in (0..).zip(self.point.into_iter().zip(other.point)) {
            let (is_greater, one, other) = (one > other, one.to_bits(), other.to_bits());
            let by_magnitude = Self::MAGNITUDES + fork(one, other) * Self::AXES + axis;
            first = first
                .min(2 * pick((one ^ other) < SIGN, by_magnitude, axis) + u32::from(is_greater));
        }
        first
    }
}

/// The least and the greatest magnitude of some positions, on each axis.
#[derive(Clone, Copy)]
pub(super) struct Extent<const D: usize> {
    low: [f64; D],
    high: [f64; D],
}

impl<const D: usize> Extent<D> {
    pub const EMPTY: Self = Self { low: [f64::INFINITY; D], high: [0.0; D] };

    #[inline]
    pub fn with(mut self, Position { point, .. }: Position<D>) -> Self {
        for (axis, value) in point.into_iter().enumerate() {
            self.low[axis] = self.low[axis].at_most(value.abs());
            self.high[axis] = self.high[axis].at_least(value.abs());
        }
        self
    }

    /// Whether the positions can differ only in their signs and ties.
    pub fn is_point(&self) -> bool {
        self.low == self.high
    }

    /// For the magnitudes from the first level at which any two differ.
    pub fn coder(&self) -> Coder<D> {
        let levels = (0..D).map(|axis| fork(self.low[axis].to_bits(), self.high[axis].to_bits()));
        let level = levels.fold(LEVELS - 1, u32::min);
        // The bit above that level is worth two to this power.
        let above = (LEVELS - level) as i32 + f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;
        let [width, scale] = [above, Coder::<D>::BITS as i32 - above].map(power_of_two);
        Coder { origin: self.low.map(|low| low - low % (width[0] * width[1])), scale }
    }
}

/// As two factors, since it may be out of range.
fn power_of_two(power: i32) -> [f64; 2] {
    [power / 2, power - power / 2]
        .map(|exponent| f64::from_bits(((exponent + f64::MAX_EXP - 1) as u64) << FRACTION))
}

/// Works out one piece of the positions of an [`Extent`]. None of its steps rounds.
pub(super) struct Coder<const D: usize> {
    /// What all the magnitudes have before the piece.
    origin: [f64; D],
    scale: [f64; 2],
}

impl<const D: usize> Coder<D> {
    /// How many bits of each magnitude a code has.
    const BITS: u32 = u32::BITS / D as u32 - 1;

    /// Each byte, with its bits `D` apart.
    const SPREAD: [u32; 256] = {
        let (mut table, mut byte) = ([0; 256], 1);
        while byte < table.len() {
            table[byte] = table[byte / 2] << D | byte as u32 & 1;
            byte += 1;
        }
        table
    };

    /// The signs, then the piece.
    #[inline]
    pub fn code(&self, position: &Position<D>) -> u32 {
        /// A whole number that is added to this shows in the low bits.
        const WHOLE: f64 = (1_u64 << FRACTION) as f64;
        let mut woven = 0;
        for (value, origin) in position.point.into_iter().zip(self.origin) {
            let scaled = (value.abs() - origin) * self.scale[0] * self.scale[1];
            // An infinite magnitude gives the last piece, which no other of its extent has.
            let scaled = f64::from((1 << Self::BITS) - 1).at_most(scaled);
            let nearest = scaled + WHOLE;
            let piece = nearest.to_bits() as usize - usize::from(nearest - WHOLE > scaled);
            let sign = 1 << Self::BITS;
            let bits = (piece ^ pick(value >= 0.0, sign, sign - 1)) & 0xFFFF;
            woven = woven << 1 | Self::SPREAD[bits >> 8] << (8 * D) | Self::SPREAD[bits & 0xFF];
        }
        woven << (u32::BITS % D as u32)
    }
}

/// How far the mantissa of a number with these bits is shifted in its magnitude.
#[inline]
fn shift(bits: u64) -> u32 {
    (((bits & !SIGN) >> FRACTION) as u32).saturating_sub(1)
}

/// The first level at which two numbers of one sign differ. If none does, one that is past any tie.
#[inline]
fn fork(one: u64, other: u64) -> u32 {
    let level = LEVELS - 1 - shift(one.max(other)) - ((one ^ other) | 1).ilog2().min(FRACTION);
    pick(one == other, 2 * LEVELS, level)
}
