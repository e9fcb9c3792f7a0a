//! A position in an encoded column, which may be any bytes at all.

use super::expect::{ReadRun, Run};
use super::{Encoder, LENGTH_ZERO, MAX_DEPTH, MAX_SHARING, tag, take_sized, take_varint};
use crate::input::Error;
use crate::support::Values;

#[derive(Clone, Default)]
pub(crate) struct Decoder<'de> {
    shapes: &'de [String],
    pub rows: &'de [u8],
    pub data: &'de [u8],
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

/// How often the first byte stands at the start.
fn repeats(bytes: &[u8]) -> usize {
    let whole = 8 * bytes.as_chunks().0.iter().take_while(|&&word| word == [bytes[0]; 8]).count();
    whole + bytes[whole..].iter().take_while(|&&byte| byte == bytes[0]).count()
}

impl<'de> Decoder<'de> {
    pub fn new(shapes: &'de [String], rows: &'de [u8], data: &'de [u8]) -> Self {
        // Without its shapes, a column that shares them too widely is malformed.
        let shapes = if shares_fairly(shapes, rows, data) { shapes } else { &[] };
        Self { shapes, rows, data, ..Self::default() }
    }

    /// At the start of one row.
    pub fn of_row(shape: &'de str, data: &'de [u8]) -> Self {
        Self { data, shape, tags: shape.as_bytes(), ..Self::default() }
    }

    /// Reads some of the next rows, up to one that is not just what the type asks for. It says whether
    /// the type asked what comes next in any of them.
    pub fn read_expected(&mut self, read_run: ReadRun, values: &mut Values) -> bool {
        let mut run = Run { data: self.data, by_name: self.by_name, ..Run::default() };
        // Few enough to stay in the cache for what the caller does with them.
        let mut most = 256;
        while most > 0 {
            let mut rest = self.rows;
            let Some(shape) = take_varint(&mut rest).and_then(|at| self.shapes.get(at)) else {
                break;
            };
            let width = self.rows.len() - rest.len();
            let count =
                if width == 1 { repeats(&self.rows[..most.min(self.rows.len())]) } else { 1 };
            let read = match read_run(&mut run, shape, count, values) {
                0 if count > 1 => read_run(&mut run, shape, 1, values),
                read => read,
            };
            (self.rows, most) = (&self.rows[read * width..], most - read);
            if read == 0 && std::mem::replace(&mut run.by_name, true) {
                break;
            }
        }
        (self.data, self.by_name) = (run.data, run.by_name);
        run.asked_for_any
    }

    /// Whether the next rows are those that an encoder has.
    pub fn starts_with(&self, written: &Encoder) -> bool {
        let mut rows = self.rows;
        let mut next = || self.shapes.get(take_varint(&mut rows)?);
        let mut stretches = written.stretches.iter();
        self.data.starts_with(written.data())
            && stretches
                .all(|one| (0..one.rows).all(|_| next() == Some(&written.shapes[one.shape])))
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
    pub fn end_row_among_others(&self) -> Result<usize, Error> {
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

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'de [u8], Error> {
        take_sized(&mut self.data).ok_or_else(malformed)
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
