//! A position in an encoded column, which may be any bytes at all.

use super::expect::{ReadRun, Run};
use super::{LENGTH_ZERO, MAX_DEPTH, MAX_SHARING, tag, take_varint};
use crate::input::Error;
use crate::support::Values;

pub(crate) struct Decoder<'de> {
    shapes: Vec<&'de str>,
    rows: &'de [u8],
    data: &'de [u8],
    /// That of the row in hand, and what is left of it.
    shape: &'de str,
    tags: &'de [u8],
    depth: usize,
    /// Whether a row's fields have failed to match by position.
    by_name: bool,
}

#[cold]
pub(super) fn malformed() -> Error {
    Error::new("their encoding is malformed")
}

/// Whether the rows stand for no more bytes of shapes than their own size allows.
fn shares_fairly(shapes: &[String], mut rows: &[u8], data: &[u8]) -> bool {
    let stored: usize = shapes.iter().map(String::len).sum();
    let allowance = MAX_SHARING.saturating_mul(rows.len() + data.len()).saturating_add(stored);
    let mut used = std::iter::from_fn(|| shapes.get(take_varint(&mut rows)?));
    shapes.iter().all(|shape| shape.len() <= MAX_SHARING)
        || used.try_fold(allowance, |left, shape| left.checked_sub(shape.len())).is_some()
}

impl<'de> Decoder<'de> {
    pub fn new(shapes: &'de [String], rows: &'de [u8], data: &'de [u8]) -> Self {
        // Without its shapes, a column that shares them too widely is malformed.
        let shapes = if shares_fairly(shapes, rows, data) { shapes } else { &[] };
        Self { shapes: shapes.iter().map(String::as_str).collect(), rows, ..Self::of_row("", data) }
    }

    /// At the start of one row.
    pub(super) fn of_row(shape: &'de str, data: &'de [u8]) -> Self {
        let tags = shape.as_bytes();
        Self { shapes: Vec::new(), rows: &[], data, shape, tags, depth: 0, by_name: false }
    }

    /// Reads some of the next rows. It gives `false` if there is none, or that one is not just what
    /// the type asks for.
    pub fn read_run(&mut self, read_run: ReadRun, values: &mut Values) -> bool {
        /// Room is made for as many values.
        const MOST: usize = 256;
        let Self { rows, data, by_name, .. } = *self;
        let rows = &rows[..rows.len().min(MOST)];
        let left = read_run(&Run { shapes: &self.shapes, rows, data, by_name }, values);
        (self.rows, self.data) = (&self.rows[rows.len() - left.0..], &data[data.len() - left.1..]);
        left.0 < rows.len() || !std::mem::replace(&mut self.by_name, true)
    }

    /// Moves to the next row, if there is one. The last must have been read to its end.
    pub fn next_row(&mut self) -> Result<bool, Error> {
        if self.rows.is_empty() || !self.tags.is_empty() {
            let done = self.tags.is_empty() && self.data.is_empty();
            return if done { Ok(false) } else { Err(malformed()) };
        }
        let position = take_varint(&mut self.rows).ok_or_else(malformed)?;
        self.shape = self.shapes.get(position).ok_or_else(malformed)?;
        self.tags = self.shape.as_bytes();
        Ok(true)
    }

    /// After a row that other data may follow: how many bytes of that there are.
    pub(super) fn end_row_among_others(&self) -> Result<usize, Error> {
        self.tags.is_empty().then_some(self.data.len()).ok_or_else(malformed)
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

    pub(super) fn take(&mut self, length: usize) -> Result<&'de [u8], Error> {
        self.data.split_off(..length).ok_or_else(malformed)
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'de [u8], Error> {
        let length = take_varint(&mut self.data).ok_or_else(malformed)?;
        self.take(length)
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
