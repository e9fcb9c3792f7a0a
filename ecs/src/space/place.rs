//! Points and boxes.

use super::float::Float;
use crate::key::Coordinates;

/// A point in `D` dimensions if it has one corner, and a box if it has two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place<F, const D: usize, const CORNERS: usize>(pub [[F; D]; CORNERS]);

pub(crate) type Bounds<F, const D: usize> = Place<F, D, 2>;

impl<F: Float, const D: usize, const C: usize> Place<F, D, C> {
    pub(crate) const ORIGIN: Self = Self([[F::ZERO; D]; C]);

    #[inline]
    pub(crate) fn of(coordinates: &Coordinates) -> Self {
        let mut place = Self::ORIGIN;
        for (coordinate, &value) in place.0.as_flattened_mut().iter_mut().zip(&coordinates.values) {
            // Adding zero turns -0 into +0.
            *coordinate = F::rounded(value) + F::ZERO;
        }
        place
    }

    /// As keys are: every NaN is one value.
    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        let pairs = self.0.as_flattened().iter().zip(other.0.as_flattened());
        pairs.fold(true, |same, (&one, &other)| {
            same & ((one == other) | (one.is_nan() & other.is_nan()))
        })
    }

    #[inline]
    pub fn min(&self) -> [F; D] {
        self.0[0]
    }

    #[inline]
    pub fn max(&self) -> [F; D] {
        self.0[C - 1]
    }

    /// It holds no NaN, and is not inside out.
    #[inline]
    pub fn is_proper(&self) -> bool {
        self.touches(self)
    }

    #[inline(always)]
    pub fn touches<const O: usize>(&self, other: &Place<F, D, O>) -> bool {
        let mut touches = true;
        for axis in 0..D {
            touches &= (self.0[0][axis] <= other.0[O - 1][axis])
                & (other.0[0][axis] <= self.0[C - 1][axis]);
        }
        touches
    }

    /// Whether it holds the other with room on every side.
    #[inline]
    pub fn surrounds<const O: usize>(&self, other: &Place<F, D, O>) -> bool {
        (0..D).fold(true, |so_far, axis| {
            so_far & (self.min()[axis] < other.min()[axis]) & (other.max()[axis] < self.max()[axis])
        })
    }

    /// Rounding never reverses an order, so the result for a box is never above that for a place
    /// inside it. That is why a search can skip boxes and still be exact.
    #[inline(always)]
    pub fn squared_distance<const O: usize>(&self, other: &Place<F, D, O>) -> F {
        let mut sum = -F::ZERO;
        for axis in 0..D {
            let ahead = self.0[0][axis] - other.0[O - 1][axis];
            let behind = other.0[0][axis] - self.0[C - 1][axis];
            let gap =
                if C == 1 && O == 1 { ahead } else { F::ZERO.at_least(ahead).at_least(behind) };
            sum = sum + gap * gap;
        }
        sum
    }
}
