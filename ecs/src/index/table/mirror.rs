//! What an index saw at its last upkeep.

use super::Member;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::Packed;
use crate::storage::ArchetypeMap;
use crate::support::bytes_of;

const MEMBER: &str = "the archetype has had members";

/// What a mirror can hold for a row.
pub(crate) trait Mirrored: Clone + Default + PartialEq {
    fn heap_bytes(&self) -> usize;
}

impl<K: Packed> Mirrored for K {
    fn heap_bytes(&self) -> usize {
        Packed::heap_bytes(self)
    }
}

/// What an index last saw in one row.
#[derive(Clone, PartialEq)]
pub(crate) struct Seen<K> {
    pub key: K,
    pub entity: Entity,
}

impl<K: Clone + Default> Seen<K> {
    /// For a row that sparse components keep from being a member.
    pub fn hole() -> Self {
        Self { key: K::default(), entity: Entity::RESOURCES }
    }

    #[inline]
    pub fn is_member(&self) -> bool {
        self.entity.index() != Entity::RESOURCES.index()
    }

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
    rows: usize,
    holes: usize,
}

impl<K: Mirrored> Mirror<K> {
    /// The members, hidden ones too.
    pub fn len(&self) -> usize {
        self.rows - self.holes
    }

    /// The members and the holes.
    pub fn extent(&self) -> usize {
        self.rows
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
        self.by_archetype.get(at.archetype)?.get(at.row as usize).filter(|seen| seen.is_member())
    }

    pub fn member(&self, at: Location) -> Member<K> {
        self[at].member(at)
    }

    /// With their holes.
    pub fn archetypes(&self) -> impl Iterator<Item = (ArchetypeIdx, &[Seen<K>])> + Clone {
        self.by_archetype.iter().map(|(archetype, rows)| (archetype, rows.as_slice()))
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (&Seen<K>, Location)> + Clone {
        self.rows_by_archetype().flatten()
    }

    /// For nested loops, into which a large body is inlined. `flatten` would call it for each row.
    #[inline]
    pub fn rows_by_archetype(
        &self,
    ) -> impl Iterator<Item: Iterator<Item = (&Seen<K>, Location)> + Clone> + Clone {
        self.archetypes().map(|(archetype, rows)| {
            let rows = rows.iter().zip((0..u32::MAX).map(move |row| Location { archetype, row }));
            rows.filter(|(seen, _)| seen.is_member())
        })
    }

    /// Puts a member or a hole in a row, and gives what was there. A hole past an archetype's end
    /// is left out.
    pub fn replace(&mut self, at: Location, seen: Seen<K>) -> Seen<K> {
        let (rows, row) = (self.by_archetype.entry(at.archetype), at.row as usize);
        let before = rows.len();
        if seen.is_member() && before <= row {
            rows.resize_with(row + 1, Seen::hole);
        }
        let members = self.rows - self.holes + usize::from(seen.is_member());
        let old = rows.get_mut(row).map_or_else(Seen::hole, |own| std::mem::replace(own, seen));
        self.rows = self.rows + rows.len() - before;
        self.holes = self.rows - (members - usize::from(old.is_member()));
        old
    }

    /// Drops an archetype's rows from `len` on, which are holes.
    pub fn trim(&mut self, archetype: ArchetypeIdx, len: usize) {
        let dropped = self.extent_of(archetype).saturating_sub(len);
        self.by_archetype.entry(archetype).truncate(len);
        (self.rows, self.holes) = (self.rows - dropped, self.holes - dropped);
    }

    /// How many rows it has of an archetype.
    pub fn extent_of(&self, archetype: ArchetypeIdx) -> usize {
        self.by_archetype.get(archetype).map_or(0, Vec::len)
    }

    /// One archetype's rows, none of them a hole, which the caller brings to this length.
    #[inline]
    pub fn rows_mut(&mut self, archetype: ArchetypeIdx, len: usize) -> &mut Vec<Seen<K>> {
        let rows = self.by_archetype.entry(archetype);
        self.rows = self.rows + len - rows.len();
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
