//! What a format of the user's choice must be known to keep of a column's values.

use super::trial::Trial;
use crate::binary::{Encoded, Tree, tag};
use crate::component::ComponentIdx;
use crate::input::Error;
use crate::support::{Slices, Values};
use crate::world::World;

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// It leaves out the order within lists and maps, which no format changes. Files hold it, so it
    /// may never change.
    pub digest: u64,
    /// How many values JSON turns into null: NaN, the infinities, and `Some` of an empty value.
    pub nulls: u64,
    pub has_f64: bool,
}

impl Summary {
    pub fn of(column: &Encoded) -> Result<Self, Error> {
        let mut summary = Self::default();
        for row in column.trees() {
            summary.digest = mix(summary.digest, summary.add(&row?));
        }
        Ok(summary)
    }

    /// Of a column that has been read, unless it cannot be written.
    pub fn of_loaded(world: &World, (component, values): &(ComponentIdx, Values)) -> Option<Self> {
        let (info, values) = (world.storage().components.info(*component), Slices::of(values));
        let summary = |trial: Trial<'_>| Ok(Self::of(&trial.encoded)?);
        Trial::run(&info, &world.shared.named_threads, &values, summary).ok()
    }

    /// Takes in a value, and gives its digest.
    fn add(&mut self, value: &Tree<'_>) -> u64 {
        self.nulls += u64::from(becomes_null(value));
        self.has_f64 |= value.tag == tag::F64;
        let mut members = value.members.iter().map(|member| self.add(member));
        let mut next = || members.next().unwrap_or(0);
        let content = match value.tag {
            tag::ENTRY => return mix(next(), next()),
            tag::FIELD | tag::VARIANT => mix(digest(value.bytes), next()),
            tag::F32 | tag::F64 => word(value.bytes.iter().rev()),
            tag::TUPLE => members.fold(0, mix),
            tag::UNIT | tag::NONE | tag::SOME | tag::SEQ | tag::MAP | tag::STRUCT => {
                members.fold(0, u64::wrapping_add)
            }
            _ => digest(value.bytes),
        };
        mix(value.tag.into(), content)
    }
}

fn mix(state: u64, word: u64) -> u64 {
    let mixed = (state.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

fn word<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u64 {
    bytes.into_iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn digest(bytes: &[u8]) -> u64 {
    bytes.chunks(8).map(word).fold(bytes.len() as u64, mix)
}

fn becomes_null(value: &Tree<'_>) -> bool {
    fn is_empty(value: &Tree<'_>) -> bool {
        matches!(value.tag, tag::UNIT | tag::NONE | tag::SOME) && value.members.iter().all(is_empty)
    }
    value.as_float().is_some_and(|float| !float.is_finite())
        || value.tag == tag::SOME && is_empty(value)
}

/// Whether the values are all of the kinds that text formats have in common: numbers of up to 64
/// bits, texts, lists, and maps whose keys are words or integers, nested at most 16 deep.
pub(super) fn is_plain(column: &Encoded) -> bool {
    column.trees().all(|row| row.is_ok_and(|row| is_plain_value(&row, 16)))
}

fn is_plain_value(value: &Tree<'_>, levels: usize) -> bool {
    use tag::{I8, I16, I32, I64, U8, U16, U32, U64};
    let first = value.members.first().map_or(tag::END, |first| first.tag);
    let is_word = || value.bytes.iter().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(c));
    let is_key = |tag| {
        [tag::STR, tag::CHAR, tag::UNIT_VARIANT, I8, I16, I32, I64, U8, U16, U32, U64]
            .contains(&tag)
    };
    let (is_plain, nests) = match value.tag {
        // Their only kind of float is `f64`.
        tag::F32 => {
            let float = value.as_float().unwrap_or_default() as f32;
            (float.to_string().parse::<f64>().is_ok_and(|wide| wide as f32 == float), false)
        }
        tag::UNIT_VARIANT | tag::FIELD => (is_word(), false),
        // YAML cannot put a tag on a tag.
        tag::VARIANT => (is_word() && first != tag::VARIANT, true),
        tag::ENTRY => (is_key(first), false),
        tag::SEQ | tag::TUPLE | tag::MAP | tag::STRUCT => (true, true),
        tag::BOOL | tag::F64 | tag::UNIT | tag::NONE | tag::SOME => (true, false),
        other => (is_key(other), false),
    };
    let Some(levels) = levels.checked_sub(nests.into()) else { return false };
    is_plain
        && !becomes_null(value)
        && value.members.iter().all(|member| is_plain_value(member, levels))
}
