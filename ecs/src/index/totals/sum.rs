//! A sum without rounding, from which an amount can be taken out again.

use crate::key::Number;

/// An amount's bits are those of an `i64`, a `u64` or an `f64`.
#[derive(Clone, Copy)]
pub(super) enum AmountKind {
    Signed,
    Unsigned,
    Float,
}

impl AmountKind {
    #[inline]
    pub fn of(number: Number) -> Self {
        match number {
            Number::F32 | Number::F64 => Self::Float,
            Number::U64 => Self::Unsigned,
            _ => Self::Signed,
        }
    }
}

/// It has room for 2^31 amounts, which is as many as an index has entries.
#[derive(Clone, Default)]
pub struct Sum {
    /// With `low`, a number of 192 bits in units of 2^-96. It takes all integers, and the floats from
    /// 2^-44 to 2^64.
    high: i128,
    low: u64,
    /// The other floats, by their exponents: pairs of a place and a digit that is not zero.
    #[allow(clippy::box_collection, reason = "it is nearly always absent")]
    far: Option<Box<Vec<(usize, i128)>>>,
}

/// A digit counts 2^(32 * place - 1088). It takes no carries, so it may be far over 2^32.
const PLACES: usize = 70;
const PLACE_OF_LOW: usize = 31;
/// These places count what is no number.
const NAN: usize = PLACES;
const INFINITY: usize = PLACES + 1;
const NEG_INFINITY: usize = PLACES + 2;

impl Sum {
    /// `times` is 1 or -1.
    #[inline(always)]
    pub(super) fn add_amount(&mut self, kind: AmountKind, amount: u64, times: i64) {
        let whole = match kind {
            AmountKind::Signed => i128::from(amount.cast_signed()),
            AmountKind::Unsigned => i128::from(amount),
            AmountKind::Float => return self.add_float(amount, times),
        };
        self.high = self.high.wrapping_add((whole * i128::from(times)) << 32);
    }

    #[inline(always)]
    fn add_float(&mut self, bits: u64, times: i64) {
        // Most `f32`s, and all whole numbers, need no more than `high`.
        let scaled = f64::from_bits(bits) * power_of_two(32);
        if scaled.abs() < power_of_two(62) && scaled as i64 as f64 == scaled {
            self.high = self.high.wrapping_add((scaled as i64 * times).into());
            return;
        }
        let exponent = (bits >> 52) as u32 & 0x7FF;
        let digits = (bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52).cast_signed();
        let digits = digits * ((bits.cast_signed() >> 63) | 1) * times;
        match exponent.wrapping_sub(1075 - 96) {
            shift @ 0..64 => {
                self.add_near(i128::from(digits >> 1 >> (63 - shift)), (digits << shift) as u64)
            }
            shift @ 64..108 => self.add_near(i128::from(digits) << (shift - 64), 0),
            _ => self.add_far_float(f64::from_bits(bits), exponent, digits, times),
        }
    }

    #[inline(always)]
    fn add_near(&mut self, high: i128, low: u64) {
        let carry;
        (self.low, carry) = self.low.overflowing_add(low);
        self.high = self.high.wrapping_add(high).wrapping_add(carry.into());
    }

    #[cold]
    fn add_far_float(&mut self, amount: f64, exponent: u32, digits: i64, times: i64) {
        let position = exponent.max(1) as usize + 1088 - 1075;
        match amount {
            f64::INFINITY => self.add_far(INFINITY, times.into()),
            f64::NEG_INFINITY => self.add_far(NEG_INFINITY, times.into()),
            _ if amount.is_nan() => self.add_far(NAN, times.into()),
            _ => self.add_far(position / 32, i128::from(digits) << (position % 32)),
        }
    }

    #[cold]
    fn add_far(&mut self, place: usize, digit: i128) {
        let far = self.far.get_or_insert_default();
        match far.iter().position(|known| known.0 == place) {
            Some(at) if far[at].1 == -digit => _ = far.swap_remove(at),
            Some(at) => far[at].1 += digit,
            None => far.push((place, digit)),
        }
        self.far.take_if(|far| far.is_empty());
    }

    /// `times` is 1 or -1.
    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self, times: i64) {
        match times {
            1 => self.add_near(other.high, other.low),
            _ => self.add_near(
                (!other.high).wrapping_add((other.low == 0).into()),
                other.low.wrapping_neg(),
            ),
        }
        if let Some(far) = &other.far {
            far.iter().for_each(|&(place, digit)| self.add_far(place, digit * i128::from(times)));
        }
    }

    /// Of integers.
    #[inline]
    pub(crate) fn whole(&self) -> i128 {
        self.high >> 32
    }

    /// The nearest float. Where low bits are cut off, a one in their place keeps a tie from looking exact.
    #[inline]
    pub(crate) fn rounded(&self) -> f64 {
        let (top, exponent) = match (&self.far, i64::try_from(self.high)) {
            (Some(far), _) => return self.rounded_with(far),
            (None, Ok(high)) if self.low == 0 => return high as f64 * power_of_two(-32),
            (None, Ok(high)) => (i128::from(high) << 64 | i128::from(self.low), -96),
            (None, Err(_)) => (self.high | i128::from(self.low != 0), -32),
        };
        // The processor converts 64 bits, and for more there is only a slow call.
        let spare = (top ^ top >> 127).leading_zeros() - 1;
        let top = top << spare;
        ((top >> 64) as i64 | i64::from(top as u64 != 0)) as f64
            * power_of_two(exponent + 64 - spare as i32)
    }

    #[cold]
    fn rounded_with(&self, far: &[(usize, i128)]) -> f64 {
        let mut digits = [0; NEG_INFINITY + 1];
        far.iter().for_each(|&(place, digit)| digits[place] = digit);
        match digits[NAN..] {
            [0, 0, 0] => {}
            [0, _, 0] => return f64::INFINITY,
            [0, 0, _] => return f64::NEG_INFINITY,
            _ => return f64::NAN,
        }
        digits[PLACE_OF_LOW] += i128::from(self.low);
        digits[PLACE_OF_LOW + 2] += i128::from(self.high as u64);
        digits[PLACE_OF_LOW + 4] += self.high >> 64;
        let mut carry = 0;
        for digit in &mut digits[..PLACES] {
            (carry, *digit) = ((carry + *digit) >> 32, (carry + *digit) & 0xFFFF_FFFF);
        }
        let (mut top, mut place) = (carry, PLACES);
        while place > 0 && top.unsigned_abs() < 1 << 64 {
            place -= 1;
            top = top << 32 | digits[place];
        }
        top |= i128::from(digits[..place].iter().any(|&digit| digit != 0));
        // In two steps, as the whole factor may be no float.
        let half = power_of_two(16 * place as i32 - 544);
        top as f64 * half * half
    }
}

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Some entries: how many, and the sum of their amounts.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub count: u32,
    pub sum: Sum,
}

impl Tally {
    #[inline(always)]
    pub fn count_in(&mut self, kind: AmountKind, amount: u64) {
        self.count += 1;
        self.sum.add_amount(kind, amount, 1);
    }

    /// `times` is 1 or -1.
    #[inline(always)]
    pub fn add(&mut self, other: &Self, times: i64) {
        self.count = self.count.wrapping_add(other.count.wrapping_mul(times as u32));
        self.sum.add(&other.sum, times);
    }
}
