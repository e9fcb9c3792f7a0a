//! What there is to know of a column's values without their type.

use super::{Decoder, Encoded, Error, tag};

#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    /// Equal values have equal digests, in whatever order their sets and maps list their members.
    /// Files hold it, so it may never change.
    pub digest: u64,
    /// How many lists, maps and variants the deepest value is inside.
    pub depth: usize,
    /// How many values JSON turns into null: NaN, the infinities, and `Some` of an empty value.
    pub nulls: u64,
    pub has_f64: bool,
    /// Whether there is something else that text formats disagree on: bytes, a 128-bit number, a
    /// map whose key is no text or integer, a name that is no word, a variant right inside another,
    /// or the `f32` that a detour through `f64` changes.
    pub unusual: bool,
}

impl Encoded {
    pub fn summary(&self) -> Result<Summary, Error> {
        let (mut summary, mut from) = (Summary::default(), self.decoder());
        while from.next_row()? {
            let row = summary.value(&mut from, 0)?;
            summary.digest = mix(summary.digest, row);
        }
        Ok(summary)
    }
}

fn mix(state: u64, word: u64) -> u64 {
    let mixed = (state.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

fn digest(bytes: &[u8]) -> u64 {
    let word = |chunk: &[u8]| chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks(8).map(word).fold(bytes.len() as u64, mix)
}

impl Summary {
    /// Takes in the next value, and gives its digest.
    fn value(&mut self, from: &mut Decoder<'_>, depth: usize) -> Result<u64, Error> {
        self.depth = self.depth.max(depth);
        let tag = from.tag()?;
        self.unusual |= matches!(tag, tag::BYTES | tag::I128 | tag::U128);
        let content = match tag {
            tag::BOOL | tag::I8 | tag::U8 => digest(&from.array::<1>()?),
            tag::I16 | tag::U16 => digest(&from.array::<2>()?),
            tag::I32 | tag::U32 | tag::CHAR => digest(&from.array::<4>()?),
            tag::I64 | tag::U64 => digest(&from.array::<8>()?),
            tag::I128 | tag::U128 => digest(&from.array::<16>()?),
            tag::F32 => {
                let value = f32::from_le_bytes(from.array()?);
                self.nulls += u64::from(!value.is_finite());
                self.unusual |= value.abs() == 7.038531e-26;
                value.to_bits().into()
            }
            tag::F64 => {
                let value = f64::from_le_bytes(from.array()?);
                self.nulls += u64::from(!value.is_finite());
                self.has_f64 = true;
                value.to_bits()
            }
            tag::STR | tag::BYTES => digest(from.bytes()?),
            tag::SOME => {
                self.nulls += u64::from(from.is_at_null());
                from.nested(|inside| self.value(inside, depth))?
            }
            tag::UNIT_VARIANT => self.name(from)?,
            tag::FIELD => mix(self.name(from)?, self.value(from, depth)?),
            tag::VARIANT => {
                let name = self.name(from)?;
                self.unusual |= from.peek() == Some(tag::VARIANT);
                mix(name, from.nested(|inside| self.value(inside, depth + 1))?)
            }
            tag::SEQ | tag::TUPLE | tag::MAP | tag::STRUCT => {
                from.members(|members| self.members(tag, members, depth + 1))?
            }
            _ => 0,
        };
        Ok(mix(tag.into(), content))
    }

    fn name(&mut self, from: &mut Decoder<'_>) -> Result<u64, Error> {
        let name = from.name()?.as_bytes();
        self.unusual |=
            !name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
        Ok(digest(name))
    }

    fn members(&mut self, tag: u8, from: &mut Decoder<'_>, depth: usize) -> Result<u64, Error> {
        let mut all = 0_u64;
        while let Some(next) = from.peek().filter(|&next| next != tag::END) {
            let mut member = self.value(from, depth)?;
            if tag == tag::MAP {
                use tag::{CHAR, I8, I16, I32, I64, STR, U8, U16, U32, U64, UNIT_VARIANT};
                let plain = [STR, CHAR, UNIT_VARIANT, I8, I16, I32, I64, U8, U16, U32, U64];
                self.unusual |= !plain.contains(&next);
                member = mix(member, self.value(from, depth)?);
            }
            all = if tag == tag::TUPLE { mix(all, member) } else { all.wrapping_add(member) };
        }
        Ok(all)
    }
}
