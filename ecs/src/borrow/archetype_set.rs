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

    pub fn is_disjoint(&self, other: &Self) -> bool {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().all(|&(at, word)| word & many.word(at) == 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = ArchetypeIdx> {
        let stretches = |&(at, word): &(u32, u64)| crate::support::stretches(word, 64 * at);
        self.0.iter().flat_map(stretches).flatten().map(ArchetypeIdx)
    }
}
