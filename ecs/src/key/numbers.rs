//! Key values that are a few numbers of one type, which makes them amounts, points or boxes.

use super::{Facts, Sink, Value};

/// A type that an amount can have. Coordinates can have all but the integers of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Number {
    F32,
    F64,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    I64,
    U64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arrangement {
    /// A number, a struct or a tuple.
    Fields,
    /// An array or a glam vector.
    Vector,
    Box,
}

/// What a value is made of. A box has so many numbers in each corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Numbers {
    pub number: Number,
    pub count: u8,
    pub form: Arrangement,
}

impl Numbers {
    pub const fn one(number: Number) -> Self {
        Self { number, count: 1, form: Arrangement::Fields }
    }

    pub const fn is_box(self) -> bool {
        matches!(self.form, Arrangement::Box)
    }

    pub const fn corners(self) -> usize {
        1 + self.is_box() as usize
    }

    pub const fn is_place(self) -> bool {
        matches!(self.count, 2 | 3) && !matches!(self.number, Number::I64 | Number::U64)
    }

    /// Of a value that holds both.
    pub(super) const fn and(self, other: Self) -> Option<Self> {
        if self.number as u8 != other.number as u8 || self.is_box() || other.is_box() {
            return None;
        }
        Some(Self {
            count: self.count.saturating_add(other.count),
            form: Arrangement::Fields,
            ..self
        })
    }
}

impl Facts {
    /// If it is one number, which can be summed.
    pub(crate) const fn amount(self) -> Option<Number> {
        match self.numbers {
            Some(numbers) if numbers.count == 1 && !numbers.is_box() => Some(numbers.number),
            _ => None,
        }
    }
}

/// The numbers in a value, in order. Each of them fits an `f64` exactly.
#[derive(Clone, Copy, Default)]
pub struct Coordinates {
    pub(crate) values: [f64; 6],
    pub(crate) len: usize,
}

impl Coordinates {
    #[inline]
    fn push(&mut self, value: f64) {
        if let Some(next) = self.values.get_mut(self.len) {
            *next = value;
        }
        self.len += 1;
    }

    /// Adds a number, or those in tuples that nest at most so deep. `None` for anything else.
    pub(crate) fn extend(&mut self, value: &Value, depth: usize) -> Option<()> {
        match *value {
            Value::F64(value) => self.push(value),
            Value::I64(value) => self.push(value as f64),
            Value::U64(value) => self.push(value as f64),
            Value::Tuple(ref values) if depth > 0 => {
                values.iter().try_for_each(|value| self.extend(value, depth - 1))?;
            }
            _ => return None,
        }
        Some(())
    }
}

impl Sink for Coordinates {
    #[inline]
    fn bits(&mut self, _: u64, _: usize) {}

    #[inline]
    fn text(&mut self, _: &str) {}

    #[inline]
    fn number(&mut self, value: f64, _: u64, _: usize) {
        self.push(value);
    }
}
