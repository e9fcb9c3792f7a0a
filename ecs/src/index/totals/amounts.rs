//! The contents of the index of amounts, which has only its mirror.

use crate::index::Layout;
use crate::index::contents::Contents;
use crate::index::key_columns::KeyRows;
use crate::index::table::{Member, Mirror};
use crate::key::Number;
use crate::support::Threads;

pub(crate) struct Amounts(Number);

impl Contents for Amounts {
    /// See `AmountKind`.
    type Key = u64;

    fn new(layout: Layout) -> Self {
        Self(layout.sum.expect("it is of a sum"))
    }

    /// An amount is read as a key part is, and decoded.
    #[inline]
    fn read(&mut self, rows: &KeyRows<'_>, amounts: &mut [u64]) {
        const SIGN: u64 = 1 << 63;
        #[inline]
        fn decode(amounts: &mut [u64], decode: impl Fn(u64) -> u64) {
            amounts.iter_mut().for_each(|amount| *amount = decode(*amount));
        }
        let unused = 64 - 8 * rows.encode(rows.parts(), 0, amounts) as u32;
        let float = |key: u64| key ^ ((!key).cast_signed() >> 63).cast_unsigned() >> 1 ^ SIGN;
        match self.0 {
            Number::F64 => decode(amounts, float),
            Number::F32 => decode(amounts, |key| {
                f64::from(f32::from_bits((float(key) >> 32) as u32)).to_bits()
            }),
            Number::U8 | Number::U16 | Number::U32 | Number::U64 => {
                decode(amounts, |key| key >> unused)
            }
            _ => decode(amounts, |key| ((key ^ SIGN).cast_signed() >> unused).cast_unsigned()),
        }
    }

    /// A changed amount is two changes, and costs about sixteen times as much as one that is counted anew.
    fn most_changes(&self, members: usize) -> usize {
        32 + members / 8
    }

    fn patch(&mut self, _: &Mirror<u64>, _: &[Member<u64>], _: &[Member<u64>]) {}

    fn rebuild(&mut self, _: &Mirror<u64>, _: Threads) {}

    fn shrink_to_fit(&mut self, _: &Mirror<u64>) {}

    fn bytes(&self) -> usize {
        0
    }
}
