//! The contents of an index with an `each(..)` part, which has several keys for a member.
//!
//! A table takes a row to have one key. So each key is given a row of its own, an **entry**, in an
//! archetype that no world has, and the table holds those.

use super::contents::{Contents, Duplicate};
use super::key_columns::KeyRows;
use super::table::{Entry, EntryRows, Member, Mirror, Mirrored, Reported, Seen, Table};
use super::{Layout, Spec};
use crate::component::Readable;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::{Packed, Packer, Sink};
use crate::support::{Threads, bytes_of, recycle};
use smallvec::SmallVec;
use std::slice;

/// The archetype of entries.
const ENTRIES: ArchetypeIdx = ArchetypeIdx(1 << 31);

/// A member's keys, in order. None is there twice, so that a search for one finds the member once.
#[derive(Clone, Default)]
pub(crate) struct Keys<K>(SmallVec<[K; 4]>);

impl<K> Keys<K> {
    #[inline]
    pub fn as_slice(&self) -> &[K] {
        &self.0
    }
}

/// That of slices calls `memcmp`, which costs more than comparing so few.
impl<K: PartialEq> PartialEq for Keys<K> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(one, other)| one == other)
    }
}

impl<K: Packed> Mirrored for Keys<K> {
    fn heap_bytes(&self) -> usize {
        spilled(&self.0) + self.0.iter().map(Packed::heap_bytes).sum::<usize>()
    }
}

fn spilled<T>(list: &SmallVec<[T; 4]>) -> usize {
    if list.spilled() { list.capacity() * size_of::<T>() } else { 0 }
}

pub(crate) struct EachTable<K: Packed> {
    pub table: Table<K>,
    /// A free entry keeps what it last had. The table no longer refers to it.
    pub entries: Mirror<K>,
    /// For each entry, its member's row.
    rows: Vec<Location>,
    free: Vec<u32>,
    /// The entries of each member that has any, by its tie.
    by_member: foldhash::HashMap<u32, SmallVec<[u32; 4]>>,
    /// What the table is to be told, by `patch`.
    gone: Vec<Member<K>>,
    arrived: Vec<Member<K>>,
}

fn entry(row: u32) -> Location {
    Location { archetype: ENTRIES, row }
}

impl<K: Readable> EachTable<K> {
    /// Gives each key of a member an entry, which the table is yet to be told of.
    fn enter(&mut self, keys: &Keys<K>, entity: Entity, at: Location) {
        for key in &keys.0 {
            let seen = Seen { key: key.clone(), entity };
            let row = if let Some(free) = self.free.pop() {
                (self.entries[entry(free)], self.rows[free as usize]) = (seen, at);
                free
            } else {
                // A hashed table keeps a flag in a row's top bit.
                let row = i32::try_from(self.rows.len()).map(i32::cast_unsigned);
                let row = row.expect("an index with `each(..)` holds at most 2 billion keys");
                self.rows.push(at);
                self.entries.rows_mut(ENTRIES, self.rows.len()).push(seen);
                row
            };
            self.by_member.entry(entity.index()).or_default().push(row);
        }
    }

    fn entries_of(&self, tie: u32) -> &[u32] {
        self.by_member.get(&tie).map_or(&[], |rows| rows)
    }

    /// Makes all entries anew, with none free.
    fn enter_all(&mut self, mirror: &Mirror<Keys<K>>) {
        self.entries.rows_mut(ENTRIES, 0).clear();
        self.rows.clear();
        self.free.clear();
        self.by_member.clear();
        for stretch in mirror.stretches() {
            for (position, seen) in stretch.seen.iter().enumerate() {
                self.enter(&seen.key, seen.entity, stretch.at(position));
            }
        }
    }
}

impl<K: Readable> Contents for EachTable<K> {
    type Key = Keys<K>;

    fn new(layout: Layout) -> Self {
        let (entries, rows, free, by_member, gone, arrived) = Default::default();
        Self { table: Table::new(layout), entries, rows, free, by_member, gone, arrived }
    }

    fn read(&mut self, rows: &KeyRows<'_>, keys: &mut [Keys<K>]) {
        let Some(each) = rows.spec().layout.each else {
            unreachable!("the layout chose the contents")
        };
        let start =
            Packer { descending: rows.spec().layout.is_descending(each), ..Packer::default() };
        let mut splitter = Splitter { next: start.clone(), start, keys: &mut SmallVec::new() };
        let later = each + 1..rows.parts().end;
        for (row, Keys(keys)) in rows.one_by_one().zip(keys) {
            if each > 0 {
                splitter.start.key = K::default();
                splitter.start.used =
                    row.encode(0..each, 0, slice::from_mut(&mut splitter.start.key));
            }
            (splitter.next.key, splitter.next.used) =
                (splitter.start.key.clone(), splitter.start.used);
            splitter.keys = keys;
            row.encode_elements(each, &mut splitter);
            if !later.is_empty() {
                let used = splitter.start.used + rows.spec().parts[each].facts.width.unwrap_or(0);
                for key in &mut *splitter.keys {
                    row.encode(later.clone(), used, slice::from_mut(key));
                }
            }
            if splitter.keys.len() > 1 {
                K::sort(splitter.keys);
                splitter.keys.dedup();
            }
        }
    }

