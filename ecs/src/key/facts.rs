//! What is known of a key value at compile time.

use super::{Arrangement, Number, Numbers};

/// What the rules and the engine need to know of a key value, in a form that constants can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// Encoded bytes, if all values take the same number.
    pub(crate) width: Option<usize>,
    pub(crate) holds_string: bool,
    pub(crate) unordered: bool,
    pub(crate) set_or_map: bool,
    pub(crate) shared: bool,
    pub(crate) not_data: bool,
    /// Whether its encoding starts with that of a `Tick`, as `due` needs.
    pub(crate) starts_with_tick: bool,
    /// It has a field with `skip` or `with`, so its key does not show all of it.
    pub(crate) partial: bool,
    /// Of a derived type that is refused: the field to blame.
    pub(crate) field: Option<&'static str>,
    /// If it holds numbers of one type that coordinates can have, and nothing else.
    pub(crate) numbers: Option<Numbers>,
}

impl Facts {
    pub(crate) const STRING: Self = Self { width: None, holds_string: true, ..Self::fixed(0) };
    pub(crate) const SET_OR_MAP: Self = Self { set_or_map: true, ..Self::fixed(0) };
    pub(crate) const SHARED: Self = Self { shared: true, ..Self::fixed(0) };
    /// Of a type that is no key value.
    pub const NOT_DATA: Self = Self { not_data: true, ..Self::fixed(0) };

    pub(crate) const fn fixed(width: usize) -> Self {
        Self {
            width: Some(width),
            holds_string: false,
            unordered: false,
            set_or_map: false,
            shared: false,
            not_data: false,
            starts_with_tick: false,
            partial: false,
            field: None,
            numbers: None,
        }
    }

    pub(crate) const fn number(number: Number, width: usize) -> Self {
        Self { numbers: Some(Numbers::one(number)), ..Self::fixed(width) }
    }

    /// If it is a point or a box.
    pub(crate) const fn place(self) -> Option<Numbers> {
        match self.numbers {
            Some(numbers) if numbers.is_place() => self.numbers,
            _ => None,
        }
    }

    /// The same, with its numbers in another form, and so many times as many. A box stays as it is.
    const fn formed(self, form: Arrangement, times: usize) -> Self {
        let numbers = match self.numbers {
            Some(numbers) if numbers.is_box() && times == 1 => Some(numbers),
            Some(numbers) if !numbers.is_box() && times <= 3 => {
                Some(Numbers { count: numbers.count.saturating_mul(times as u8), form, ..numbers })
            }
            _ => None,
        };
        Self { numbers, ..self }
    }

    pub(crate) const fn is_refused(self) -> bool {
        self.set_or_map || self.shared || self.not_data
    }

    /// Of several causes for refusal, the rules report the gravest.
    const fn gravity(self) -> u8 {
        match self {
            Self { set_or_map: true, .. } => 3,
            Self { shared: true, .. } => 2,
            Self { not_data, .. } => not_data as u8,
        }
    }

    /// Of a value that holds both.
    pub(crate) const fn and(self, other: Self) -> Self {
        Self {
            width: match (self.width, other.width) {
                (Some(one), Some(other)) => one.checked_add(other),
                _ => None,
            },
            holds_string: self.holds_string || other.holds_string,
            unordered: self.unordered || other.unordered,
            set_or_map: self.set_or_map || other.set_or_map,
            shared: self.shared || other.shared,
            not_data: self.not_data || other.not_data,
            starts_with_tick: self.starts_with_tick,
            partial: self.partial || other.partial,
            field: if other.gravity() > self.gravity() { other.field } else { self.field },
            numbers: match (self.numbers, other.numbers) {
                (Some(one), Some(other)) => one.and(other),
                _ => None,
            },
        }
    }

    /// Of a value that holds each of `fields`.
    pub const fn of_fields(fields: &[Self]) -> Self {
        match fields {
            [] => Self::fixed(0),
            [only] => only.formed(Arrangement::Fields, 1),
            _ => {
                let (first, second) = fields.split_at(fields.len() / 2);
                Self::of_fields(first).and(Self::of_fields(second))
            }
        }
    }

    /// Of an enum, given the facts of each variant's fields.
    pub const fn of_variants(variants: &[Self]) -> Self {
        let (mut all, mut widest, mut at) = (Self::fixed(0), 0, 0);
        while at < variants.len() {
            all = all.and(variants[at]);
            if let Some(width) = variants[at].width
                && width > widest
            {
                widest = width;
            }
            at += 1;
        }
        if all.width.is_some() {
            all.width = Some(Self::rank_width(variants.len()) + widest);
        }
        all.not_data |= variants.is_empty();
        all
    }

    pub(crate) const fn rank_width(variants: usize) -> usize {
        if variants <= 1 << 8 { 1 } else { 4 }
    }

    /// The zeros that follow the variant with the fields `own`, in the enum with these facts.
    #[inline]
    pub(crate) fn padding(self, variants: usize, variant: Self) -> usize {
        let both = self.width.zip(variant.width);
        both.map_or(0, |(whole, variant)| whole - variant - Self::rank_width(variants))
    }

    pub(crate) const fn repeated(self, count: usize) -> Self {
        let width = match self.width {
            Some(width) => width.checked_mul(count),
            None => None,
        };
        Self { width, starts_with_tick: false, ..self.formed(Arrangement::Vector, count) }
    }

    /// Of a box with two such corners.
    pub(crate) const fn boxed(self) -> Self {
        Self { numbers: self.formed(Arrangement::Box, 1).numbers, ..self.and(self) }
    }

    pub(crate) const fn listed(self) -> Self {
        Self { width: None, unordered: true, starts_with_tick: false, numbers: None, ..self }
    }

    /// Of the same value with a field that has `skip` or `with`.
    pub const fn in_part(self) -> Self {
        Self { partial: true, ..self }
    }

    /// Of the same value marked `#[key(unordered)]`.
    pub const fn without_order(self) -> Self {
        Self { unordered: true, ..self }
    }
}
