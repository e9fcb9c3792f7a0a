//! An encoding that holds all of serde's data model, by name, in little more than the bare numbers.
//!
//! Each value is split into its **shape**, a text of [`tag`]s and names, and its data. The values
//! of a column mostly have one shape, which is then stored once. `docs/file-format.md` has the layout.
//!
//! It calls itself human-readable, because the buffer behind serde's `untagged`, `tag` and
//! `flatten` does so whatever the format, and a type must be read in the form that it was written.

mod cursor;
mod decode;
mod encode;
mod expect;
mod tree;

pub(crate) use cursor::Decoder;
pub(crate) use encode::{Encoded, Encoder, Stretch, holds_hash_set};
pub(crate) use expect::{ReadRun, Run, read_run};
pub(crate) use tree::{Tree, take_census};

use crate::support::{CACHE_LINE, prefetch};

/// What a shape is made of. Files hold these.
pub(crate) mod tag {
    pub const BOOL: u8 = b'?';
    pub const I8: u8 = b'b';
    pub const U8: u8 = b'B';
    pub const I16: u8 = b'h';
    pub const U16: u8 = b'H';
    pub const I32: u8 = b'i';
    pub const U32: u8 = b'I';
    pub const I64: u8 = b'q';
    pub const U64: u8 = b'Q';
    pub const I128: u8 = b'x';
    pub const U128: u8 = b'X';
    pub const F32: u8 = b'f';
    pub const F64: u8 = b'd';
    pub const CHAR: u8 = b'c';
    pub const STR: u8 = b's';
    pub const BYTES: u8 = b'y';
    pub const UNIT: u8 = b'.';
    pub const NONE: u8 = b'-';
    /// Before a value.
    pub const SOME: u8 = b'+';
    /// Before a name.
    pub const UNIT_VARIANT: u8 = b'#';
    /// Before a name and a value.
    pub const VARIANT: u8 = b':';
    pub const FIELD: u8 = b'=';
    /// Before members, up to `END`.
    pub const SEQ: u8 = b'[';
    pub const TUPLE: u8 = b'(';
    pub const MAP: u8 = b'<';
    pub const STRUCT: u8 = b'{';
    pub const END: u8 = b';';
    /// In a [`Tree`](super::Tree) alone: a key and its value.
    pub const ENTRY: u8 = b',';
}

/// A name starts with its length: the character that is so many places after this one.
const LENGTH_ZERO: u32 = '0' as u32;

/// How deeply a value may nest, so that no file can overflow the stack.
const MAX_DEPTH: usize = 400;

/// How many bytes of shared shape each byte of a row may stand for, so that the time and memory of
/// a load stay in proportion to the file.
const MAX_SHARING: usize = 256;

/// For a loop that passes so many bytes in each round. Its checks fill the processor's window, which
/// would otherwise hold too few loads to hide the memory.
#[inline]
fn prefetch_ahead(address: *const u8, bytes: usize) {
    const AHEAD: usize = 2048;
    for line in (0..bytes.min(AHEAD)).step_by(CACHE_LINE) {
        prefetch(address.wrapping_byte_add(AHEAD + line));
    }
}

/// Its bytes and their number. Seven bits go to a byte, lowest first, and the top bit says that more follow.
#[inline]
fn varint(mut number: usize) -> ([u8; 10], usize) {
    let (mut bytes, mut last) = ([0; 10], 0);
    while number >= 0x80 {
        bytes[last] = number as u8 | 0x80;
        (number, last) = (number >> 7, last + 1);
    }
    bytes[last] = number as u8;
    (bytes, last + 1)
}

#[inline]
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let &byte = bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}

/// The bytes that follow their length.
#[inline]
fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    take_varint(bytes).and_then(|length| bytes.split_off(..length))
}