    fn most_changes(&self, members: usize) -> usize {
        self.table.most_changes(members)
    }

    fn patch(
        &mut self,
        mirror: &Mirror<Keys<K>>,
        gone: &[Member<Keys<K>>],
        arrived: &[Member<Keys<K>>],
    ) {
        let (mut old, mut new) =
            (std::mem::take(&mut self.gone), std::mem::take(&mut self.arrived));
        recycle(&mut old);
        recycle(&mut new);
        for member in gone {
            for &row in &self.by_member.remove(&member.tie).unwrap_or_default() {
                old.push(self.entries.member(entry(row)));
                self.free.push(row);
            }
        }
        for member in arrived {
            self.enter(&member.key, mirror[member.at].entity, member.at);
            for &row in self.entries_of(member.tie) {
                new.push(self.entries.member(entry(row)));
            }
        }
        self.table.patch(&self.entries, &old, &new);
        (self.gone, self.arrived) = (old, new);
        if self.free.len() > 3 * self.entries(mirror) + mirror.len() + 1024 {
            self.shrink_to_fit(mirror);
        }
    }

    fn rebuild(&mut self, mirror: &Mirror<Keys<K>>, threads: Threads) {
        self.enter_all(mirror);
        self.table.rebuild(&self.entries, threads);
    }

    fn release_scratch(&mut self) {
        self.table.release_scratch();
    }

    fn shrink_to_fit(&mut self, mirror: &Mirror<Keys<K>>) {
        (self.entries, self.rows, self.free, self.by_member, self.gone, self.arrived) =
            Default::default();
        self.enter_all(mirror);
        self.entries.shrink_to_fit();
        self.rows.shrink_to_fit();
        self.table.shrink_to_fit(&self.entries);
    }

    fn bytes(&self) -> usize {
        let mut bytes = self.by_member.capacity() * size_of::<(u32, SmallVec<[u32; 4]>)>();
        for rows in self.by_member.values() {
            bytes += spilled(rows);
        }
        bytes += bytes_of(&self.rows)
            + bytes_of(&self.free)
            + bytes_of(&self.gone)
            + bytes_of(&self.arrived);
        bytes + self.table.bytes() + self.entries.bytes()
    }

    fn entries(&self, _: &Mirror<Keys<K>>) -> usize {
        self.rows.len() - self.free.len()
    }

    fn visible(&self, _: &Mirror<Keys<K>>) -> usize {
        self.table.visible(&self.entries)
    }

    fn visible_entries(&self, mirror: &Mirror<Keys<K>>, at: Location, entries: &mut Vec<Entry>) {
        for &row in self.entries_of(mirror[at].entity.index()) {
            self.table.visible_entries(&self.entries, entry(row), entries);
        }
    }

    fn rank(&self, _: &Mirror<Keys<K>>, entry: Entry) -> Option<u32> {
        self.table.rank(&self.entries, entry)
    }

    fn entry_rows(&self) -> EntryRows<'_> {
        EntryRows(Some(&self.rows))
    }

    fn rival(&self, _: &Mirror<Keys<K>>, keys: &Keys<K>, at: Location) -> Option<Location> {
        let taken = keys.0.iter().filter_map(|key| self.table.find_unique(&self.entries, key));
        taken.map(|entry| self.entry_rows().of(entry)).find(|&row| row != at)
    }

    fn reported(&self) -> Reported {
        self.table.reported()
    }

    fn set_reported(&mut self, reported: Reported) {
        self.table.set_reported(reported);
    }

    fn report(&mut self, _: &Mirror<Keys<K>>, spec: &Spec, unreported: &mut Vec<Duplicate>) {
        self.table.report(&self.entries, spec, unreported);
    }
}

/// Makes a key of each element, which starts with the earlier parts.
struct Splitter<'a, K> {
    start: Packer<K>,
    next: Packer<K>,
    keys: &'a mut SmallVec<[K; 4]>,
}

impl<K: Packed> Sink for Splitter<'_, K> {
    fn bits(&mut self, value: u64, bytes: usize) {
        self.next.bits(value, bytes);
    }

    fn text(&mut self, text: &str) {
        self.next.text(text);
    }

    fn end_element(&mut self) {
        self.keys.push(std::mem::replace(&mut self.next.key, self.start.key.clone()));
        self.next.used = self.start.used;
    }
}
