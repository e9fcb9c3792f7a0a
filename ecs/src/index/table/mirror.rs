//! What an index saw at its last upkeep.

use super::{Entry, Member};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::Packed;
use crate::storage::{ArchetypeMap, Storage};
use crate::support::{Positions, Stamps, bytes_of, prefetch, reserve_tight};
use std::borrow::Cow;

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

impl<K: Clone> Seen<K> {
    #[inline]
    pub fn member(&self, at: Location) -> Member<K> {
        Member { key: self.key.clone(), tie: self.entity.index(), at }
    }
}

/// An index's copy of its members' keys, by their rows. Comparing a row with it shows a write and a
/// move alike.
#[derive(Default)]
pub(crate) struct Mirror<K> {
    by_archetype: ArchetypeMap<Copies<K>>,
    len: usize,
}

/// A mirror's part of one archetype.
#[derive(Default)]
struct Copies<K> {
    seen: Vec<Seen<K>>,
    /// Of each row in `seen`, where sparse components make only some rows members. Otherwise `seen`
    /// goes row for row.
    positions: Option<Box<Positions>>,
    /// Of `seen`, for snapshots.
    stamps: Stamps,
}

impl<K> Copies<K> {
    #[inline(always)]
    fn position(&self, row: u32) -> usize {
        let Some(positions) = &self.positions else { return row as usize };
        positions.get(row).unwrap_or(usize::MAX)
    }
}

/// The members of one archetype.
pub(crate) struct Stretch<'a, K> {
    pub archetype: ArchetypeIdx,
    pub seen: &'a [Seen<K>],
    /// Empty where each member's position is its row.
    rows: &'a [u32],
}

impl<K> Copy for Stretch<'_, K> {}

impl<K> Clone for Stretch<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, K> Stretch<'a, K> {
    pub const EMPTY: Self = Self { archetype: ArchetypeIdx::NONE, seen: &[], rows: &[] };

    /// Where the member at this position is.
    #[inline(always)]
    pub fn at(self, position: usize) -> Location {
        let row = self.rows.get(position).map_or(position as u32, |&row| row);
        Location { archetype: self.archetype, row }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (&'a Seen<K>, Location)> + Clone {
        self.seen.iter().enumerate().map(move |(position, seen)| (seen, self.at(position)))
    }
}

