//! The questions that a tree answers.

use super::float::{Bits, Float};
use super::lanes::{Metric, Region};
use super::place::{Bounds, Place};

/// All that is within some distance of a place.
#[derive(Clone, Copy)]
pub struct Around<F, const D: usize, const C: usize> {
    place: Place<F, D, C>,
    /// NaN if nothing is.
    squared: F,
    /// No place that is further off along one axis is found, however its distance rounds.
    reach: F,
}

impl<F: Float, const D: usize, const C: usize> Around<F, D, C> {
    #[inline]
    pub(crate) fn new(place: Place<F, D, C>, radius: F) -> Self {
        let radius = if radius >= F::ZERO && place.is_proper() {
            radius
        } else {
            std::hint::cold_path();
            F::NAN
        };
        let reach = radius * F::rounded(1.0001) + F::MIN_POSITIVE.sqrt();
        Self { place, squared: radius * radius, reach }
    }

    /// As far around another place.
    #[inline]
    pub(super) fn moved<const O: usize>(&self, place: Place<F, D, O>) -> Around<F, D, O> {
        Around { place, squared: self.squared, reach: self.reach }
    }
}

impl<F: Float, const D: usize, const O: usize> Region<F, D> for Around<F, D, O> {
    type Hull = Touching<F, D>;

    #[inline(always)]
    fn reaches<const C: usize>(&self, place: &Place<F, D, C>) -> bool {
        self.measure(place) <= self.squared
    }

    #[inline]
    fn hull(&self) -> Touching<F, D> {
        let (mut min, mut max) = (self.place.min(), self.place.max());
        for (min, max) in min.iter_mut().zip(&mut max) {
            (*min, *max) = (*min - self.reach, *max + self.reach);
        }
        let everywhere = [[-F::INFINITY; D], [F::INFINITY; D]];
        Touching(Place(if self.squared == F::INFINITY {
            std::hint::cold_path();
            everywhere
        } else {
            [min, max]
        }))
    }
}

impl<F: Float, const D: usize, const O: usize> Metric<F, D> for Around<F, D, O> {
    #[inline(always)]
    fn measure<const C: usize>(&self, place: &Place<F, D, C>) -> F {
        place.squared_distance(&self.place)
    }

    #[inline]
    fn limit(&self) -> F {
        self.squared
    }

    /// Rounded up where a search with that radius would otherwise stop short.
    #[inline]
    fn distance(squared: F) -> F {
        let root = squared.sqrt();
        F::from_bits(F::Bits::cut(root.bits().into() + u64::from(root * root < squared)))
    }
}

/// All that touches a closed box.
#[derive(Clone, Copy)]
pub struct Touching<F, const D: usize>(Bounds<F, D>);

impl<F: Float, const D: usize> Touching<F, D> {
    #[inline]
    pub(crate) fn new(min: [F; D], max: [F; D]) -> Self {
        let bounds = Place([min, max]);
        Self(if bounds.is_proper() { bounds } else { Place([[F::NAN; D]; 2]) })
    }
}

impl<F: Float, const D: usize> Region<F, D> for Touching<F, D> {
    type Hull = Self;

    #[inline(always)]
    fn reaches<const C: usize>(&self, place: &Place<F, D, C>) -> bool {
        self.0.touches(place)
    }

    #[inline]
    fn hull(&self) -> Self {
        *self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Everywhere;

impl<F, const D: usize> Region<F, D> for Everywhere {
    type Hull = Self;

    #[inline]
    fn reaches<const C: usize>(&self, _: &Place<F, D, C>) -> bool {
        true
    }

    #[inline]
    fn hull(&self) -> Self {
        Self
    }
}

/// It measures to where it enters a box, in multiples of its direction.
#[derive(Clone, Copy)]
pub struct Ray<F, const D: usize> {
    origin: [F; D],
    direction: [F; D],
    length: F,
}

impl<F: Float, const D: usize> Ray<F, D> {
    #[inline]
    pub(crate) fn new(origin: [F; D], direction: [F; D], length: F) -> Self {
        let is_finite = origin.iter().chain(&direction).all(|&value| value.into().is_finite());
        // A box beside a ray that is parallel to it is entered at infinity, which must be too far.
        let length = if is_finite { length.at_most(F::MAX) } else { F::NAN };
        // Adding zero turns -0 into +0.
        Self { origin, direction: direction.map(|value| value + F::ZERO), length: length + F::ZERO }
    }
}

impl<F: Float, const D: usize> Metric<F, D> for Ray<F, D> {
    #[inline(always)]
    fn measure<const C: usize>(&self, place: &Place<F, D, C>) -> F {
        let (mut entry, mut exit) = (F::ZERO, F::INFINITY);
        for axis in 0..D {
            let (origin, direction) = (self.origin[axis], self.direction[axis]);
            let [to_min, to_max] =
                [place.min(), place.max()].map(|side| (side[axis] - origin) / direction);
            let (near, far) = if direction < F::ZERO { (to_max, to_min) } else { (to_min, to_max) };
            // A ray that runs along a side gives 0 / 0, which these pass over.
            (entry, exit) = (entry.at_least(near), exit.at_most(far));
        }
        if entry <= exit { entry } else { F::NAN }
    }

    #[inline]
    fn limit(&self) -> F {
        self.length
    }

    #[inline]
    fn distance(entry: F) -> F {
        entry
    }
}
