//! Records: some values of one entity.
//!
//! A value is its data, after the number of its shape. A server numbers the shapes that it meets, and tells
//! a client of each before it first uses it. Any that it does not number stands in the value.

use super::{Reader, put, put_text};
use crate::NetError;

/// How many shapes of one type are numbered, and how long those are at most. A list has one for each length.
pub(crate) const SHAPES_OF_A_TYPE: usize = 32;
pub(crate) const SHAPE_BYTES: usize = 256;

/// What a frame of state says of an entity, in the two lowest bits of a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    /// Some of its values follow.
    Update,
    /// Its generation and all its values follow.
    Replace,
    /// The number is of no entity but of a shape, whose type and text follow.
    Define,
}

/// A shape, and the position of its type in the protocol.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub of: usize,
    pub text: &'a str,
}

/// What a client knows of a shape's number: its type and its text.
pub(crate) type Numbered = Option<(usize, Box<str>)>;

/// A value starts with one of these codes, above a bit that says whether another value follows.
const NO_VALUE: u64 = 0;
const UNNUMBERED: u64 = 1;
const FIRST_NUMBER: u64 = 2;

/// A value, as the last of its record.
#[inline]
pub(crate) fn put_value(bytes: &mut Vec<u8>, shape: Shape<'_>, number: Option<u32>, data: &[u8]) {
    put(bytes, number.map_or(UNNUMBERED, |number| FIRST_NUMBER + u64::from(number)) << 1);
    if number.is_none() {
        put(bytes, shape.of as u64);
        put_text(bytes, shape.text);
    }
    bytes.extend_from_slice(data);
}

/// The values are as [`put_value`] wrote them. It tells whether there were any.
#[inline(always)]
pub(crate) fn put_record<'a>(bytes: &mut Vec<u8>, values: impl Iterator<Item = &'a [u8]>) -> bool {
    let mut last = None;
    for value in values {
        if let Some(before) = last.replace(bytes.len()) {
            bytes[before] |= 1;
        }
        bytes.extend_from_slice(value);
    }
    if last.is_none() {
        bytes.push(NO_VALUE as u8);
    }
    last.is_some()
}

/// The shape of the next value, whose data follows, and whether another value follows that. `None` if the
/// record has no values. The protocol has so many `types`.
#[inline(always)]
pub(crate) fn take_shape<'a: 'b, 'b>(
    record: &mut Reader<'a>,
    types: usize,
    numbered: &'b [Numbered],
) -> Result<Option<(Shape<'b>, bool)>, NetError> {
    let code = record.number()?;
    let shape = match code >> 1 {
        NO_VALUE => return Ok(None),
        UNNUMBERED => Shape { of: record.position(types)?, text: record.text()? },
        number => match usize::try_from(number - FIRST_NUMBER).ok().and_then(|at| numbered.get(at))
        {
            Some(Some((of, text))) => Shape { of: *of, text },
            _ => return Err(NetError::BadPacket("a value has an unknown shape")),
        },
    };
    Ok(Some((shape, code & 1 == 1)))
}