impl<K: Mirrored> Mirror<K> {
    /// The members, hidden ones too.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        let mut bytes = self.by_archetype.bytes();
        for (_, Copies { seen, positions, .. }) in self.by_archetype.iter() {
            bytes += bytes_of(seen) + positions.as_deref().map_or(0, Positions::bytes);
            for seen in seen {
                bytes += seen.key.heap_bytes();
            }
        }
        bytes
    }

    /// It also forgets the archetypes that have no member.
    pub fn shrink_to_fit(&mut self) {
        let (mut old, mut occupied) = (std::mem::take(&mut self.by_archetype), Vec::new());
        for (archetype, copies) in old.iter() {
            occupied.extend((!copies.seen.is_empty()).then_some(archetype));
        }
        for archetype in occupied {
            let copies = self.by_archetype.entry(archetype);
            std::mem::swap(copies, old.entry(archetype));
            copies.seen.shrink_to_fit();
            copies.positions.as_deref_mut().map(Positions::shrink_to_fit);
        }
    }

    #[inline]
    pub fn get(&self, at: Location) -> Option<&Seen<K>> {
        let copies = self.by_archetype.get(at.archetype)?;
        copies.seen.get(copies.position(at.row))
    }

    /// The key of an entity, if that is a member. The mirror is up to date.
    #[inline]
    pub fn key_of(&self, entity: Entity, storage: &Storage) -> Option<&K> {
        Some(&self.get(storage.entities.locate(entity).ok()?)?.key)
    }

    /// Starts loading a member.
    #[inline]
    pub fn prefetch(&self, at: Location) {
        self.get(at).inspect(|&seen| prefetch(seen));
    }

    /// What it has for the members of another mirror's stretch, in their order.
    pub fn alongside<O>(&self, stretch: Stretch<'_, O>) -> Cow<'_, [Seen<K>]> {
        match self.by_archetype.get(stretch.archetype) {
            Some(copies) if copies.positions.is_none() => Cow::Borrowed(&copies.seen),
            _ => stretch.iter().map_while(|(_, at)| self.get(at).cloned()).collect(),
        }
    }

    /// It is the mirror of the table that found the entry.
    #[inline(always)]
    pub fn seen(&self, Entry(entry): Entry) -> &Seen<K> {
        &self[entry]
    }

    pub fn member(&self, at: Location) -> Member<K> {
        self[at].member(at)
    }

    /// Nested loops over these inline a large body, which `rows` would call for each member.
    #[inline]
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_, K>> + Clone {
        self.by_archetype.iter().map(|(archetype, Copies { seen, positions, .. })| {
            let rows = positions.as_deref().map_or(&[][..], Positions::numbers);
            Stretch { archetype, seen, rows }
        })
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (&Seen<K>, Location)> + Clone {
        self.stretches().flat_map(Stretch::iter)
    }

    /// The copies of one archetype, and when they were written.
    pub fn stamped(&self, archetype: ArchetypeIdx) -> Option<(&[Seen<K>], &Stamps)> {
        self.by_archetype.get(archetype).map(|copies| (&copies.seen[..], &copies.stamps))
    }

    /// Before [`Self::rows_mut`], in a mirror that snapshots copy: which rows will be written.
    #[inline]
    pub fn stamp(&mut self, archetype: ArchetypeIdx, len: usize, listed: &[u32], tail: u32) {
        let Copies { seen, stamps, .. } = self.by_archetype.entry(archetype);
        if stamps.is_watched() {
            for &row in listed {
                stamps.mark(row as usize);
            }
            stamps.mark_range(len.min(seen.len()).min(tail as usize)..len.max(seen.len()));
        }
    }

    /// In an archetype whose rows are all members: its copies, which the caller brings to this length.
    #[inline]
    pub fn rows_mut(&mut self, archetype: ArchetypeIdx, len: usize) -> &mut Vec<Seen<K>> {
        let rows = &mut self.by_archetype.entry(archetype).seen;
        self.len = self.len + len - rows.len();
        rows
    }

    /// In any other archetype: puts a member in a row, or none, and gives the one that was there.
    pub fn replace(&mut self, at: Location, new: Option<Seen<K>>) -> Option<Seen<K>> {
        let Copies { seen, positions, stamps } = self.by_archetype.entry(at.archetype);
        let positions = positions.get_or_insert_default();
        let position = positions.get(at.row);
        if stamps.is_watched() && (new.is_some() || position.is_some()) {
            stamps.mark(position.unwrap_or(seen.len()));
        }
        match (new, position) {
            (Some(new), Some(position)) => Some(std::mem::replace(&mut seen[position], new)),
            (Some(new), None) => {
                positions.push(at.row);
                reserve_tight(seen, 1);
                seen.push(new);
                self.len += 1;
                None
            }
            (None, _) => {
                let old = seen.swap_remove(positions.swap_remove(at.row)?);
                self.len -= 1;
                if seen.len() + 16 < seen.capacity() / 4 {
                    seen.shrink_to_fit();
                    positions.shrink_to_fit();
                }
                Some(old)
            }
        }
    }

    /// In such an archetype: the members' rows from `first` on.
    pub fn rows_from(&self, archetype: ArchetypeIdx, first: u32) -> Vec<u32> {
        let positions =
            self.by_archetype.get(archetype).and_then(|copies| copies.positions.as_ref());
        positions.map_or_else(Vec::new, |positions| positions.listed().iter_from(first).collect())
    }
}

impl<K: Default> std::ops::Index<Location> for Mirror<K> {
    type Output = Seen<K>;

    #[inline(always)]
    fn index(&self, at: Location) -> &Seen<K> {
        let copies = self.by_archetype.get(at.archetype).expect(MEMBER);
        &copies.seen[copies.position(at.row)]
    }
}

impl<K: Default> std::ops::IndexMut<Location> for Mirror<K> {
    #[inline]
    fn index_mut(&mut self, at: Location) -> &mut Seen<K> {
        let copies = self.by_archetype.get_mut(at.archetype).expect(MEMBER);
        let position = copies.position(at.row);
        if copies.stamps.is_watched() {
            copies.stamps.mark(position);
        }
        &mut copies.seen[position]
    }
}
