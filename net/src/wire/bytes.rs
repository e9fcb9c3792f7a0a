//! Numbers and texts.

use crate::NetError;
use ecs::Entity;

/// Seven bits to a byte, lowest first. The top bit says that more follow.
#[inline]
pub(crate) fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub(crate) fn put_text(bytes: &mut Vec<u8>, text: &str) {
    put(bytes, text.len() as u64);
    bytes.extend_from_slice(text.as_bytes());
}

/// What is left of some bytes, which may be any at all.
pub(crate) struct Reader<'a>(pub &'a [u8]);

const CUT: NetError = NetError::BadPacket("it ends too early");
const OUT_OF_RANGE: NetError = NetError::BadPacket("a number is out of its range");

impl<'a> Reader<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, NetError> {
        let Some(&byte) = self.0.split_off_first() else { return Err(CUT) };
        Ok(byte)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, NetError> {
        match *self.0 {
            [byte @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Ok(byte.into())
            }
            _ => self.long_number(),
        }
    }

    #[inline(never)]
    fn long_number(&mut self) -> Result<u64, NetError> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(OUT_OF_RANGE)
    }

    /// A position in a list of this length.
    #[inline]
    pub fn position(&mut self, len: usize) -> Result<usize, NetError> {
        let number = self.number()?;
        if number < len as u64 { Ok(number as usize) } else { Err(OUT_OF_RANGE) }
    }

    pub fn text(&mut self) -> Result<&'a str, NetError> {
        let len = self.position(usize::MAX)?;
        let bytes = self.0.split_off(..len).ok_or(CUT)?;
        str::from_utf8(bytes).map_err(|_| NetError::BadPacket("a text is not UTF-8"))
    }

    /// The entity of an index, whose generation comes next.
    pub fn entity(&mut self, index: u32) -> Result<Entity, NetError> {
        let generation = u32::try_from(self.number()?).map_err(|_| OUT_OF_RANGE)?;
        Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).ok_or(OUT_OF_RANGE)
    }

    pub fn end(&self) -> Result<(), NetError> {
        self.is_empty().then_some(()).ok_or(NetError::BadPacket("it goes on past its end"))
    }
}

/// Entity indexes, each as its distance from the one before, which mostly takes one byte.
#[derive(Clone, Copy, Default)]
pub(crate) struct Indexes(u32);

impl Indexes {
    #[inline]
    pub fn encode(&mut self, index: u32) -> u64 {
        let distance = index.wrapping_sub(std::mem::replace(&mut self.0, index)) as i32;
        u64::from(((distance << 1) ^ (distance >> 31)) as u32)
    }

    #[inline]
    pub fn decode(&mut self, number: u64) -> u32 {
        let number = number as u32;
        self.0 = self.0.wrapping_add(number >> 1 ^ (number & 1).wrapping_neg());
        self.0
    }
}
