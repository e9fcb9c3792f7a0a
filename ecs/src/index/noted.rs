//! The journal's notes, copied out so that no user code runs while it is drained.

use super::table::{Mirror, Seen};
use crate::component::Readable;
use crate::entity::{ArchetypeIdx, Location};
use crate::storage::{Notes, Watcher};
use crate::support::bytes_of;
use fixedbitset::FixedBitSet;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Noted {
    pub archetypes: Vec<NotedArchetype>,
    rows: Vec<u32>,
    /// All clear between uses.
    marks: FixedBitSet,
}

#[derive(Clone)]
pub(super) struct NotedArchetype {
    pub archetype: ArchetypeIdx,
    /// Its stretch of `Noted::rows`.
    pub stretch: Range<usize>,
    /// The row from which on all are noted.
    pub tail: u32,
    pub moved: bool,
}

impl Noted {
    pub fn bytes(&self) -> usize {
        bytes_of(&self.rows)
    }

    /// Notes every row of these archetypes, and nothing else.
    pub fn everything(&mut self, archetypes: impl Iterator<Item = ArchetypeIdx>) {
        let whole = |archetype| NotedArchetype { archetype, stretch: 0..0, tail: 0, moved: true };
        self.archetypes = archetypes.map(whole).collect();
    }

    #[inline]
    pub fn collect<K: Readable>(&mut self, watcher: &Watcher, mirror: &Mirror<K>) {
        self.archetypes.clear();
        recycle(&mut self.rows);
        watcher.drain(|Notes { archetype, listed, tail, moved, mirror: hint }| {
            let first = mirror
                .get(Location { archetype, row: 0 })
                .map_or(std::ptr::null(), std::ptr::from_ref);
            hint.set((first.cast(), size_of::<Seen<K>>()));
            let start = self.rows.len();
            self.rows.extend_from_slice(listed);
            match self.archetypes.last_mut() {
                Some(last) if last.archetype == archetype => {
                    last.stretch.end = self.rows.len();
                    last.tail = last.tail.min(tail);
                    last.moved |= moved;
                }
                _ => self.archetypes.push(NotedArchetype {
                    archetype,
                    stretch: start..self.rows.len(),
                    tail,
                    moved,
                }),
            }
        });
    }

    /// The rows of a stretch that are below `end`, each once: a key that is computed may differ
    /// from one reading to the next.
    #[inline]
    pub fn distinct(&mut self, stretch: Range<usize>, end: u32) -> &[u32] {
        let rows = &mut self.rows[stretch];
        if let [only] = *rows {
            return &rows[..usize::from(only < end)];
        }
        self.marks.grow(end as usize);
        let mut kept = 0;
        for at in 0..rows.len() {
            rows[kept] = rows[at];
            kept += usize::from(rows[at] < end && !self.marks.put(rows[at] as usize));
        }
        rows[..kept].iter().for_each(|&row| self.marks.remove(row as usize));
        &rows[..kept]
    }
}

/// Empties a buffer, and frees it if its last use was far below its size.
#[inline]
pub(super) fn recycle<T>(buffer: &mut Vec<T>) {
    if buffer.capacity() > 4096 && buffer.len() < buffer.capacity() / 16 {
        *buffer = Vec::new();
    }
    buffer.clear();
}
