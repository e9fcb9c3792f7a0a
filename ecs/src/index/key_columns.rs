//! The one place where indexes read key columns.

#![allow(unsafe_code, reason = "reads key columns")]

use super::Spec;
use crate::component::{ComponentIdx, Readable, Rows};
use crate::entity::ArchetypeIdx;
use crate::key::Packer;
use crate::query::WorldData;
use crate::storage::Storage;
use crate::support::Threads;

/// An index's key columns, while they may be read.
pub(crate) struct KeyColumns<'a> {
    spec: &'a Spec,
    data: &'a WorldData,
}

impl<'a> KeyColumns<'a> {
    /// # Safety
    /// The spec is of this world. While the result lives, the members' key components are claimed, and
    /// this is a thread that may read them.
    #[inline]
    pub unsafe fn new(spec: &'a Spec, data: &'a WorldData) -> Self {
        Self { spec, data }
    }

    #[inline]
    pub fn spec(&self) -> &Spec {
        self.spec
    }

    #[inline]
    pub fn storage(&self) -> &Storage {
        &self.data.storage
    }

    pub fn threads(&self) -> Threads {
        self.data.threads
    }

    /// Replaces `keys` with those of `count` rows of one of the members' archetypes.
    #[inline]
    pub fn read<K: Readable>(
        &self,
        at: ArchetypeIdx,
        rows: Rows<'_>,
        count: usize,
        keys: &mut Vec<K>,
    ) {
        keys.clear();
        keys.extend((0..count).map(|_| K::default()));
        self.read_into(at, rows, keys);
    }

    /// Fills keys that are empty.
    #[inline(always)]
    pub fn read_into<K: Readable>(&self, at: ArchetypeIdx, rows: Rows<'_>, keys: &mut [K]) {
        let len = self.storage().archetype(at).len();
        assert!(match rows {
            Rows::From(first) => first as usize + keys.len() <= len,
            Rows::Listed(rows) => rows.iter().all(|&row| (row as usize) < len),
        });
        let column = |component| {
            let column = self.storage().column(component, at).expect("a member has every part");
            column.values.start().cast_const()
        };
        // SAFETY: the rows are live, and `Self` exists only while the columns may be read.
        unsafe { self.encode(column, rows, keys) }
    }

    /// # Safety
    /// `column` gives, for each part's component, values whose `rows` may be read.
    #[inline(always)]
    pub unsafe fn encode<K: Readable>(
        &self,
        column: impl Fn(ComponentIdx) -> *const u8,
        rows: Rows<'_>,
        keys: &mut [K],
    ) {
        let mut place = Packer::default();
        for (number, part) in self.spec.parts.iter().enumerate() {
            place.descending = self.spec.layout.is_descending(number);
            // SAFETY: the caller's promise. The spec pairs each source with its component.
            unsafe { K::read(&part.source, column(part.component), rows, &place, keys) };
            place.used += part.facts.width.unwrap_or(0);
        }
    }
}
