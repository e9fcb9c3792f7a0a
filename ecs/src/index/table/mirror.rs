//! What an index saw at its last upkeep.

use super::Member;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::Packed;
use crate::storage::ArchetypeMap;
use crate::support::bytes_of;

const MEMBER: &str = "the archetype has had members";

/// What an index last saw in one row.
#[derive(Clone, PartialEq)]
pub(crate) struct Seen<K> {
    pub key: K,
    pub entity: Entity,
}

impl<K: Clone> Seen<K> {
    #[inline]
    pub fn member(&self, at: Location) -> Member<K> {
        Member { key: self.key.clone(), tie: self.entity.index(), at }
    }
}

/// An index's copy of its members' keys, row for row. Comparing a row with it shows a write and a
/// move alike.
#[derive(Default)]
pub(crate) struct Mirror<K> {
    by_archetype: ArchetypeMap<Vec<Seen<K>>>,
    len: usize,
}

impl<K: Packed> Mirror<K> {
    /// The members, hidden ones too.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        let rows = self.by_archetype.iter().map(|(_, rows)| rows);
        let spilled = rows.clone().flatten().map(|seen| seen.key.heap_bytes());
        rows.map(bytes_of).chain(spilled).sum::<usize>() + self.by_archetype.bytes()
    }

    pub fn shrink_to_fit(&mut self) {
        self.by_archetype.values_mut().for_each(Vec::shrink_to_fit);
    }

    #[inline]
    pub fn get(&self, at: Location) -> Option<&Seen<K>> {
        self.by_archetype.get(at.archetype)?.get(at.row as usize)
    }

    pub fn member(&self, at: Location) -> Member<K> {
        self[at].member(at)
    }

    pub fn archetypes(&self) -> impl Iterator<Item = (ArchetypeIdx, &[Seen<K>])> + Clone {
        self.by_archetype.iter().map(|(archetype, rows)| (archetype, rows.as_slice()))
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (&Seen<K>, Location)> + Clone {
        self.archetypes().flat_map(|(archetype, rows)| {
            rows.iter()
                .enumerate()
                .map(move |(row, seen)| (seen, Location { archetype, row: row as u32 }))
        })
    }

    /// One archetype's rows, which the caller brings to this length.
    #[inline]
    pub fn rows_mut(&mut self, archetype: ArchetypeIdx, len: usize) -> &mut Vec<Seen<K>> {
        let rows = self.by_archetype.entry(archetype);
        self.len = self.len + len - rows.len();
        rows
    }
}

impl<K> std::ops::Index<Location> for Mirror<K> {
    type Output = Seen<K>;

    #[inline(always)]
    fn index(&self, at: Location) -> &Seen<K> {
        &self.by_archetype.get(at.archetype).expect(MEMBER)[at.row as usize]
    }
}

impl<K> std::ops::IndexMut<Location> for Mirror<K> {
    #[inline]
    fn index_mut(&mut self, at: Location) -> &mut Seen<K> {
        &mut self.by_archetype.get_mut(at.archetype).expect(MEMBER)[at.row as usize]
    }
}
