//! How the rows differ from an index's mirror: what its table must be told.

use super::table::{Member, Mirror, Mirrored, Seen};
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::storage::Storage;
use crate::support::{bytes_of, recycle};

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

    /// Brings some rows of the mirror up to date. `rows` has the row of each key, and `entity`
    /// tells who is in a row now.
    #[inline]
    pub fn compare(
        &mut self,
        (archetype, mirror): (ArchetypeIdx, &mut [Seen<K>]),
        keys: &mut [K],
        rows: impl Iterator<Item = u32>,
        entity: impl Fn(usize, &Seen<K>) -> Entity,
    ) {
        if self.abandoned {
            for (key, row) in keys.iter_mut().zip(rows.map(|row| row as usize)) {
                mirror[row] = Seen { key: std::mem::take(key), entity: entity(row, &mirror[row]) };
            }
            return;
        }

        // No branch depends on whether a row has changed.
        let (mut changed, mut count) = ([(0, 0); BATCH], 0);
        for ((key, row), position) in keys.iter().zip(rows).zip(0_u32..) {
            let seen = &mirror[row as usize];
            changed[count % BATCH] = (position, row);
            count += usize::from((seen.key != *key) | (seen.entity != entity(row as usize, seen)));
        }
        let changed = changed[..count].iter().map(|&(position, row)| (position as usize, row));
        if !self.certain {
            let old = changed.clone().map(|(_, row)| (row as usize, &mirror[row as usize]));
            self.certain = old.clone().any(|(row, seen)| seen.entity == entity(row, seen));
            self.left.extend(old.map(|(_, seen)| seen.entity));
        }
        let at = |row| Location { archetype, row };
        for (position, row) in changed {
            let seen = &mut mirror[row as usize];
            let new = Seen {
                key: std::mem::take(&mut keys[position]),
                entity: entity(row as usize, seen),
            };
            self.arrived.push(new.member(at(row)));
            let Seen { key, entity } = std::mem::replace(seen, new);
            self.gone.push(Member { key, tie: entity.index(), at: at(row) });
        }
    }

    /// Brings one row of the mirror up to date, which need be no member before or after.
    pub fn replace(&mut self, mirror: &mut Mirror<K>, at: Location, new: Option<Seen<K>>) {
        let old = mirror.replace(at, new);
        let new = mirror.get(at);
        if self.abandoned || new == old.as_ref() {
            return;
        }
        self.arrived.extend(new.map(|new| new.member(at)));
        if let Some(old) = old {
            self.certain |= new.is_some_and(|new| new.entity == old.entity);
            self.left.push(old.entity);
            self.gone.push(old.member(at));
        }
    }

    /// Takes the last rows, from `first` on, out of the mirror.
    pub fn truncate(&mut self, archetype: ArchetypeIdx, mirror: &mut Vec<Seen<K>>, first: usize) {
        if !self.abandoned {
            let old = mirror[first..].iter().zip(first as u32..);
            if !self.certain {
                self.left.extend(old.clone().map(|(seen, _)| seen.entity));
            }
            self.gone.extend(old.map(|(seen, row)| seen.member(Location { archetype, row })));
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
        rows: impl Iterator<Item = Seen<K>>,
    ) {
        let first = mirror.len();
        mirror.extend(rows);
        if !self.abandoned {
            let new = mirror[first..].iter().zip(first as u32..);
            self.arrived.extend(new.map(|(seen, row)| seen.member(Location { archetype, row })));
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
    pub fn abandon_past(&mut self, most: usize) {
        self.abandoned |= self.certain && self.len() > most;
    }

    fn len(&self) -> usize {
        self.gone.len() + self.arrived.len()
    }

    pub fn only_moves(&self, storage: &Storage, mirror: &Mirror<K>) -> bool {
        let kept_key = |(old, &entity): (&Member<K>, _)| {
            let now = storage.entities.locate(entity).ok().and_then(|at| mirror.get(at));
            now.is_some_and(|now| now.key == old.key)
        };
        !self.certain
            && self.gone.len() == self.arrived.len()
            && self.gone.iter().zip(&self.left).all(kept_key)
    }
}
