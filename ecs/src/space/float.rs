//! The two types that places are stored and measured in.

use std::fmt::Debug;
use std::ops::{Add, BitOr, Div, Mul, Neg, Not, Sub};

/// `f32` or `f64`.
pub trait Float:
    Copy
    + Debug
    + Default
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Send
    + Sync
    + 'static
{
    type Bits: Bits;

    const ZERO: Self;
    const MAX: Self;
    const INFINITY: Self;
    const MIN_POSITIVE: Self;
    const NAN: Self;

    fn rounded(value: f64) -> Self;
    /// Those of numbers from +0 to infinity order as the numbers do, and come before any NaN's.
    fn bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
    /// Bits that order as any numbers do.
    fn ordered(self) -> Self::Bits;
    fn from_ordered(bits: Self::Bits) -> Self;
    fn sqrt(self) -> Self;
    fn is_nan(self) -> bool;

    /// `self`, unless `other` is greater. Unlike `max` it is one instruction.
    #[inline]
    fn at_least(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// `self`, unless `other` is less.
    #[inline]
    fn at_most(self, other: Self) -> Self {
        if other < self { other } else { self }
    }
}

/// The unsigned integer that is as wide as a [`Float`].
pub trait Bits:
    Copy + Ord + Into<u64> + Not<Output = Self> + BitOr<Output = Self> + 'static
{
    const MAX: Self;
    /// Any 64 in a row are some zeros, and then all ones.
    const STEP: &[[Self; 64]; 2];

    /// The low bits.
    fn cut(bits: u64) -> Self;
}

macro_rules! floats {
    ($($float:ident $bits:ident),*) => {$(
        impl Bits for $bits {
            const MAX: Self = $bits::MAX;
            const STEP: &[[Self; 64]; 2] = &[[0; 64], [Self::MAX; 64]];

            #[inline]
            fn cut(bits: u64) -> Self {
                bits as Self
            }
        }

        impl Float for $float {
            type Bits = $bits;

            const ZERO: Self = 0.0;
            const MAX: Self = $float::MAX;
            const INFINITY: Self = $float::INFINITY;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const NAN: Self = $float::NAN;

            #[inline]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn bits(self) -> $bits {
                self.to_bits()
            }

            #[inline]
            fn from_bits(bits: $bits) -> Self {
                $float::from_bits(bits)
            }

            #[inline]
            fn ordered(self) -> $bits {
                let bits = self.to_bits();
                if self.is_sign_negative() { !bits } else { bits | !($bits::MAX >> 1) }
            }

            #[inline]
            fn from_ordered(bits: $bits) -> Self {
                $float::from_bits(if bits > $bits::MAX >> 1 { bits & $bits::MAX >> 1 } else { !bits })
            }

            #[inline]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }

            #[inline]
            fn sqrt(self) -> Self {
                $float::sqrt(self)
            }
        }
    )*};
}
floats!(f32 u32, f64 u64);
