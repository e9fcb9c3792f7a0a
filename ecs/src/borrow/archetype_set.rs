//! A set of archetypes whose size follows its members, and not the world's archetypes.

use crate::entity::ArchetypeIdx;

/// The words of a bit set that are not zero, each with its position, ascending.
#[derive(Default)]
pub(crate) struct ArchetypeSet(Vec<(u32, u64)>);

impl ArchetypeSet {
    pub fn insert(&mut self, ArchetypeIdx(number): ArchetypeIdx) {
        match self.0.binary_search_by_key(&(number / 64), |word| word.0) {
            Ok(found) => self.0[found].1 |= 1 << (number % 64),
            Err(place) => self.0.insert(place, (number / 64, 1 << (number % 64))),
        }
    }

    fn word(&self, at: u32) -> u64 {
        self.0.binary_search_by_key(&at, |word| word.0).map_or(0, |found| self.0[found].1)
    }

    pub fn contains(&self, ArchetypeIdx(number): ArchetypeIdx) -> bool {
        self.word(number / 64) >> (number % 64) & 1 == 1
    }

    /// The first member that `other` has too, and that is `wanted`.
    pub fn find_common(
        &self,
        other: &Self,
        wanted: impl Fn(&ArchetypeIdx) -> bool,
    ) -> Option<ArchetypeIdx> {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().find_map(|&(at, word)| members(at, word & many.word(at)).find(&wanted))
    }

    pub fn iter(&self) -> impl Iterator<Item = ArchetypeIdx> {
        self.0.iter().flat_map(|&(at, word)| members(at, word))
    }
}

fn members(at: u32, mut word: u64) -> impl Iterator<Item = ArchetypeIdx> {
    std::iter::from_fn(move || {
        let lowest = word.trailing_zeros();
        word &= word.checked_sub(1)?;
        Some(ArchetypeIdx(64 * at + lowest))
    })
}
