//! How the rows differ from an index's mirror: what its table must be told.

use super::table::{Member, Mirror, Mirrored, Seen};
use crate::component::Rows;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::storage::Storage;
use crate::support::{bytes_of, recycle};
use std::mem::{replace, take};

/// Keys are read this many at a time.
pub(super) const BATCH: usize = 128;

#[derive(Default)]
pub(super) struct Changes<K> {
    pub gone: Vec<Member<K>>,
    pub arrived: Vec<Member<K>>,
    /// The entities of `gone`, until `certain`.
    left: Vec<Entity>,
    /// Something is known to have changed, beyond rows moving.
    certain: bool,
    /// The table will be rebuilt, so the lists are not needed.
    abandoned: bool,
}

impl<K: Mirrored> Changes<K> {
    pub fn bytes(&self) -> usize {
        bytes_of(&self.gone) + bytes_of(&self.arrived) + bytes_of(&self.left)
    }

    /// Starts an upkeep. With `afresh`, the table will be rebuilt.
    pub fn reset(&mut self, afresh: bool) {
        recycle(&mut self.gone);
        recycle(&mut self.arrived);
        recycle(&mut self.left);
        (self.certain, self.abandoned) = (afresh, afresh);
    }

    /// Brings some rows of the mirror up to date, one for each key. Without the archetype's `entities`,
    /// those have stayed in their rows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn compare(
        &mut self,
        (archetype, mirror): (ArchetypeIdx, &mut [Seen<K>]),
        keys: &mut [K],
        rows: Rows<'_>,
        entities: Option<&[Entity]>,
    ) {
        let entity = |row: usize, seen: &Seen<K>| match entities {
            Some(entities) => entities[row],
            None => seen.entity,
        };
        if self.abandoned {
            for (position, key) in keys.iter_mut().enumerate() {
                let row = rows.get(position);
                mirror[row] = Seen { key: take(key), entity: entity(row, &mirror[row]) };
            }
            return;
        }

        // No branch depends on whether a row has changed.
        let (mut changed, mut count) = ([(0, 0); BATCH], 0);
        for (position, key) in keys.iter_mut().enumerate() {
            let row = rows.get(position);
            let seen = &mirror[row];
            changed[count % BATCH] = (position as u32, row as u32);
            count += usize::from(
                (seen.key != *key) | (seen.entity.to_bits() != entity(row, seen).to_bits()),
            );
        }
        for &(position, row) in &changed[..count] {
            let (at, seen) = (Location { archetype, row }, &mut mirror[row as usize]);
            let new = Seen {
                key: take(&mut keys[position as usize]),
                entity: entity(row as usize, seen),
            };
            if !self.certain {
                self.certain = new.entity.to_bits() == seen.entity.to_bits();
                self.left.push(seen.entity);
            }
            self.arrived.push(new.member(at));
            let Seen { key, entity } = replace(seen, new);
            self.gone.push(Member { key, tie: entity.index(), at });
        }
    }

    /// Brings one row of the mirror up to date, which need be no member before or after.
    pub fn replace(&mut self, mirror: &mut Mirror<K>, at: Location, new: Option<Seen<K>>) {
        let old = mirror.replace(at, new);
        let new = mirror.get(at);
        if self.abandoned || new == old.as_ref() {
            return;
        }
        if let Some(new) = new {
            self.arrived.push(new.member(at));
        }
        if let Some(old) = old {
            self.certain |= new.is_some_and(|new| new.entity == old.entity);
            self.left.push(old.entity);
            self.gone.push(old.member(at));
        }
    }

    /// Takes the last rows, from `first` on, out of the mirror.
    pub fn truncate(&mut self, archetype: ArchetypeIdx, mirror: &mut Vec<Seen<K>>, first: usize) {
        if !self.abandoned {
            for (seen, row) in mirror[first..].iter().zip(first as u32..) {
                if !self.certain {
                    self.left.push(seen.entity);
                }
                self.gone.push(seen.member(Location { archetype, row }));
            }
        }
        mirror.truncate(first);
        if first < mirror.capacity() / 4 {
            mirror.shrink_to(64);
        }
    }

    /// Adds rows to the end of the mirror.
    #[inline]
    pub fn extend(
        &mut self,
        archetype: ArchetypeIdx,
        mirror: &mut Vec<Seen<K>>,
        keys: &mut [K],
        entities: &[Entity],
    ) {
        let first = mirror.len();
        mirror.extend(
            keys.iter_mut().zip(entities).map(|(key, &entity)| Seen { key: take(key), entity }),
        );
        if !self.abandoned {
            for (seen, row) in mirror[first..].iter().zip(first as u32..) {
                self.arrived.push(seen.member(Location { archetype, row }));
            }
        }
    }

    /// `gone` and `arrived`, unless they were too many to list.
    pub fn lists(&self) -> Option<[&[Member<K>]; 2]> {
        (!self.abandoned).then_some([&self.gone, &self.arrived])
    }

    /// Whether the table is better rebuilt than patched.
    pub fn exceed(&self, most: usize) -> bool {
        self.abandoned || self.len() > most
    }

    /// Past `most` changes the table is rebuilt.
    #[inline]
    pub fn abandon_past(&mut self, most: usize, storage: &Storage) {
        // One that is dead has not just moved, and knowing that spares listing the rest.
        self.certain = self.certain
            || self.left.last().is_some_and(|&left| storage.entities.locate(left).is_err());
        self.abandoned |= self.certain && self.len() > most;
    }

    fn len(&self) -> usize {
        self.gone.len() + self.arrived.len()
    }

    pub fn only_moves(&self, storage: &Storage, mirror: &Mirror<K>) -> bool {
        !self.certain
            && self.gone.len() == self.arrived.len()
            && (0..self.gone.len())
                .all(|at| mirror.key_of(self.left[at], storage) == Some(&self.gone[at].key))
    }
}
