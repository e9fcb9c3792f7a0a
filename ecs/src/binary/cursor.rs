//! A position in an encoded column, which may be any bytes at all.

use super::expect::Expecting;
use super::{Error, LENGTH_ZERO, MAX_DEPTH, MAX_SHARING, prefetch_ahead, tag, take_varint};
use crate::support::reserve_large;
use serde::Deserialize;

pub(crate) struct Decoder<'de> {
    /// Whether a type has asked what comes next, as those with `untagged`, `tag` or `flatten` do.
    /// Whether such a type reads back as it was depends on the format, and on each value.
    pub probed: bool,
    shapes: &'de [String],
    rows: &'de [u8],
    data: &'de [u8],
    /// That of the row in hand, its position in `shapes`, and what is left of it.
    shape: &'de str,
    position: usize,
    tags: &'de [u8],
    /// How many more bytes of shapes the rows may stand for.
    allowance: usize,
    depth: usize,
}

#[cold]
pub(super) fn malformed() -> Error {
    Error::new("their encoding is malformed")
}

impl<'de> Decoder<'de> {
    pub fn new(shapes: &'de [String], rows: &'de [u8], data: &'de [u8]) -> Self {
        let stored: usize = shapes.iter().map(String::len).sum();
        let allowance = MAX_SHARING.saturating_mul(rows.len() + data.len()).saturating_add(stored);
        Self {
            probed: false,
            shapes,
            rows,
            data,
            shape: "",
            position: 0,
            tags: &[],
            allowance,
            depth: 0,
        }
    }

    /// Reads rows for as long as they have just the shape that their type asks for. It says whether
    /// it has stopped at one that has not.
    pub(super) fn read_expected<T: Deserialize<'de>>(
        &mut self,
        values: &mut Vec<T>,
    ) -> Result<bool, Error> {
        while self.next_row()? {
            if self.tags.len() > Expecting::MAX_SHAPE {
                return Ok(true);
            }
            let (tags, repeats) = (self.tags, self.repeats());
            reserve_large(values, 1 + repeats);
            let (before, mut data) = (values.len(), self.data);
            for _ in 0..=repeats {
                prefetch_ahead(data.as_ptr(), size_of::<T>());
                prefetch_ahead(values.as_ptr_range().end, size_of::<T>());
                let mut row = Expecting { tags, data };
                match T::deserialize(&mut row) {
                    Ok(value) if row.tags.is_empty() => values.push(value),
                    _ => break,
                }
                data = row.data;
            }
            let read = values.len() - before;
            (self.rows, self.data) = (&self.rows[read.min(repeats)..], data);
            self.allowance -= read.min(repeats) * tags.len();
            if read <= repeats {
                return Ok(true);
            }
            self.tags = &[];
        }
        Ok(false)
    }

    /// How many of the next rows, up to a limit, are sure to have this one's shape and to be allowed it.
    fn repeats(&self) -> usize {
        const MOST: usize = 256;
        let is_same = |&&position: &&u8| position < 0x80 && usize::from(position) == self.position;
        let repeats = self.rows.iter().take(MOST).take_while(is_same).count();
        if repeats * self.tags.len() <= self.allowance { repeats } else { 0 }
    }

    /// Moves to the next row, if there is one. The last must have been read to its end.
    #[inline(always)]
    pub(super) fn next_row(&mut self) -> Result<bool, Error> {
        if self.rows.is_empty() || !self.tags.is_empty() {
            let done = self.tags.is_empty() && self.data.is_empty();
            return if done { Ok(false) } else { Err(malformed()) };
        }
        self.position = take_varint(&mut self.rows).ok_or_else(malformed)?;
        self.shape = self.shapes.get(self.position).ok_or_else(malformed)?;
        self.tags = self.shape.as_bytes();
        self.allowance = self.allowance.checked_sub(self.tags.len()).ok_or_else(malformed)?;
        Ok(true)
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.tags.first().copied()
    }

    #[inline]
    pub(super) fn tag(&mut self) -> Result<u8, Error> {
        self.tags.split_off_first().copied().ok_or_else(malformed)
    }

    /// Passes the next tag, if it is this one.
    #[inline]
    pub(super) fn eat(&mut self, tag: u8) -> bool {
        let found = self.peek() == Some(tag);
        if found {
            self.tags = &self.tags[1..];
        }
        found
    }

    /// Whether the next value is a unit or `None`, inside any number of `Some`s.
    pub(super) fn is_at_null(&self) -> bool {
        matches!(self.tags.iter().find(|&&tag| tag != tag::SOME), Some(&(tag::UNIT | tag::NONE)))
    }

    #[inline]
    pub(super) fn name(&mut self) -> Result<&'de str, Error> {
        let mut take = || {
            let mut rest = self.shape.get(self.shape.len() - self.tags.len()..)?.chars();
            let length = u32::from(rest.next()?).checked_sub(LENGTH_ZERO)?;
            let (name, rest) = rest.as_str().split_at_checked(length as usize)?;
            self.tags = rest.as_bytes();
            Some(name)
        };
        take().ok_or_else(malformed)
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (bytes, rest) = self.data.split_first_chunk().ok_or_else(malformed)?;
        self.data = rest;
        Ok(*bytes)
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'de [u8], Error> {
        let length = take_varint(&mut self.data).ok_or_else(malformed)?;
        self.data.split_off(..length).ok_or_else(malformed)
    }

    /// Reads what is inside a value.
    #[inline]
    pub(super) fn nested<R>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let inside = read(self);
        self.depth -= 1;
        inside
    }

    /// Reads the members of a value, all of them.
    #[inline]
    pub(super) fn members<R>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let members = self.nested(read)?;
        if self.eat(tag::END) { Ok(members) } else { Err(too_many()) }
    }
}

#[cold]
fn too_deep() -> Error {
    Error::new(format_args!("a value is nested more than {MAX_DEPTH} deep"))
}

#[cold]
fn too_many() -> Error {
    Error::new("a value has more members than its type")
}
